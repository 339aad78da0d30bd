"""Tabu search for the maximum cut, with a random tenure and random restarts from near the best."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Ints, Records
from l2o_envs.core.clock import Clock, charge, must_pause
from l2o_envs.core.jit import kernel
from l2o_envs.core.random import Stream, below
from l2o_envs.solvers.graph.cut import Cut, CutSearch, flip, gain, keep_if_best
from l2o_envs.solvers.parameters import numeric

_STEP_TICKS, _SCAN_TICKS = 60, 1


class _Tabu(NamedTuple):
    """The step at which each vertex may move again, and the limits in steps and vertices."""

    free_at: Ints
    steps: Records
    tenure: int
    patience: int
    kick: int


class CutTabu(CutSearch):
    """Always moves the best vertex that has not moved lately, at a cost of n for each move."""

    tenure: float = numeric(0.15, 0.01, 0.5, "the longest ban on a moved vertex, over n", log=True)
    patience: int = numeric(20, 1, 1000, "moves without a record before a kick, over n", log=True)
    kick: float = numeric(0.2, 0.01, 0.5, "the share of the vertices that a kick moves", log=True)

    def mover(self, cut: Cut, rng: Stream, clock: Clock) -> Callable[[], None]:
        n, steps = len(cut.sides), np.zeros(1, [("done", "i8"), ("fruitless", "i8")])
        limits = math.ceil(self.tenure * n) + 1, self.patience * n, math.ceil(self.kick * n)
        return partial(_search, cut, _Tabu(np.zeros(n, np.int64), steps, *limits), rng, clock)


@kernel
def _search(cut: Cut, tabu: _Tabu, rng: Stream, clock: Clock) -> None:
    steps, n = tabu.steps[0], len(cut.sides)
    while not must_pause(clock):
        vertex = _best_move(cut, tabu, below(rng, n), -clock.meter[0].best)
        flip(cut, vertex, clock)
        charge(clock, _STEP_TICKS + _SCAN_TICKS * n)
        steps.done += 1
        tabu.free_at[vertex] = steps.done + 1 + below(rng, tabu.tenure)
        steps.fruitless = 0 if keep_if_best(cut, clock) else steps.fruitless + 1
        if steps.fruitless > tabu.patience:
            steps.fruitless = 0
            for vertex in range(n):
                if (cut.sides[vertex] != cut.best[vertex]) != (below(rng, n) < tabu.kick):
                    flip(cut, vertex, clock)


@kernel
def _best_move(cut: Cut, tabu: _Tabu, start: int, record: float) -> int:
    """The first of the best from a start on. A banned move is allowed if it sets a record."""
    chosen, most, step = start, -math.inf, tabu.steps[0].done
    needed = record - cut.weight[0] + cut.noise
    for wrapped in range(2):
        first, last = (0, start) if wrapped else (start, len(cut.sides))
        for vertex in range(max(first, 0), last):
            value = gain(cut, vertex)
            if value > most and (tabu.free_at[vertex] <= step or value > needed):
                chosen, most = vertex, value
    return chosen
