"""Simulated annealing over vertex covers.

A move takes a vertex out, and puts in those of its neighbours that were out. So every state is a
cover, and with equal weights most moves are swaps that cost nothing.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.clock import Clock, charge, must_pause
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.random import Stream, word
from l2o_envs.problems.graph.instance import GraphInstance
from l2o_envs.solvers.graph.cooling import BLOCK, Cooling, accepts, cool, new_cooling, typical
from l2o_envs.solvers.graph.cover import Cover, CoverSearch, keep_if_best
from l2o_envs.solvers.parameters import numeric

_VISIT_TICKS, _SWEEP_TICKS, _TOGGLE_TICKS, _NEIGHBOR_TICKS = 3, 30, 30, 1


class CoverAnnealing(CoverSearch):
    """Annealing in runs of equal length. Temperatures are in units of a typical vertex weight."""

    hot: float = numeric(0.22, 0.03, 2.0, "the temperature at which a run starts", log=True)
    cold: float = numeric(0.06, 0.005, 0.5, "that from which it is quenched", log=True)
    length: float = numeric(300.0, 1.0, 1e5, "a run's most ticks, over n squared", log=True)

    def mover(
        self, core: GraphInstance, cover: Cover, rng: Stream, clock: Clock
    ) -> Callable[[], None]:
        outside, unit = cover.costs * (cover.inside == 0), typical(cover.costs)
        around = np.bincount(core.edges.ravel(), outside[core.edges[:, ::-1].ravel()], core.n)
        cooling = new_cooling(self.hot * unit, self.cold * unit, self.length * core.n**2, clock)
        return partial(_anneal, cover, cover.costs - around, cooling, rng, clock)


@kernel
def _anneal(cover: Cover, gains: Floats, cooling: Cooling, rng: Stream, clock: Clock) -> None:
    """``gains`` has each vertex's weight, less that of its neighbours which are out."""
    run, rows, n = cooling.run[0], cover.rows, len(gains)
    while not must_pause(clock):
        first, temperature = run.next_vertex, run.temperature
        last = min(first + BLOCK, n)
        for vertex in range(max(first, 0), last):
            if accepts(cooling, temperature, gains[vertex], rng) & (cover.inside[vertex] > 0):
                if gains[vertex] == 0 and word(rng) >> np.uint64(63):
                    continue  # or swaps would all run the sweep's way
                for slot in range(rows.starts[vertex], rows.starts[vertex + 1]):
                    if not cover.inside[rows.neighbors[slot]]:
                        _toggle(cover, gains, rows.neighbors[slot], clock)
                _toggle(cover, gains, vertex, clock)
        charge(clock, _SWEEP_TICKS + _VISIT_TICKS * (last - first))
        run.next_vertex = last % n
        if last == n:
            keep_if_best(cover, clock)
            cool(cooling, clock)


@inline
def _toggle(cover: Cover, gains: Floats, vertex: int, clock: Clock) -> None:
    rows = cover.rows
    change = -cover.costs[vertex] if cover.inside[vertex] else cover.costs[vertex]
    cover.inside[vertex] = not cover.inside[vertex]
    cover.weight[0] += change
    start, end = rows.starts[vertex], rows.starts[vertex + 1]
    for slot in range(np.uint32(start), np.uint32(end)):  # unsigned indices need no sign check
        gains[np.uint32(rows.neighbors[slot])] += change
    charge(clock, _TOGGLE_TICKS + _NEIGHBOR_TICKS * (end - start))
