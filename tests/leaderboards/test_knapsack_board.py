import numpy as np

from l2o_leaderboards.catalog import BENCHMARKS


def test_the_boards_references_are_bellmans_optima():
    for case in BENCHMARKS["knapsack"].cases(limit=100):
        best = np.zeros(case.instance.capacity + 1, int)
        for profit, weight in zip(case.instance.profits, case.instance.weights, strict=True):
            best[weight:] = np.maximum(best[weight:], best[:-weight] + profit)
        assert (case.reference, case.proven) == (best[-1], True)
