"""Each city's nearest cities: overall, or spread over the four quadrants around it."""

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.clock import Clock, charge, must_pause, new_clock
from l2o_envs.core.errors import whole_number
from l2o_envs.core.jit import inline, kernel
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.solvers.tsp.kd_tree import ANYWHERE, Tree, build_tree, find_nearest, insert_sorted
from l2o_envs.solvers.work import Work, finish, sliced


def nearest_neighbors(instance: TSPInstance, k: int) -> Ints:
    """An (n, k) array of each city's nearest other cities, the nearest first."""
    k, clock = whole_number("k", k, 1, instance.n - 1), new_clock()
    return finish(find_neighbors(finish(build_tree(instance.geometry, clock)), k, 0, clock))


def find_neighbors(tree: Tree, k: int, per_quadrant: int, clock: Clock) -> Work[Ints]:
    """The nearest few cities in each quadrant and then the nearest overall, k in all, sorted."""
    n = len(tree.cities)
    neighbors = np.empty((n, k), np.int64)
    found, gaps = np.empty(k, np.int64), np.empty((2, k))
    yield from sliced(_fill, n, clock, tree, per_quadrant, neighbors, found, gaps[0], gaps[1])
    return neighbors


@inline
def contains(cities: Ints, city: int) -> bool:
    """Whether a short list has a city."""
    count = 0
    for place in range(len(cities)):
        count += cities[place] == city
    return count > 0


@kernel
def _fill(
    tree: Tree,
    per_quadrant: int,
    neighbors: Ints,
    found: Ints,
    found_gaps: Floats,
    gaps: Floats,
    clock: Clock,
    done: int,
) -> int:
    n, k = neighbors.shape
    for step in range(done, n):
        city = tree.cities[step]  # in this order, one search finds the last one's nodes cached
        row, count = neighbors[city], 0
        for quadrant in range(3 if per_quadrant else ANYWHERE, ANYWHERE - 1, -1):
            wanted = k if quadrant == ANYWHERE else min(per_quadrant, k)
            find_nearest(tree, city, quadrant, found[:wanted], found_gaps[:wanted], clock)
            charge(clock, 200)
            reserved = count
            for place in range(wanted):
                other = found[place]
                if count < k and other >= 0 and not (reserved and contains(row[:count], other)):
                    count += 1
                    insert_sorted(row[:count], gaps[:count], other, found_gaps[place])
        if must_pause(clock):
            return step + 1
    return int(n)
