"""The exact knapsack solvers on the published instances under $L2O_DATA/knapsack.

python perf/knapsack.py pisinger   each solver's proofs and CPU time on the 600 instances
python perf/knapsack.py jooken     combo beside the published seconds of the original
"""

import csv
import math
import os
import time
from pathlib import Path
from statistics import geometric_mean

import typer

from l2o_envs import Budget, score
from l2o_envs.problems.knapsack.problem import KNAPSACK
from l2o_leaderboards import load_agent

app = typer.Typer(help=__doc__, add_completion=False, rich_markup_mode=None)


def published(name):
    folder = Path(os.environ["L2O_DATA"], "knapsack", name)
    rows = csv.DictReader((folder / "optima.csv").read_text().splitlines())
    return folder, {row["name"]: row for row in rows}


def compiled(name):
    solver = load_agent(name, "knapsack")
    solver.solve(KNAPSACK.generate(1000, 3, "strongly-correlated"), 0, Budget(ticks=1e8))
    return solver


def timed(solver, instance, seconds):
    start = time.process_time()
    answer = solver.run(instance, 0, Budget(seconds=seconds))
    return answer, score(instance, answer.solution), time.process_time() - start


@app.command()
def pisinger(seconds: float = 0.2) -> None:
    """A solver has so many seconds for each instance."""
    folder, rows = published("pisinger")
    instances = KNAPSACK.instances(folder)
    for name in "greedy", "dynamic-programming", "expknap", "minknap", "combo":
        solver, reached, proven, total = compiled(name), 0, 0, 0.0
        for instance in instances:
            answer, profit, spent = timed(solver, instance, seconds)
            reached += profit == int(rows[instance.name]["optimum"])
            proven, total = proven + answer.optimal, total + spent
        print(
            f"{name:20} {reached} optimal, {proven} proven, {1e3 * total / len(rows):.2f} ms each"
        )


@app.command()
def jooken(least: float = 0, most: float = 60, seconds: float = 60) -> None:
    """The instances that took the original from `least` to `most` seconds; inf where it failed."""
    folder, rows = published("jooken")
    theirs = {name: float(row["combo_seconds"]) for name, row in rows.items()}
    theirs = {name: math.inf if spent < 0 else spent for name, spent in theirs.items()}
    solver, shares = compiled("combo"), []
    for name in sorted((name for name in rows if least <= theirs[name] <= most), key=theirs.get):
        answer, profit, spent = timed(solver, KNAPSACK.read(folder / name), seconds)
        assert theirs[name] == math.inf or profit <= int(rows[name]["optimum"]) <= answer.bound
        verdict = "proven" if answer.optimal else "unproven"
        print(
            f"{name:50} {theirs[name]:8.2f} s, ours {spent:6.2f} s, {profit} {verdict}", flush=True
        )
        if answer.optimal and 1 < theirs[name] < math.inf:
            shares.append(spent / theirs[name])
    if shares:
        print(
            f"{len(shares)} proven that took over 1 s: {geometric_mean(shares):.3f} of the "
            f"published time in the geometric mean, and at most {max(shares):.3f}"
        )


if __name__ == "__main__":
    app()
