"""Simulated annealing for the maximum cut, by Metropolis sweeps."""

from collections.abc import Callable
from functools import partial

import numpy as np

from l2o_envs.core.clock import Clock, charge, must_pause
from l2o_envs.core.jit import kernel
from l2o_envs.core.random import Stream
from l2o_envs.solvers.graph.cooling import BLOCK, Cooling, accepts, cool, new_cooling, typical
from l2o_envs.solvers.graph.cut import Cut, CutSearch, flip, gain, keep_if_best
from l2o_envs.solvers.parameters import numeric

_VISIT_TICKS, _SWEEP_TICKS = 3, 30


class CutAnnealing(CutSearch):
    """Annealing in runs of equal length, each of which cools linearly.

    Temperatures are in units of a vertex's typical gain: the root of its summed squared weights.
    """

    hot: float = numeric(0.45, 0.05, 3.0, "the temperature at which a run starts", log=True)
    cold: float = numeric(0.08, 0.005, 0.5, "that from which it is quenched", log=True)
    length: float = numeric(300.0, 1.0, 1e5, "a run's most ticks, over n squared", log=True)

    def mover(self, cut: Cut, rng: Stream, clock: Clock) -> Callable[[], None]:
        n, rows = len(cut.sides), cut.rows
        unit = typical(np.sqrt(np.bincount(rows.neighbors, rows.weights**2, n)))
        cooling = new_cooling(self.hot * unit, self.cold * unit, self.length * n * n, clock)
        return partial(_anneal, cut, cooling, rng, clock)


@kernel
def _anneal(cut: Cut, cooling: Cooling, rng: Stream, clock: Clock) -> None:
    run, n = cooling.run[0], len(cut.sides)
    while True:
        first, temperature = run.next_vertex, run.temperature
        last = min(first + BLOCK, n)
        for vertex in range(max(first, 0), last):
            if accepts(cooling, temperature, gain(cut, vertex), rng):
                flip(cut, vertex, clock)
        charge(clock, _SWEEP_TICKS + _VISIT_TICKS * (last - first))
        run.next_vertex = last % n
        if last == n:
            keep_if_best(cut, clock)
            cool(cooling, clock)
        if must_pause(clock) and (last == n or clock.meter[0].best < 0):  # one sweep at least
            return
