"""Connected components: by union-find, and strong ones by depth-first search (Tarjan, 1972)."""

import numpy as np

from l2o_envs.core.arrays import Array, Ints
from l2o_envs.core.jit import allocating_kernel, inline


@inline
def find(roots: Ints, city: int) -> int:
    """The city that stands for a city's set."""
    while roots[city] != city:
        roots[city] = roots[roots[city]]
        city = roots[city]
    return city


@inline
def unite(roots: Ints, a: int, b: int) -> bool:
    """Merge two cities' sets, and tell whether they were apart."""
    a, b = find(roots, a), find(roots, b)
    roots[max(a, b)] = min(a, b)
    return a != b


@allocating_kernel
def connect(n: int, tails: Ints, heads: Ints) -> tuple[Ints, Array]:
    """Add edges in turn. Return each city's component, and which edges closed no cycle."""
    roots, needed = np.empty(n, np.int64), np.empty(len(tails), np.bool_)
    for city in range(n):
        roots[city] = city
    for edge in range(len(tails)):
        needed[edge] = unite(roots, tails[edge], heads[edge])
    for city in range(n):
        roots[city] = find(roots, city)
    return roots, needed


@allocating_kernel
def strong_components(neighbors: Ints, k: int) -> Ints:
    """Each city's strong component, where arcs lead to the first k cities of its row."""
    n = len(neighbors)
    labels, places, lows = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    stack, callers, tried = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    for city in range(n):
        labels[city], places[city], callers[city], tried[city] = -1, -1, -1, 0
    top = 0
    for start in range(n):
        city = start if places[start] < 0 else -1
        while city >= 0:
            if places[city] < 0:
                stack[top], places[city], lows[city] = city, top, top
                top += 1
            if tried[city] == k:
                while lows[city] == places[city] and top > places[city]:
                    top -= 1
                    labels[stack[top]] = city
                city = callers[city]
                continue
            other = neighbors[city, tried[city]]
            if places[other] < 0:  # the arc is looked at again on the way back
                callers[other], city = city, other
                continue
            if labels[other] < 0:
                lows[city] = min(lows[city], lows[other])
            tried[city] += 1
    return labels
