"""The benchmark on the knapsack problem."""

from functools import partial

from l2o_envs.problems.knapsack.problem import KNAPSACK
from l2o_leaderboards.benchmark import Benchmark
from l2o_leaderboards.splits import generated_splits

_MIXED = partial(KNAPSACK.generate, 50, distribution="mixed")

KNAPSACK_BENCHMARK = Benchmark(
    "knapsack",
    "300 instances of 50 items, from the five of Pisinger's classes that are hardest for greedy",
    "knapsack",
    generated_splits("knapsack", _MIXED, 300, 100),
)
