"""A sparse undirected graph over the cities."""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.clock import Clock, charge, must_pause
from l2o_envs.core.jit import kernel
from l2o_envs.problems.tsp.metrics import Geometry, distance
from l2o_envs.solvers.tsp.distances import distance_ticks
from l2o_envs.solvers.tsp.neighbors import contains
from l2o_envs.solvers.work import Work, sliced, spend


class Graph(NamedTuple):
    """The edges of city i are those from ``starts[i]`` up to ``starts[i + 1]``."""

    starts: Ints
    heads: Ints
    lengths: Floats


def undirected_graph(geometry: Geometry, neighbors: Ints, clock: Clock) -> Work[Graph]:
    """The edges from each city to those in its row, each once in both directions."""
    n = len(neighbors)
    starts = np.zeros(n + 1, np.int64)
    counting = Graph(starts, np.empty(0, np.int32), np.empty(0))
    yield from sliced(_add_edges, n, clock, geometry, neighbors, counting)
    size = np.cumsum(starts, out=starts)[n]
    graph = Graph(starts, np.empty(size, np.int32), np.empty(size))
    yield from spend(clock, 3 * size)
    yield from sliced(_add_edges, n, clock, geometry, neighbors, graph)
    return graph


@kernel
def _add_edges(geometry: Geometry, neighbors: Ints, graph: Graph, clock: Clock, done: int) -> int:
    """Count each city's edges if the graph has no room yet, or else fill its range from the end."""
    n, k = neighbors.shape
    for a in range(done, n):
        for index in range(k):
            b = neighbors[a, index]
            if contains(neighbors[a, :index], b) or (b < a and contains(neighbors[b], a)):
                continue
            for tail, head in (a, b), (b, a):
                graph.starts[tail] += -1 if len(graph.heads) else 1
                if len(graph.heads):
                    graph.heads[graph.starts[tail]] = head
                    graph.lengths[graph.starts[tail]] = distance(geometry, a, b)
        charge(clock, k * (8 + distance_ticks(geometry) // 2))
        if must_pause(clock):
            return a + 1
    return int(n)
