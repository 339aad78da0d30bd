"""One ant's way through all cities."""

import math
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.clock import Clock, charge, must_pause
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.random import Stream, below, uniform
from l2o_envs.solvers.tsp.ants.trails import Trails
from l2o_envs.solvers.tsp.kd_tree import ANYWHERE, Tree, find_nearest, refill, remove


class Ant(NamedTuple):
    """A tour being built. The cities not yet visited are those present in the tree."""

    rng: Stream
    tree: Tree
    exploitation: float  #: the chance that a step takes the heaviest edge, without a draw
    tour: Ints
    sums: Floats  #: running totals of the weights at a city
    gap: Floats


def new_ant(rng: Stream, tree: Tree, trails: Trails, exploitation: float) -> Ant:
    """An ant that can ``walk`` any number of tours."""
    n, k = trails.cities.shape
    return Ant(rng, tree, float(exploitation), np.empty(n, np.int64), np.empty(k), np.empty(1))


@kernel
def walk(ant: Ant, trails: Trails, clock: Clock, done: int) -> int:
    """Extend the tour from ``done`` cities, until it has all or the clock asks for a pause.

    An ant whose candidates are all visited goes to the nearest city left.
    """
    tour, tree = ant.tour, ant.tree
    depth = math.frexp(len(tour))[1]  # about that of the tree
    step_ticks = 3 * len(ant.sums) // 4 + max(3 * depth - 13, 8)
    for step in range(done, len(tour)):
        slot = _choose(ant, trails, tour[step - 1]) if step else -1
        if step == 0:
            refill(tree)
            tour[0] = below(ant.rng, len(tour))
        elif slot >= 0:
            tour[step] = trails.cities[tour[step - 1], slot]
        else:
            find_nearest(tree, tour[step - 1], ANYWHERE, tour[step : step + 1], ant.gap, clock)
        remove(tree, tour[step])
        charge(clock, step_ticks)
        if must_pause(clock):
            return step + 1
    return len(tour)


@inline
def _choose(ant: Ant, trails: Trails, city: int) -> int:
    """The place of an unvisited candidate, or -1 if there is none."""
    chosen, total = -1, 0.0
    if ant.exploitation > 0 and uniform(ant.rng) < ant.exploitation:
        heaviest = 0.0
        for slot in range(len(ant.sums)):
            weight = _open_weight(ant, trails, city, slot)
            chosen = slot if weight > heaviest else chosen
            heaviest = max(heaviest, weight)
        return chosen
    for slot in range(len(ant.sums)):
        total += _open_weight(ant, trails, city, slot)
        ant.sums[slot] = total
    if total == 0:
        return -1
    chosen, drawn = 0, total * uniform(ant.rng)
    for slot in range(len(ant.sums)):
        chosen += ant.sums[slot] <= drawn
    return chosen


@inline
def _open_weight(ant: Ant, trails: Trails, city: int, slot: int) -> float:
    return float(trails.weights[city, slot] * ant.tree.present[trails.cities[city, slot]])
