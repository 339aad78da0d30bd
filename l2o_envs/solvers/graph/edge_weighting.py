"""Local search with edge weights, after NuMVC (Cai, Su, Luo and Sattar, 2013).

It holds a set lighter than the best cover, and exchanges vertices until no edge is bare. An edge
that stays bare gains in penalty, which drives the search out of local optima. Here the vertices
have weights too, and the one to remove comes from a heap, so a step does not cost n.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Ints, Records
from l2o_envs.core.clock import Clock, charge, must_pause
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.random import Stream, below
from l2o_envs.problems.graph.instance import GraphInstance
from l2o_envs.solvers.graph.cover import Cover, CoverSearch, keep_if_best, to_beat
from l2o_envs.solvers.graph.heap import Heap, new_heap, pop, put
from l2o_envs.solvers.parameters import numeric

_MOVE_TICKS, _NEIGHBOR_TICKS, _HEAP_TICKS, _BARE_TICKS = 80, 3, 90, 3
_COUNTS = np.dtype([("steps", "i8"), ("bare", "i8"), ("penalty", "i8")])


class _Search(NamedTuple):
    """The state beside the set itself.

    Attributes
    ----------
    scores
        For a vertex inside, the penalty of the edges that it alone covers. For one outside, that
        of its bare edges.
    heap
        The vertices inside, by score over weight. A key is raised only when it comes first.
    may_enter
        Whether a neighbour has moved since the vertex left.
    bare, places
        The edges without an end inside, and each one's place among them.
    """

    edges: Ints
    penalties: Ints
    scores: Ints
    heap: Heap
    may_enter: Ints
    bare: Ints
    places: Ints
    counts: Records
    lightest: float
    most_penalty: float
    memory: float


class EdgeWeighting(CoverSearch):
    """Exchanges of vertices, guided by penalties on the edges that are hard to cover."""

    threshold: float = numeric(0.5, 0.01, 10.0, "the mean penalty, over n, to forget at", log=True)
    memory: float = numeric(0.3, 0.05, 0.9, "the share of each penalty that is kept then")

    def mover(
        self, core: GraphInstance, cover: Cover, rng: Stream, clock: Clock
    ) -> Callable[[], None]:
        n, m = core.n, core.m
        search = _Search(
            edges=core.edges,
            penalties=np.ones(m, np.int64),
            scores=np.zeros(n, np.int64),
            heap=new_heap(n),
            may_enter=np.ones(n, np.int8),
            bare=np.empty(m, np.int32),
            places=np.empty(m, np.int32),
            counts=np.zeros(1, _COUNTS),
            lightest=float(cover.costs.min()),
            most_penalty=m * max(self.threshold * n, 10),
            memory=self.memory,
        )
        _forget(cover, search, clock)
        return partial(_exchange, cover, search, rng, clock)


@kernel
def _exchange(cover: Cover, search: _Search, rng: Stream, clock: Clock) -> None:
    counts, heap = search.counts[0], search.heap
    while not must_pause(clock):
        if not counts.bare:
            _make_room(cover, search, search.lightest, clock)
        counts.steps += 1
        entered = _better_end(cover, search, search.bare[below(rng, counts.bare)])
        _make_room(cover, search, cover.costs[entered], clock)
        _toggle(cover, search, entered, clock)
        _penalize(search, clock)
        _make_room(cover, search, search.lightest, clock)
        put(heap, entered, _key(cover, search, entered))  # only now, so that it stays for a step
        if counts.penalty > search.most_penalty:
            _forget(cover, search, clock)


@kernel
def _make_room(cover: Cover, search: _Search, room: float, clock: Clock) -> None:
    """Remove vertices until an edge is bare, and so much weight fits below that of the best."""
    counts, heap = search.counts[0], search.heap
    while True:
        if not counts.bare:
            keep_if_best(cover, clock)
        roomy = cover.weight[0] + room < to_beat(cover, clock)
        if (counts.bare and roomy) or not heap.size[0]:
            return
        first = heap.vertices[0]
        if heap.keys[first] != _key(cover, search, first):
            put(heap, first, _key(cover, search, first))
        else:
            _toggle(cover, search, pop(heap), clock)
            search.may_enter[first] = 0
        charge(clock, _HEAP_TICKS)


@inline
def _key(cover: Cover, search: _Search, vertex: int) -> float:
    return float(search.scores[vertex] / cover.costs[vertex])


@inline
def _better_end(cover: Cover, search: _Search, edge: int) -> int:
    """Of the ends that may enter, that with the higher score for its weight, or the older."""
    first, second = int(search.edges[edge, 0]), int(search.edges[edge, 1])
    if search.may_enter[first] != search.may_enter[second]:
        return first if search.may_enter[first] else second
    lead, stamps = _key(cover, search, first) - _key(cover, search, second), search.heap.stamps
    return first if lead > 0 or (lead == 0 and stamps[first] < stamps[second]) else second


@kernel
def _toggle(cover: Cover, search: _Search, vertex: int, clock: Clock) -> None:
    """Move a vertex in or out. Its own score stays as it is."""
    rows, counts, heap = cover.rows, search.counts[0], search.heap
    sign = -1 if cover.inside[vertex] else 1
    cover.inside[vertex], heap.stamps[vertex] = sign > 0, counts.steps
    cover.weight[0] += sign * cover.costs[vertex]
    start, end = rows.starts[vertex], rows.starts[vertex + 1]
    for slot in range(np.uint32(start), np.uint32(end)):  # unsigned indices need no sign check
        other, edge = np.uint32(rows.neighbors[slot]), np.uint32(rows.edges[slot])
        search.scores[other] -= sign * search.penalties[edge]
        if cover.inside[other]:
            key = _key(cover, search, rows.neighbors[slot])
            if key < heap.keys[other]:
                put(heap, rows.neighbors[slot], key)
                charge(clock, _HEAP_TICKS)
            continue
        search.may_enter[other] = 1
        if sign > 0:
            counts.bare -= 1
            last = search.bare[counts.bare]
            search.bare[search.places[edge]], search.places[last] = last, search.places[edge]
        else:
            search.bare[counts.bare], search.places[edge] = edge, counts.bare
            counts.bare += 1
    charge(clock, _MOVE_TICKS + _NEIGHBOR_TICKS * (end - start))


@inline
def _penalize(search: _Search, clock: Clock) -> None:
    counts = search.counts[0]
    for place in range(counts.bare):
        edge = search.bare[place]
        search.penalties[edge] += 1
        search.scores[search.edges[edge, 0]] += 1
        search.scores[search.edges[edge, 1]] += 1
    counts.penalty += counts.bare
    charge(clock, _BARE_TICKS * counts.bare)


@kernel
def _forget(cover: Cover, search: _Search, clock: Clock) -> None:
    """Scale the penalties down, though not below 1, and work out the scores and keys anew."""
    rows, counts = cover.rows, search.counts[0]
    counts.penalty = 0
    for edge in range(len(search.edges)):
        search.penalties[edge] = max(int(search.memory * search.penalties[edge]), 1)
        counts.penalty += search.penalties[edge]
    for vertex in range(len(cover.inside)):
        search.scores[vertex] = 0
        for slot in range(rows.starts[vertex], rows.starts[vertex + 1]):
            if not cover.inside[rows.neighbors[slot]]:
                search.scores[vertex] += search.penalties[rows.edges[slot]]
        if cover.inside[vertex]:
            put(search.heap, vertex, _key(cover, search, vertex))
    charge(clock, _HEAP_TICKS * len(cover.inside) + 3 * _NEIGHBOR_TICKS * len(search.edges))
