"""A cut that knows what moving each vertex across would gain, and what its searches share."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from l2o_envs.core.agents import Answer
from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.clock import Clock, charge, report
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.random import Stream
from l2o_envs.problems.graph.instance import Adjacency, GraphInstance
from l2o_envs.solvers.anytime import Progress
from l2o_envs.solvers.graph.search import NOISE, GraphSearch
from l2o_envs.solvers.work import CALL_TICKS

_FLIP_TICKS, _NEIGHBOR_TICKS, _SETUP_TICKS = 20, 1, 30


class Cut(NamedTuple):
    """Each vertex's side as 1 or -1, now and in the best cut.

    Attributes
    ----------
    fields
        For each vertex, its neighbours' sides times the weights. Times its own, that is its gain.
    weight
        Holds the present cut's.
    """

    rows: Adjacency
    sides: Ints
    best: Ints
    fields: Floats
    weight: Floats
    noise: float


@inline
def gain(cut: Cut, vertex: int) -> float:
    """What moving a vertex to the other side adds to the cut."""
    return float(cut.sides[vertex] * cut.fields[vertex])


@inline
def flip(cut: Cut, vertex: int, clock: Clock) -> None:
    """Move a vertex to the other side."""
    rows = cut.rows
    cut.weight[0] += gain(cut, vertex)
    cut.sides[vertex] = -cut.sides[vertex]
    change, start, end = 2.0 * cut.sides[vertex], rows.starts[vertex], rows.starts[vertex + 1]
    for slot in range(np.uint32(start), np.uint32(end)):  # unsigned indices need no sign check
        cut.fields[np.uint32(rows.neighbors[slot])] += change * rows.weights[slot]
    charge(clock, _FLIP_TICKS + _NEIGHBOR_TICKS * (end - start))


@kernel
def keep_if_best(cut: Cut, clock: Clock) -> bool:
    """Remember the cut if there has been none as good."""
    if -cut.weight[0] >= clock.meter[0].best - cut.noise:
        return False
    for vertex in range(len(cut.sides)):
        cut.best[vertex] = cut.sides[vertex]
    charge(clock, len(cut.sides) // 8)
    return report(clock, -cut.weight[0])


class CutSearch(GraphSearch):
    """A search that moves one vertex at a time. It ends if it cuts just the positive edges."""

    maximize: ClassVar[bool] = True

    @abstractmethod
    def mover(self, cut: Cut, rng: Stream, clock: Clock) -> Callable[[], None]:
        """A function that goes on searching until the clock asks for a pause."""

    def search(self, instance: GraphInstance, rng: Stream, clock: Clock) -> Iterator[Progress]:
        n, edges, weights = instance.n, instance.edges, instance.weights
        fields = np.bincount(edges.ravel(), weights.repeat(2), n).astype(float)
        sides, noise = np.ones(n, np.int8), NOISE * math.fsum(np.abs(weights))
        cut = Cut(instance.adjacency, sides, sides.copy(), fields, np.zeros(1), noise)
        bound = math.fsum(weights[weights > 0])
        clock.meter["ticks"] += CALL_TICKS + _SETUP_TICKS * (n + instance.m)
        keep_if_best(cut, clock)

        def answer() -> Answer:
            across = cut.best[edges[:, 0]] != cut.best[edges[:, 1]]
            perfect = bool(np.where(across, weights >= 0, weights <= 0).all())
            return Answer(np.flatnonzero(cut.best != cut.best[0]), perfect, bound=bound)

        move = self.mover(cut, rng, clock)
        while True:
            move()
            yield answer
            if -clock.meter["best"][0] >= bound:
                return
