import math

import numpy as np
import pytest

from l2o_envs.core.clock import new_clock
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.solvers.tsp.tour import flip, length, load, new_tour, store, undo


def edges(cities):
    return {frozenset(edge) for edge in zip(cities, np.roll(cities, 1), strict=True)}


@pytest.mark.parametrize("n", [4, 30, 700])
def test_flips_match_list_reversals_and_can_be_undone(n):
    rng, clock = np.random.default_rng(n), new_clock()
    instance = TSPInstance(rng.random((n, 2)) * 10.0 ** rng.integers(-3, 15, (n, 1)))
    start, stored, distances = rng.permutation(n), np.empty(n, np.int64), instance.distances()
    tour, expected = new_tour(instance.geometry), start.copy()
    load(tour, start, clock)
    first_length = length(tour.state)
    for _ in range(300):
        expected = np.roll(expected, rng.integers(n))[:: rng.choice([1, -1])]
        last = rng.integers(1, rng.choice([4, n]))
        flip(tour, expected[0], expected[1], expected[last], expected[(last + 1) % n])
        expected[1 : last + 1] = expected[last:0:-1].copy()
        store(tour, stored, clock)
        assert edges(stored) == edges(expected)
    assert length(tour.state) == math.fsum(distances[expected, np.roll(expected, 1)])
    undo(tour, 0)
    store(tour, stored, clock)
    assert edges(stored) == edges(start)
    assert length(tour.state) == first_length
