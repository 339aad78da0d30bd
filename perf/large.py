"""``l2o solve`` on 100,000 uniform cities: its time, its memory and how locally optimal it is."""

import json
import resource
import subprocess
import sys
import tempfile
import time

import numpy as np
from scipy.spatial import KDTree

N, NEIGHBORS = 100_000, 10


def improving_two_opt_moves(tour: np.ndarray) -> int:
    """Count the moves that join a city to a near one, given the coordinates in tour order."""
    near, others = (found[:, 1:] for found in KDTree(tour).query(tour, NEIGHBORS + 1))
    count = 0
    for following in np.roll(tour, 1, axis=0), np.roll(tour, -1, axis=0):
        edges = np.linalg.norm(tour - following, axis=1)
        closing = np.linalg.norm(following[:, None] - following[others], axis=2)
        count += (edges[:, None] + edges[others] - near - closing > 1e-12).sum()
    return count


if __name__ == "__main__":
    cities = np.random.default_rng(2027).random((N, 2))
    with tempfile.TemporaryDirectory() as folder:
        np.save(file := f"{folder}/cities.npy", cities)
        start = time.perf_counter()
        output = subprocess.check_output([sys.executable, "-m", "l2o_cli", "solve", file, "--json"])
    seconds, result = time.perf_counter() - start, json.loads(output)
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024  # Linux counts kB
    print(
        f"{seconds:.1f} s, {megabytes:.0f} MB, length / sqrt(n) {result['objective'] / N**0.5:.4f}"
    )
    print(f"improving 2-opt moves left: {improving_two_opt_moves(cities[result['solution']])}")
