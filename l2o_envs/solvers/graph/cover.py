"""What the searches for a vertex cover share: reductions, a first cover, and the best one."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from l2o_envs.core.agents import Answer
from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.clock import Clock, charge, report
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.random import Stream
from l2o_envs.problems.graph.instance import Adjacency, GraphInstance
from l2o_envs.solvers.anytime import Progress
from l2o_envs.solvers.graph.reduction import reduce
from l2o_envs.solvers.graph.search import NOISE, GraphSearch
from l2o_envs.solvers.work import CALL_TICKS

_SETUP_TICKS = 150


class Cover(NamedTuple):
    """Whether each vertex of the core is inside, now and in the best cover.

    Attributes
    ----------
    weight
        Holds the present weight, with that of the vertices which the reductions took.
    """

    rows: Adjacency
    costs: Floats
    inside: Ints
    best: Ints
    weight: Floats
    noise: float


@inline
def to_beat(cover: Cover, clock: Clock) -> float:
    """The weight below which a cover is the best so far."""
    return float(clock.meter[0].best - cover.noise)


@kernel
def keep_if_best(cover: Cover, clock: Clock) -> None:
    """Remember the vertices, which must cover every edge, if none were as light."""
    if cover.weight[0] < to_beat(cover, clock):
        inside, best = cover.inside, cover.best
        for vertex in range(len(inside)):
            best[vertex] = inside[vertex]
        charge(clock, len(inside) // 16)
        report(clock, cover.weight[0])


class CoverSearch(GraphSearch):
    """A search on what the reductions leave of a graph. If that is nothing, it has a proof."""

    @abstractmethod
    def mover(
        self, core: GraphInstance, cover: Cover, rng: Stream, clock: Clock
    ) -> Callable[[], None]:
        """A function that goes on searching until the clock asks for a pause."""

    def search(self, instance: GraphInstance, rng: Stream, clock: Clock) -> Iterator[Progress]:
        reduced = reduce(instance)
        core, costs = reduced.core, reduced.core.vertex_weights
        inside = np.ones(core.n, np.int8)
        _drop_needless(core.adjacency, inside, np.argsort(core.degrees / costs, kind="stable"))
        weight = np.array([reduced.weight + math.fsum(costs[inside > 0])])
        noise = NOISE * (reduced.weight + math.fsum(costs))
        cover = Cover(core.adjacency, costs, inside, inside.copy(), weight, noise)
        clock.meter["ticks"] += 10 * CALL_TICKS + _SETUP_TICKS * (instance.n + instance.m)
        keep_if_best(cover, clock)
        yield lambda: Answer(reduced.cover(np.flatnonzero(cover.best)), optimal=not core.n)
        if core.n:
            move = self.mover(core, cover, rng, clock)
            while True:
                move()
                yield None


@kernel
def _drop_needless(rows: Adjacency, inside: Ints, order: Ints) -> None:
    for vertex in order:
        needed = False
        for slot in range(rows.starts[vertex], rows.starts[vertex + 1]):
            needed |= not inside[rows.neighbors[slot]]
        inside[vertex] = needed
