import numpy as np
import pytest

from l2o_envs.core.clock import new_clock
from l2o_envs.problems.tsp.instance import TSPInstance, objective
from l2o_envs.solvers.tsp.crossover import partition_crossover
from l2o_envs.solvers.work import finish


def edges(cities):
    return {frozenset(edge) for edge in zip(cities, np.roll(cities, 1), strict=True)}


def cross(instance, one, other):
    return finish(partition_crossover(instance.geometry, one, other, new_clock()))


def test_parents_with_different_flaws_have_a_flawless_child():
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    circle = TSPInstance(np.column_stack([np.cos(angles), np.sin(angles)]))
    one, other = np.arange(40), np.arange(40)
    one[3:7], other[20:23], one[30:32] = [5, 3, 6, 4], [22, 21, 20], [31, 30]
    assert edges(cross(circle, one, other[::-1].copy())) == edges(np.arange(40))


@pytest.mark.parametrize("n", [4, 9, 60])
def test_a_child_has_only_its_parents_edges_and_is_no_longer(n):
    rng = np.random.default_rng(n)
    instance = TSPInstance(rng.random((n, 2)))
    for _ in range(200):
        one = other = rng.permutation(n)
        for _ in range(rng.integers(7)):
            other, cut = np.roll(other, rng.integers(n)), rng.integers(2, rng.choice([4, n]))
            other[:cut] = other[:cut][::-1].copy()
        child = cross(instance, one, other)
        assert edges(child) <= edges(one) | edges(other)
        shorter = min(objective(instance, one), objective(instance, other))
        assert objective(instance, child) <= shorter + 1e-12
