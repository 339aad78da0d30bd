"""The benchmarks on the travelling salesman problem."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from l2o_envs.core.files import read_lines
from l2o_envs.problems.tsp.generators import standard_set
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.problems.tsp.problem import TSP
from l2o_leaderboards.benchmark import Benchmark
from l2o_leaderboards.public_data import public_file
from l2o_leaderboards.splits import TEST_SEED, PinnedSet, generated_splits, public_split

_SHIFTS = ("clustered", "explosion", "implosion", "expansion", "cluster", "grid", "uniform")


def _uniform(n: int, count: int, validation_count: int) -> dict[str, PinnedSet]:
    return generated_splits(f"tsp{n}", partial(standard_set, n), count, validation_count)


def _routing(name: str, summary: str, splits: Mapping[str, PinnedSet]) -> Benchmark:
    return Benchmark(name, summary, "tsp", splits, tracks=True)


def _standard(n: int) -> Benchmark:
    full = PinnedSet(f"tsp{n}", 10_000, partial(standard_set, n, seed=TEST_SEED))
    splits = _uniform(n, 1000, 100) | {"full": full}
    return _routing(f"tsp{n}", f"1,000 uniform instances of {n} cities", splits)


def _shifted(count: int, seed: int) -> list[TSPInstance]:
    """The distributions in turn, so that the first few instances are a sample of them all."""
    sets = [TSP.generate(100, count, name, seed + i) for i, name in enumerate(_SHIFTS)]
    return [sets[i % len(sets)][i // len(sets)] for i in range(count)]


def _tsp500(count: int) -> Sequence[TSPInstance]:
    """Each line has the coordinates, the word ``output``, and a tour."""
    lines = read_lines(public_file("tsp500/tsp500_concorde_16.54581.txt"))[:count]
    return [TSPInstance(np.array(line.split()[:1000], float).reshape(-1, 2)) for line in lines]


TSP_BENCHMARKS = (
    *map(_standard, (20, 50, 100)),
    Benchmark(
        "tsp100-2opt",
        "100 instances of tsp100, improved from a random tour by 1,000 2-opt moves",
        "tsp",
        _uniform(100, 100, 100),
        environment="l2o/TSPTwoOpt-v0",
        arguments={"budget": 1000, "start": "random"},
    ),
    _routing(
        "tsp100-shift",
        "700 instances of 100 cities: Gaussian clusters and the six CTAS families",
        generated_splits("tsp100-shift", _shifted, 700, 70),
    ),
    _routing(
        "tsp500",
        "the 128 uniform instances of 500 cities of Fu, Qiu and Zha (2021)",
        _uniform(500, 128, 16) | {"test": PinnedSet("tsp500", 128, _tsp500)},
    ),
    _routing("tsp1000", "64 uniform instances of 1,000 cities", _uniform(1000, 64, 8)),
    _routing("tsp10000", "6 uniform instances of 10,000 cities", _uniform(10_000, 6, 1)),
    _routing(
        "tsplib",
        "33 EUC_2D instances of TSPLIB, of 51 to 1,002 cities",
        {"test": public_split("tsplib", 33, TSP, "tsplib/{}.tsp")},
    ),
)
