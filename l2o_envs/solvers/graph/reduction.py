"""Deciding the vertices of a cover that need no search."""

import math
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.jit import kernel
from l2o_envs.problems.graph.instance import Adjacency, GraphInstance

_OPEN, _IN, _OUT = 0, 1, 2
#: The rules look only at vertices with so few open neighbours, which keeps the time linear.
_MAX_DEGREE = 8


class Reduced(NamedTuple):
    """The vertices that some best cover has, their weight, and the graph that is left."""

    taken: Ints
    weight: float
    core: GraphInstance
    originals: Ints

    def cover(self, of_core: Ints) -> Ints:
        """Complete a cover of the core."""
        return np.sort(np.concatenate([self.taken, self.originals[of_core]]))


class _Peeling(NamedTuple):
    """Each vertex's fate and open neighbours, and a stack of those to look at (again)."""

    rows: Adjacency
    costs: Floats
    fates: Ints
    degrees: Ints
    stack: Ints
    stacked: Ints
    near: Ints


def reduce(graph: GraphInstance) -> Reduced:
    """Take the vertices with a loop or no weight, and then apply two rules while they fit.

    If a vertex weighs as much as all its neighbours, they are taken and it is not. A neighbour
    that weighs no more than the vertex, and touches all its other neighbours, is taken.
    """
    n, costs = graph.n, graph.vertex_weights
    fates, near = np.zeros(n, np.int8), np.empty(_MAX_DEGREE, np.int64)
    fates[graph.loops] = fates[(costs == 0) & (graph.degrees > 0)] = _IN
    ends, others = graph.edges, graph.edges[:, ::-1]
    around = np.bincount(ends.ravel(), costs[others].ravel(), n)
    fates[others[((costs > around) & (fates == _OPEN))[ends]]] = _IN  # the first rule, any degree
    degrees = np.bincount(graph.edges[(fates[graph.edges] == _OPEN).all(1)].ravel(), minlength=n)
    _peel(_Peeling(graph.adjacency, costs, fates, degrees, np.arange(n), np.ones_like(fates), near))
    left, taken = fates == _OPEN, np.flatnonzero(fates == _IN)
    edges = (np.cumsum(left, dtype=np.int32) - 1)[graph.edges[left[graph.edges].all(axis=1)]]
    core = GraphInstance.unchecked(int(left.sum()), edges, np.ones(len(edges)), costs[left])
    return Reduced(taken, math.fsum(costs[taken]), core, np.flatnonzero(left))


@kernel
def _peel(state: _Peeling) -> None:
    rows, near, height = state.rows, state.near, len(state.stack)
    while height:
        height -= 1
        vertex = state.stack[height]
        state.stacked[vertex] = 0
        if state.fates[vertex] != _OPEN or state.degrees[vertex] > _MAX_DEGREE:
            continue
        count, around = 0, 0.0
        for slot in range(rows.starts[vertex], rows.starts[vertex + 1]):
            other = rows.neighbors[slot]
            if state.fates[other] == _OPEN:
                near[count], count, around = other, count + 1, around + state.costs[other]
        outweighs = state.costs[vertex] >= around
        if outweighs:
            state.fates[vertex] = _OUT
        for index in range(count):
            if outweighs or _dominates(state, near[index], vertex, count):
                height = _take(state, near[index], height)


@kernel
def _dominates(state: _Peeling, other: int, vertex: int, count: int) -> bool:
    if state.costs[other] > state.costs[vertex]:
        return False
    for index in range(count):
        third = state.near[index]
        if third != other and not _adjacent(state.rows, other, third):
            return False
    return True


@kernel
def _adjacent(rows: Adjacency, first: int, second: int) -> bool:
    low, high = rows.starts[first] + 0, rows.starts[first + 1] - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rows.neighbors[middle] < second else (low, middle)
    return bool(rows.neighbors[low] == second)


@kernel
def _take(state: _Peeling, vertex: int, height: int) -> int:
    state.fates[vertex] = _IN
    for slot in range(state.rows.starts[vertex], state.rows.starts[vertex + 1]):
        other = state.rows.neighbors[slot]
        state.degrees[other] -= 1
        if not state.stacked[other]:
            state.stack[height], state.stacked[other], height = other, 1, height + 1
    return height
