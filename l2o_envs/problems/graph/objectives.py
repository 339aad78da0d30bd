"""Checking a set of vertices, as a cover and as one side of a cut."""

import math
from collections.abc import Set
from typing import Any

import numpy as np

from l2o_envs.core.arrays import Array, as_array
from l2o_envs.core.errors import InvalidSolutionError
from l2o_envs.problems.graph.instance import GraphInstance


def membership(graph: GraphInstance, solution: Any) -> Array:
    """Whether each vertex is in a solution, which lists 0-based vertices once each."""
    vertices = as_array(list(solution) if isinstance(solution, Set) else solution)
    numeric = vertices.ndim == 1 and vertices.dtype.kind in "iuf"
    if not numeric or (vertices != np.floor(vertices)).any():
        raise InvalidSolutionError("a solution must be a list of vertices, as whole numbers")
    if len(strangers := vertices[(vertices < 0) | (vertices >= graph.n)]):
        raise InvalidSolutionError(f"vertex {strangers[0]:.0f} is not one of 0 to {graph.n - 1}")
    counts = np.bincount(vertices.astype(np.int64), minlength=graph.n)
    if counts.max() > 1:
        raise InvalidSolutionError(f"vertex {counts.argmax()} is listed {counts.max()} times")
    return counts > 0


def cover_weight(graph: GraphInstance, cover: Any) -> float:
    """Check that every edge has an end in a set, and return the weight of its vertices."""
    inside = membership(graph, cover)
    for edges in graph.edges, np.column_stack([graph.loops, graph.loops]):
        if len(bare := edges[~inside[edges].any(axis=1)]):
            ends = [graph.labels[end] if graph.labels else end for end in bare[0]]
            raise InvalidSolutionError(f"the edge from {ends[0]} to {ends[1]} is not covered")
    return math.fsum(graph.vertex_weights[inside].tolist())


def cut_weight(graph: GraphInstance, side: Any) -> float:
    """The weight of the edges with exactly one end in a set."""
    ends = membership(graph, side)[graph.edges]
    return math.fsum(graph.weights[ends[:, 0] != ends[:, 1]].tolist())
