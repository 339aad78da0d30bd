"""Graphs from other libraries, none of which is imported, and from plain arrays."""

from collections.abc import Mapping, Set
from typing import Any, Protocol, runtime_checkable

import numpy as np

from l2o_envs.core.arrays import Array, Floats, Ints, as_floats
from l2o_envs.core.errors import InputError
from l2o_envs.problems.graph.instance import GraphInstance


@runtime_checkable
class NetworkXGraph(Protocol):
    """Any of NetworkX's graph classes."""

    def is_multigraph(self) -> bool: ...

    def number_of_nodes(self) -> int: ...


@runtime_checkable
class SparseMatrix(Protocol):
    """Any of SciPy's sparse matrices and arrays."""

    def tocoo(self) -> Any: ...


def from_object(source: Any) -> GraphInstance:
    """Take a NetworkX graph, a matrix, rows of edges, or a mapping of the class's parameters."""
    if isinstance(source, NetworkXGraph):
        return _from_networkx(source)
    if isinstance(source, SparseMatrix):
        return _from_sparse(source.tocoo())
    if isinstance(source, Set):  # also NetworkX's view of the edges, which lacks lone vertices
        raise InputError("a set of edges has no order; give a list of them, or the NetworkX graph")
    if isinstance(source, Mapping):
        try:
            return GraphInstance(**source)
        except TypeError:
            keys = "edges, and any of weights, n, vertex_weights, labels and name"
            raise InputError(f"a dict for a graph must have the key {keys}") from None
    array = as_floats(source, "graph, unless it is NetworkX's with named vertices,")
    if array.ndim == 2 and array.shape[1] in (2, 3) and not looks_like_matrix(array):
        return GraphInstance(array[:, :2], array[:, 2] if array.shape[1] == 3 else None)
    return _from_entries(array.shape, np.argwhere(array), array[array != 0])


def looks_like_matrix(array: Floats) -> bool:
    """Two or three rows of edges are square too, but hardly ever like this."""
    flags = array.shape == (3, 3) and bool(np.isin(array, (0, 1)).all())
    return flags or (np.array_equal(array, array.T) and not array.diagonal().any())


def _from_networkx(graph: Any) -> GraphInstance:
    """Vertices come in the graph's order, and the attribute ``weight`` counts on both kinds."""
    index = {node: number for number, node in enumerate(graph)}
    edges = list(graph.edges(data="weight"))
    weights = [weight for *_, weight in edges]
    weighted = any(weight is not None for weight in weights)
    labels = list(map(str, index))
    return GraphInstance(
        [(index[first], index[second]) for first, second, _ in edges],
        [1 if weight is None else weight for weight in weights] if weighted else None,
        n=len(index),
        vertex_weights=[weight for _, weight in graph.nodes(data="weight", default=1)],
        labels=labels if len(set(labels)) == len(labels) else map(repr, index),
        name=str(graph.name),
    )


def _from_sparse(matrix: Any) -> GraphInstance:
    pairs, stored = np.column_stack([matrix.row, matrix.col]), matrix.data != 0
    return _from_entries(matrix.shape, pairs[stored], matrix.data[stored])


def _from_entries(shape: tuple[int, ...], pairs: Ints, entries: Array) -> GraphInstance:
    """A matrix of zeros and ones has no weights."""
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(
            "a graph needs a square matrix, or a row for each edge with two vertices and "
            f"perhaps a weight, not shape {shape}"
        )
    return GraphInstance(pairs, None if (entries == 1).all() else entries, n=shape[0])
