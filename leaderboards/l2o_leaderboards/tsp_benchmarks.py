"""The benchmarks on the travelling salesman problem."""

from functools import partial

from l2o_envs.problems.tsp.generators import standard_set
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.problems.tsp.problem import TSP
from l2o_leaderboards.benchmark import Benchmark, PinnedSet
from l2o_leaderboards.public_data import public_file
from l2o_leaderboards.references import read_references


def _standard(n: int, count: int) -> dict[str, PinnedSet]:
    return {
        "test": PinnedSet(f"tsp{n}", count, partial(standard_set, n)),
        "validation": PinnedSet(f"tsp{n}-validation", 100, partial(standard_set, n, seed=4321)),
    }


def _tsplib(count: int) -> list[TSPInstance]:
    names = [row.name for row in read_references("tsplib")[:count]]
    return [TSP.read(public_file(f"tsplib/{name}.tsp")) for name in names]


TSP_BENCHMARKS = (
    *(
        Benchmark(f"tsp{n}", f"1,000 uniform instances of {n} cities", "tsp", _standard(n, 1000))
        for n in (20, 50, 100)
    ),
    Benchmark(
        "tsp100-2opt",
        "100 instances of tsp100, improved from a random tour by 1,000 2-opt moves",
        "tsp",
        _standard(100, 100),
        environment="l2o/TSPTwoOpt-v0",
        arguments={"budget": 1000, "start": "random"},
    ),
    Benchmark(
        "tsplib",
        "33 EUC_2D instances of TSPLIB, of 51 to 1,002 cities",
        "tsp",
        {"test": PinnedSet("tsplib", 33, _tsplib)},
    ),
)
