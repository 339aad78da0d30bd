"""The two ways in which environments and simple heuristics change a tour."""

import math

from l2o_envs.core.arrays import Array, Ints
from l2o_envs.core.jit import inline, kernel
from l2o_envs.problems.tsp.metrics import Geometry, distance


@inline
def two_opt_gain(geometry: Geometry, tour: Ints, first: int, last: int) -> float:
    """How much shorter the tour gets when positions ``first`` to ``last`` are reversed."""
    n = len(tour)
    if last - first >= n - 1:  # the same cycle, backwards
        return 0.0
    before, after = tour[first - 1], tour[last + 1 - n]
    removed = distance(geometry, before, tour[first]) + distance(geometry, tour[last], after)
    added = distance(geometry, before, tour[last]) + distance(geometry, tour[first], after)
    return removed - added


@inline
def reverse(items: Array, first: int, last: int) -> None:
    """Reverse positions ``first`` to ``last``, both included."""
    while first < last:
        items[first], items[last] = items[last], items[first]
        first, last = first + 1, last - 1


@kernel
def insert_cheapest(geometry: Geometry, tour: Ints, count: int, city: int) -> float:
    """Put a city where it adds least to the cycle ``tour[:count]``, and return what it adds."""
    place, least = 0, math.inf if count else 0.0
    for position in range(1, count + 1):
        a, b = tour[position - 1], tour[position if position < count else 0]
        added = distance(geometry, a, city) + distance(geometry, city, b) - distance(geometry, a, b)
        if added < least:
            place, least = position, added
    for position in range(count, place, -1):
        tour[position] = tour[position - 1]
    tour[place] = city
    return least
