"""Dynamic programming over all capacities (Bellman, 1957), in time n times the capacity."""

import numpy as np
from pydantic import Field

from l2o_envs.core.arrays import Array, Ints
from l2o_envs.core.clock import Clock, charge, must_pause
from l2o_envs.core.jit import kernel
from l2o_envs.solvers.knapsack.items import Items
from l2o_envs.solvers.knapsack.solver import Incumbent, KnapsackSolver
from l2o_envs.solvers.work import Work, sliced


class Bellman(KnapsackSolver):
    """The textbook table, with a bit for each item and capacity.

    It answers with the greedy packing if the table does not fit into ``megabytes``, or if the
    budget ends before the table is full.
    """

    megabytes: float = Field(2000, gt=0)

    def improve(self, items: Items, best: Incumbent, clock: Clock) -> Work[None]:
        unit = int(np.gcd.reduce(items.weights))
        weights, n, room = items.weights // unit, len(items.weights), items.capacity // unit
        if (room + 1) * (8 + n / 8 + 1) > 1e6 * self.megabytes:
            return
        most, taken = np.zeros(room + 1, np.int64), np.zeros((n // 8 + 1, room + 1), np.uint8)
        yield from sliced(_fill_table, n, clock, items.profits, weights, most, taken)
        packed = np.zeros(n, bool)
        _trace_back(weights, taken, packed)
        best.offer(items.origin[packed])
        best.bound = best.profit


@kernel
def _fill_table(
    profits: Ints, weights: Ints, most: Ints, taken: Array, clock: Clock, done: int
) -> int:
    for item in range(done, len(profits)):
        weight, profit, bits, bit = weights[item], profits[item], taken[item // 8], 1 << item % 8
        for room in range(len(most) - 1, weight - 1, -1):
            with_it = most[room - weight] + profit
            bits[room] |= bit * (with_it > most[room])
            most[room] = max(most[room], with_it)
        charge(clock, 10 + 3 * (len(most) - weight) // 2)
        if must_pause(clock):
            return item + 1
    return len(profits)


@kernel
def _trace_back(weights: Ints, taken: Array, packed: Array) -> None:
    room = taken.shape[1] - 1
    for item in range(len(weights) - 1, -1, -1):
        if taken[item // 8, room] >> item % 8 & 1:
            packed[item], room = True, room - weights[item]
