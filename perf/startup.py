"""Wall seconds of fresh processes: the median of eleven runs, and first runs that compile."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

L2O = str(Path(sys.executable).with_name("l2o"))


def seconds(*command: str, runs: int = 11, cache: str = "") -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(
            command, check=True, capture_output=True, env=os.environ | {"NUMBA_CACHE_DIR": cache}
        )
        times.append(time.perf_counter() - start)
    return statistics.median(times)


if __name__ == "__main__":
    for module in "gymnasium", "l2o_envs":
        print(f"import {module}: {seconds(sys.executable, '-c', f'import {module}'):.3f}")
    print(f"l2o --help: {seconds(L2O, '--help'):.3f}")
    with tempfile.TemporaryDirectory() as folder:
        for n in 50, 1000:
            np.save(file := f"{folder}/cities.npy", np.random.default_rng(0).random((n, 2)))
            solve = seconds(L2O, "solve", file, "--seconds", "0.01")
            print(f"l2o solve --seconds 0.01, {n} cities: {solve:.3f}")
            first = seconds(L2O, "solve", file, runs=1, cache=f"{folder}/empty{n}")
            print(f"the first l2o solve, {n} cities: {first:.1f}")
