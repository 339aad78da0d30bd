from itertools import combinations

import numpy as np
import pytest

from l2o_envs.core.clock import new_clock
from l2o_envs.core.errors import InputError
from l2o_envs.problems.tsp.instance import TSPInstance, objective
from l2o_envs.solvers.tsp import local_search
from l2o_envs.solvers.tsp.candidates import sorted_candidates
from l2o_envs.solvers.tsp.local_search import ChainShape, begin, descend, new_local_search
from l2o_envs.solvers.tsp.moves import move_table
from l2o_envs.solvers.tsp.neighbors import nearest_neighbors
from l2o_envs.solvers.tsp.tour import length, store
from l2o_envs.solvers.work import finish


def local_optimum(instance, shape, tour):
    """Descend until a full pass finds nothing, since don't-look bits may skip a move."""
    n, clock, before = instance.n, new_clock(), np.inf
    lists = nearest_neighbors(instance, n - 1)
    candidates = finish(sorted_candidates(instance.geometry, lists, n - 1, np.zeros(n), clock))
    search = new_local_search(instance.geometry, candidates, shape)
    while objective(instance, tour) < before - 1e-12:
        before = objective(instance, tour)
        begin(search, tour, clock)
        assert descend(search, clock)
        store(search.tour, tour, clock)
    assert length(search.tour.state) == pytest.approx(objective(instance, tour))
    return tour.tolist()


def two_opt_neighbors(tour):
    for i, j in combinations(range(len(tour) + 1), 2):
        yield tour[:i] + tour[i:j][::-1] + tour[j:]


def or_opt_neighbors(tour):
    for i, j, k in combinations(range(len(tour) + 1), 3):
        for path in tour[i:j], tour[i:j][::-1]:
            yield tour[:i] + tour[j:k] + path + tour[k:]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("shape", "neighbors"),
    [
        (local_search.TWO_OPT, two_opt_neighbors),
        (local_search.OR_OPT, or_opt_neighbors),
        (local_search.LIN_KERNIGHAN, two_opt_neighbors),
    ],
)
def test_no_move_of_the_neighborhood_improves_a_local_optimum(shape, neighbors, seed):
    rng = np.random.default_rng(seed)
    instance = TSPInstance(rng.random((20, 2)))
    tour = local_optimum(instance, shape, rng.permutation(20))
    best = min(objective(instance, other) for other in neighbors(tour))
    assert best >= objective(instance, tour) - 1e-12


def test_deeper_searches_find_shorter_tours():
    rng = np.random.default_rng(0)
    instance, start = TSPInstance(rng.random((200, 2))), rng.permutation(200)
    two, three, chained = (
        objective(instance, local_optimum(instance, shape, start.copy()))
        for shape in (local_search.TWO_OPT, local_search.OR_OPT, local_search.LIN_KERNIGHAN)
    )
    assert two > three > chained


def test_the_table_has_the_known_numbers_of_sequential_moves():
    codes = np.flatnonzero(move_table().flip_counts)
    assert [((8**k <= codes) & (codes < 8 ** (k + 1))).sum() for k in (1, 2, 3, 4)] == [
        1,
        4,
        20,
        148,
    ]


def test_a_move_too_large_for_the_table_is_refused():
    with pytest.raises(InputError, match="size must be"):
        local_optimum(TSPInstance(np.eye(4, 2)), ChainShape(6, 2, 1, 1), np.arange(4))
