import numpy as np
import pytest

from l2o_envs.core.clock import new_clock
from l2o_envs.core.errors import InputError
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.solvers.tsp.kd_tree import build_tree
from l2o_envs.solvers.tsp.neighbors import find_neighbors, nearest_neighbors
from l2o_envs.solvers.work import finish


@pytest.mark.parametrize("k", [1, 7, 63])
def test_neighbors_are_those_of_the_sorted_matrix(varied_instance, k):
    distances = varied_instance.distances()
    np.fill_diagonal(distances, np.inf)
    neighbors = nearest_neighbors(varied_instance, k)
    assert all(len(set(row)) == k for row in neighbors.tolist())
    assert np.array_equal(np.take_along_axis(distances, neighbors, 1), np.sort(distances)[:, :k])


def test_quadrant_neighbors_have_the_nearest_city_of_each_quadrant():
    instance, clock = TSPInstance(np.random.default_rng(0).random((200, 2)) ** 4), new_clock()
    neighbors = finish(find_neighbors(finish(build_tree(instance.geometry, clock)), 6, 1, clock))
    for city, distances in enumerate(instance.distances()):
        nearest = {}
        for other in np.argsort(distances)[1:]:
            side = tuple(instance.coordinates[other] > instance.coordinates[city])
            nearest.setdefault(side, other)
        assert set(nearest.values()) <= set(neighbors[city])


@pytest.mark.parametrize("direction", [(0, 0), (1, 0), (1, 1)])
def test_work_on_equal_or_collinear_cities_is_far_from_quadratic(direction):
    instance, clock = TSPInstance(np.arange(20_000)[:, None] * direction), new_clock()
    finish(find_neighbors(finish(build_tree(instance.geometry, clock)), 8, 2, clock))
    assert clock.meter["ticks"][0] < 3000 * instance.n


@pytest.mark.parametrize("k", [0, 5, 2.0])
def test_an_impossible_number_of_neighbors_is_refused(k):
    with pytest.raises(InputError, match="k must be a whole number from 1 to 4"):
        nearest_neighbors(TSPInstance(np.zeros((5, 2))), k)
