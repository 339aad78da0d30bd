"""The benchmark on the knapsack problem."""

from functools import partial

from l2o_envs.problems.knapsack.problem import KNAPSACK
from l2o_leaderboards.benchmark import Benchmark, PinnedSet
from l2o_leaderboards.tsp_benchmarks import TEST_SEED, VALIDATION_SEED

_MIXED = partial(KNAPSACK.generate, 50, distribution="mixed")

KNAPSACK_BENCHMARK = Benchmark(
    "knapsack",
    "300 instances of 50 items, from the five of Pisinger's classes that are hardest for greedy",
    "knapsack",
    {
        "test": PinnedSet("knapsack", 300, partial(_MIXED, seed=TEST_SEED)),
        "validation": PinnedSet("knapsack-validation", 100, partial(_MIXED, seed=VALIDATION_SEED)),
    },
)
