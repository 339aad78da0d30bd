"""Bounds from the number of packed items (Martello, Pisinger and Toth, 1999).

The break solution has b items, and the relaxation adds a part of one more. A packing has at most
b items, or at least b + 1. Adding a multiple of either constraint to that on the weights gives
another knapsack, a surrogate, which allows all packings on its side and often little else.
"""

import numpy as np

from l2o_envs.core.clock import Clock
from l2o_envs.problems.knapsack.instance import MAX_TOTAL
from l2o_envs.solvers.knapsack.items import Items, arrange, arranging_ticks, dantzig_bound
from l2o_envs.solvers.work import Work, spend


def surrogate(items: Items, goal: int, clock: Clock) -> Work[Items | None]:
    """A tighter relaxation, if all packings that reach the goal are on one side."""
    count, n = items.critical, len(items.weights)
    yield from spend(clock, arranging_ticks(n))
    if np.sort(items.weights)[: count + 1].sum() > items.capacity:
        low, high = 0, min(4 * int(items.weights.max()), MAX_TOTAL // (2 * n))
    elif np.sort(items.profits)[n - count :].sum() < goal:
        low, high, count = -int(items.weights.min()), 0, count + 1
    else:
        return None
    tightest = items
    while low <= high:
        multiplier = (low + high) // 2
        capacity = max(items.capacity + multiplier * count, 0)
        relaxed = arrange(items.profits, items.weights + multiplier, capacity)
        yield from spend(clock, arranging_ticks(n))
        if dantzig_bound(relaxed) <= dantzig_bound(tightest):
            tightest = relaxed._replace(origin=items.origin[relaxed.origin])
        # The bound falls as the multiplier rises for as long as the relaxation packs too many.
        low, high = (multiplier + 1, high) if relaxed.critical >= count else (low, multiplier - 1)
    return None if tightest is items else tightest
