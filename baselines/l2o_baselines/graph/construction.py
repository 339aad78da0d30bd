"""The greedy heuristics that Dai, Khalil, Zhang, Dilkina and Song (2017) compare with."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from l2o_envs.core.agents import DEFAULT_BUDGET, Answer, Budget
from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.jit import kernel
from l2o_envs.core.settings import Settings
from l2o_envs.problems.graph.instance import Adjacency, GraphInstance
from l2o_envs.solvers.graph.heap import Heap, new_heap, pop, put

#: A move must gain this share of all weight, which is above rounding's drift.
_NOISE = 1e-13


class _Construction(Settings):
    """A solver with no chance in it: seed and budget go unused."""

    track: ClassVar[str] = "one rollout"

    @abstractmethod
    def choose(self, graph: GraphInstance) -> Array:
        """Whether each vertex is in the solution."""

    def solve(
        self, instances: Sequence[GraphInstance], seed: int = 0, budget: Budget = DEFAULT_BUDGET
    ) -> list[Answer]:
        """Build a set of vertices for each graph."""
        return [Answer(np.flatnonzero(self.choose(graph))) for graph in instances]


class EdgeMatching(_Construction):
    """Takes both ends of the first uncovered edge. Unweighted, that is a 2-approximation."""

    def choose(self, graph: GraphInstance) -> Array:
        inside, _ = _with_loops(graph)
        _match(graph.edges, inside)
        return inside


class GreedyEdgeMatching(_Construction):
    """Takes both ends of the uncovered edge at which the most uncovered edges meet."""

    def choose(self, graph: GraphInstance) -> Array:
        inside, degrees = _with_loops(graph)
        _match_busiest(graph.adjacency, graph.edges, inside, degrees, _queue(graph.m))
        return inside


class GreedyCover(_Construction):
    """Takes the vertex that covers the most new edges for its weight (Chvátal, 1979)."""

    def choose(self, graph: GraphInstance) -> Array:
        inside, degrees = _with_loops(graph)
        _take_cheapest(graph.adjacency, graph.vertex_weights, inside, degrees, _queue(graph.n))
        return inside


class GreedyCut(_Construction):
    """Moves the vertex that gains most to the other side, or back, until none gains."""

    def choose(self, graph: GraphInstance) -> Array:
        inside, noise = np.zeros(graph.n, bool), _NOISE * math.fsum(np.abs(graph.weights))
        gains = np.bincount(graph.edges.ravel(), graph.weights.repeat(2), graph.n).astype(float)
        _climb(graph.adjacency, inside, gains, noise, _queue(graph.n))
        return inside


def _with_loops(graph: GraphInstance) -> tuple[Array, Ints]:
    """The vertices that every cover has, and each vertex's edges that those leave uncovered."""
    inside = np.zeros(graph.n, bool)
    inside[graph.loops] = True
    uncovered = graph.edges[~inside[graph.edges].any(axis=1)]
    return inside, np.bincount(uncovered.ravel(), minlength=graph.n)


def _queue(size: int) -> Heap:
    """A heap in which the lower number comes first among equals."""
    return new_heap(size)._replace(stamps=np.arange(size))


@kernel
def _take(rows: Adjacency, inside: Array, degrees: Ints, vertex: int) -> None:
    inside[vertex], degrees[vertex] = True, 0
    for other in rows.neighbors[rows.starts[vertex] : rows.starts[vertex + 1]]:
        degrees[other] -= not inside[other]


@kernel
def _match(edges: Ints, inside: Array) -> None:
    for edge in range(len(edges)):
        u, v = edges[edge, 0], edges[edge, 1]
        if not (inside[u] or inside[v]):
            inside[u] = inside[v] = True


@kernel
def _match_busiest(rows: Adjacency, edges: Ints, inside: Array, degrees: Ints, heap: Heap) -> None:
    """Degrees only fall, so an edge's key is brought up to date when it comes first."""
    for edge in range(len(edges)):
        put(heap, edge, -float(degrees[edges[edge, 0]] + degrees[edges[edge, 1]]))
    while heap.size[0]:
        edge = pop(heap)
        u, v = edges[edge, 0], edges[edge, 1]
        if inside[u] or inside[v]:
            continue
        key = -float(degrees[u] + degrees[v])
        if key > heap.keys[edge]:
            put(heap, edge, key)
        else:
            _take(rows, inside, degrees, u)
            _take(rows, inside, degrees, v)


@kernel
def _take_cheapest(
    rows: Adjacency, costs: Floats, inside: Array, degrees: Ints, heap: Heap
) -> None:
    for vertex in range(len(costs)):
        put(heap, vertex, -1.0)
    while heap.size[0]:
        vertex = pop(heap)
        if not degrees[vertex]:
            continue
        price = costs[vertex] / degrees[vertex]
        if price > heap.keys[vertex]:
            put(heap, vertex, price)
        else:
            _take(rows, inside, degrees, vertex)


@kernel
def _climb(rows: Adjacency, inside: Array, gains: Floats, noise: float, heap: Heap) -> None:
    for vertex in range(len(gains)):
        put(heap, vertex, -gains[vertex])
    while gains[heap.vertices[0]] > noise:
        vertex = heap.vertices[0]
        inside[vertex], gains[vertex] = not inside[vertex], -gains[vertex]
        put(heap, vertex, -gains[vertex])
        for slot in range(rows.starts[vertex], rows.starts[vertex + 1]):
            other = rows.neighbors[slot]
            gains[other] += rows.weights[slot] * (2 if inside[other] == inside[vertex] else -2)
            put(heap, other, -gains[other])
