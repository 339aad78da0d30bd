"""Branch and bound over an expanding core, in the manner of Expknap (Pisinger, 1995).

It goes depth first from the break solution: while the items fit it adds the next one after the
core, and while they do not it takes out the next one before. So it needs next to no memory, but
meets the same weight and profit again and again where efficiencies are alike.
"""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Ints, Records
from l2o_envs.core.clock import Clock, charge, must_pause
from l2o_envs.core.jit import kernel
from l2o_envs.solvers.knapsack.items import Items, flip, may_reach, packing_of, worth_flipping
from l2o_envs.solvers.knapsack.solver import Incumbent, KnapsackSolver
from l2o_envs.solvers.work import CALL_TICKS, Work, spend

#: A packing, and the next items that it may take out and add.
_NODE = np.dtype([(name, "i8") for name in ("weight", "profit", "before", "after")])
_NODE_TICKS = 6


class _Path(NamedTuple):
    """The nodes from the root down, and the flip that leads from each to the next."""

    nodes: Records
    flips: Ints


class Expknap(KnapsackSolver):
    """Depth-first branch and bound from the break item outwards."""

    def improve(self, items: Items, best: Incumbent, clock: Clock) -> Work[None]:
        levels, depth = len(items.weights) + 1, 0
        path = _Path(np.empty(levels, _NODE), np.empty(levels, np.int64))
        path.nodes[0] = items.weight, items.profit, items.critical - 1, items.critical
        while not best.proven:
            depth, better = _descend(items, path, depth, best.profit + 1, clock)
            if better:
                best.offer(packing_of(items, path.flips[:depth]))
            elif depth < 0:
                best.bound = best.profit
            yield from spend(clock, (2 * CALL_TICKS + 3 * levels) * better)


@kernel
def _descend(items: Items, path: _Path, depth: int, goal: int, clock: Clock) -> tuple[int, bool]:
    """Search until the goal is reached or the clock asks. A depth of -1 is the tree's end."""
    while depth >= 0 and not must_pause(clock):
        charge(clock, _NODE_TICKS)
        node = path.nodes[depth]
        fits = node.weight <= items.capacity
        item = node.after if fits else node.before
        if not (
            0 <= item < len(items.weights)
            and may_reach(items, node.weight, node.profit, item, goal)
        ):
            depth -= 1
            continue
        node.after, node.before = node.after + fits, node.before - (not fits)
        if worth_flipping(items, item, goal):
            weight, profit = flip(items, item)
            child = path.nodes[depth + 1]
            child.weight, child.profit = node.weight + weight, node.profit + profit
            child.before, child.after = node.before, node.after
            path.flips[depth], depth = item, depth + 1
            if child.weight <= items.capacity and child.profit >= goal:
                return depth, True
    return depth, False
