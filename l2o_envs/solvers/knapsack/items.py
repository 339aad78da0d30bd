"""The items by falling efficiency, which is profit over weight, and the bounds that this gives.

Packing them in that order until one does not fit gives the break solution. Optimal packings
differ from it in few items, so the exact solvers search over *flips* of it: they add an item from
the break item on, or take out one before it.
"""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Ints
from l2o_envs.core.jit import inline, kernel
from l2o_envs.solvers.knapsack.products import at_least
from l2o_envs.solvers.work import CALL_TICKS


class Items(NamedTuple):
    """The items that fit and bring a profit.

    Attributes
    ----------
    origin
        Each one's number before sorting.
    critical
        The break item. If all items fit, their number.
    weight, profit
        Those of the break solution.
    """

    profits: Ints
    weights: Ints
    origin: Ints
    capacity: int
    critical: int
    weight: int
    profit: int


def arrange(profits: Ints, weights: Ints, capacity: int) -> Items:
    """Sort items, and find the break item."""
    useful = np.flatnonzero((weights <= capacity) & (profits > 0))
    origin = useful[np.argsort(weights[useful] / profits[useful], kind="stable")]
    _sort_exactly(profits.copy(), weights.copy(), origin, np.empty_like(origin))
    profits, weights = profits[origin], weights[origin]
    critical = int(weights.cumsum().searchsorted(capacity, side="right"))
    packed = int(weights[:critical].sum()), int(profits[:critical].sum())
    return Items(profits, weights, origin, capacity, critical, *packed)


def arranging_ticks(n: int) -> int:
    """The price of ``arrange``."""
    return 2 * CALL_TICKS + 5 * n * n.bit_length()


def dantzig_bound(items: Items) -> int:
    """The profit of the break solution, filled up with a part of the break item."""
    if items.critical == len(items.profits):
        return items.profit
    profit, weight = int(items.profits[items.critical]), int(items.weights[items.critical])
    return items.profit + (items.capacity - items.weight) * profit // weight


def packing_of(items: Items, flips: Ints) -> Ints:
    """The numbers before sorting of the items that some flips leave packed."""
    packed = np.arange(len(items.origin)) < items.critical
    packed[flips] ^= True
    return items.origin[packed]


@inline
def flip(items: Items, item: int) -> tuple[int, int]:
    """What flipping an item adds to the weight and to the profit."""
    sign = -1 if item < items.critical else 1
    return sign * items.weights[item], sign * items.profits[item]


@inline
def may_reach(items: Items, weight: int, profit: int, item: int, goal: int) -> bool:
    """Whether a profit is in reach if all else is added or taken out at an item's efficiency."""
    room = items.capacity - weight
    return at_least(room, items.profits[item], goal - profit, items.weights[item])


@inline
def worth_flipping(items: Items, item: int, goal: int) -> bool:
    """The test of Dembo and Hammer (1980)."""
    weight, profit = flip(items, item)
    return may_reach(items, items.weight + weight, items.profit + profit, items.critical, goal)


@kernel
def _sort_exactly(profits: Ints, weights: Ints, order: Ints, spare: Ints) -> None:
    """Merge sort, which takes linear time where rounded ratios gave the right order."""
    width = 1
    while width < len(order):
        for start in range(0, len(order) - width, 2 * width):
            middle, end = start + width, min(start + 2 * width, len(order))
            if _precedes(profits, weights, order[middle - 1], order[middle]):
                continue
            for place in range(start, middle):
                spare[place] = order[place]
            left, right = start, middle
            while left < middle:
                place = left + right - middle
                if right == end or _precedes(profits, weights, spare[left], order[right]):
                    order[place], left = spare[left], left + 1
                else:
                    order[place], right = order[right], right + 1
        width *= 2


@inline
def _precedes(profits: Ints, weights: Ints, first: int, second: int) -> bool:
    return at_least(profits[first], weights[second], profits[second], weights[first])
