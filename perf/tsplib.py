"""What ``l2o solve --seconds`` reaches on TSPLIB: 10 s up to 2,392 cities, 30 s above.

Usage: python perf/tsplib.py FOLDER, which has the .tsp files and an optima.csv. A run stops early
at the published optimum, which changes its time but not its gap.
"""

import csv
import sys
import time
from pathlib import Path
from statistics import fmean

from l2o_envs import Budget, InputError, read, score
from l2o_leaderboards import solve

if __name__ == "__main__":
    folder, gaps = Path(sys.argv[1]), []
    for row in csv.DictReader((folder / "optima.csv").read_text().splitlines()):
        try:
            instance, optimum = read(folder / f"{row['name']}.tsp"), float(row["optimum"])
        except InputError as error:
            print(error)
            continue
        start, small = time.process_time(), instance.n <= 2392
        answer = solve(instance, budget=Budget(seconds=10 if small else 30, target=optimum))
        gap = 100 * (score(instance, answer.solution) / optimum - 1)
        print(f"{instance.name:<10} {gap:.4f}% {time.process_time() - start:6.2f} s", flush=True)
        gaps += [gap] * small
    print(
        f"{len(gaps)} instances up to 2,392 cities: mean gap {fmean(gaps):.4f}%, "
        f"worst {max(gaps):.4f}%, {gaps.count(0)} at the optimum"
    )
