from itertools import combinations

import numpy as np
import pytest

from l2o_envs.core.clock import new_clock
from l2o_envs.core.errors import InputError
from l2o_envs.problems.tsp.instance import TSPInstance, checked_tour, objective
from l2o_envs.solvers.tsp.construction import follow_curve, greedy_edge_tour, nearest_neighbor_tour


def textbook_greedy_length(distances):
    n = len(distances)
    degree, path, length = [0] * n, list(range(n)), 0.0
    for a, b in sorted(combinations(range(n), 2), key=distances.__getitem__):
        if degree[a] < 2 and degree[b] < 2 and path[a] != path[b]:
            degree[a], degree[b], length = degree[a] + 1, degree[b] + 1, length + distances[a, b]
            path = [path[a] if label == path[b] else label for label in path]
    return length + distances[tuple(city for city in range(n) if degree[city] < 2)]


def test_nearest_neighbor_always_takes_a_nearest_unvisited_city(varied_instance):
    tour, distances = nearest_neighbor_tour(varied_instance, 9), varied_instance.distances()
    assert checked_tour(tour, 64)[0] == 9
    for step in range(63):
        assert (
            distances[tour[step], tour[step + 1]] == distances[tour[step], tour[step + 1 :]].min()
        )


@pytest.mark.parametrize("n", [3, 4, 9, 150])
@pytest.mark.parametrize("kind", ["plane", "sphere", "matrix"])
def test_greedy_edge_equals_the_textbook_rule(n, kind):
    values = np.random.default_rng(n).random((n, n))
    if kind == "matrix":
        instance = TSPInstance(matrix=values + values.T)
    else:
        metric = "GREAT_CIRCLE" if kind == "sphere" else None
        instance = TSPInstance(80 * values[:, :2], metric=metric)
    expected = textbook_greedy_length(instance.distances())
    assert objective(instance, greedy_edge_tour(instance)) == pytest.approx(expected)


def test_greedy_edge_gives_a_tour_whatever_the_ties(varied_instance):
    checked_tour(greedy_edge_tour(varied_instance), 64)


def test_the_curve_crosses_a_lattice_in_unit_steps():
    instance = TSPInstance(np.indices((16, 16)).reshape(2, -1).T)
    assert objective(instance, follow_curve(instance.coordinates, new_clock())) == 255 + 15


def test_a_start_outside_the_instance_is_refused():
    with pytest.raises(InputError, match="start must be"):
        nearest_neighbor_tour(TSPInstance(np.zeros((5, 2))), 5)
