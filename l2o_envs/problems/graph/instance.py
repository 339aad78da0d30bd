"""An undirected graph with weights, which poses both the vertex cover and the maximum cut."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from l2o_envs.core.arrays import Array, Floats, Ints, as_floats
from l2o_envs.core.errors import InputError, whole_number
from l2o_envs.core.instance import Digested
from l2o_envs.core.jit import kernel

MAX_VERTICES = 10_000_000
MAX_EDGES = 20_000_000
MAX_WEIGHT = 1e15


class Adjacency(NamedTuple):
    """Compressed sparse rows: the slots of vertex v are ``starts[v]`` to ``starts[v + 1]``.

    A slot has a neighbour, in rising order, the weight of the edge to it, and that edge's row.
    """

    starts: Ints
    neighbors: Ints
    weights: Floats
    edges: Ints


@dataclass(frozen=True, init=False, eq=False, repr=False)
class GraphInstance(Digested):
    """Vertices 0 to n - 1, and edges between them.

    Parameters
    ----------
    edges
        A pair of vertices in each row. They are stored once each, the lower vertex first, sorted
        by the higher and then the lower.
    weights
        What each edge adds to a cut, of either sign; 1 by default. A cover ignores them.
        Without weights a repeated edge counts once. With them its weights add up, unless the
        list has every edge in both directions at one weight, as a symmetric matrix does.
    n
        The number of vertices, where the last of them have no edges.
    vertex_weights
        What each vertex adds to a cover, from 0; 1 by default. A cut ignores them.
    labels
        The user's name for each vertex.
    name
        A label for reports.

    Attributes
    ----------
    loops
        The vertices that were given an edge to themselves. Every cover must have them, and no cut
        is changed by them. Such edges are neither in ``edges`` nor in ``adjacency``.
    """

    n: int
    edges: Ints
    weights: Floats
    loops: Ints
    vertex_weights: Floats
    labels: tuple[str, ...] | None
    name: str

    def __init__(
        self,
        edges: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        n: int | None = None,
        vertex_weights: ArrayLike | None = None,
        labels: Iterable[object] | None = None,
        name: str = "",
    ) -> None:
        names = None if labels is None else tuple(map(str, labels))
        pairs = _checked_pairs(edges)
        if n is None:
            weighed = 0 if vertex_weights is None else np.size(vertex_weights)
            n = len(names) if names else max(int(pairs.max(initial=0)) + 1, weighed)
        n = whole_number("the number of vertices", n, 1, MAX_VERTICES)
        if pairs.max(initial=0) >= n:
            raise InputError(f"an edge has vertex {pairs.max()}, but the vertices are 0 to {n - 1}")
        if names is not None and not len(names) == len(set(names)) == n:
            raise InputError(f"{n:,} vertices need {n:,} different labels, not {len(set(names)):,}")
        given = None if weights is None else _checked_weights(weights, "edge", len(pairs))
        costs: Floats = np.ones(n)
        if vertex_weights is not None:
            costs = _checked_weights(vertex_weights, "vertex", n, least=0)
        proper = pairs[:, 0] != pairs[:, 1]
        merged = _merged(pairs[proper], None if given is None else given[proper], n)
        self._keep(*merged, np.unique(pairs[~proper, 0]).astype(np.int32), costs, names, name)

    @classmethod
    def unchecked(
        cls, n: int, edges: Ints, weights: Floats, vertex_weights: Floats | None = None
    ) -> Self:
        """Take over arrays that are in the stored form already, as a generator's are."""
        graph, costs = cls.__new__(cls), np.ones(n) if vertex_weights is None else vertex_weights
        graph._keep(edges, weights, np.empty(0, np.int32), costs, None, "")
        return graph

    def _keep(
        self,
        edges: Ints,
        weights: Floats,
        loops: Ints,
        costs: Floats,
        labels: tuple[str, ...] | None,
        name: str,
    ) -> None:
        _freeze(edges, weights, loops, costs)
        vars(self).update(n=len(costs), edges=edges, weights=weights, loops=loops)
        vars(self).update(vertex_weights=costs, labels=labels, name=name)

    @property
    def m(self) -> int:
        """The number of edges."""
        return len(self.edges)

    @cached_property
    def adjacency(self) -> Adjacency:
        """Each vertex's neighbours, in the form that kernels take."""
        starts, slots = np.zeros(self.n + 1, np.int32), 2 * self.m
        rows = Adjacency(starts, np.empty(slots, np.int32), np.empty(slots), np.empty(slots, "i4"))
        _fill_rows(rows, self.edges, self.weights)
        _freeze(*rows)
        return rows

    @property
    def degrees(self) -> Ints:
        """The number of each vertex's neighbours."""
        return np.diff(self.adjacency.starts)

    @property
    def summary(self) -> str:
        """The size, and what there is beyond a simple graph."""
        present = {
            "edge weights": (self.weights != 1).any(),
            "vertex weights": (self.vertex_weights != 1).any(),
            f"{len(self.loops):,} with a loop": len(self.loops),
        }
        extras = [extra for extra, there in present.items() if there]
        return ", ".join([f"{self.n:,} vertices", f"{self.m:,} edges", *extras])

    @cached_property
    def digest(self) -> str:
        """A hash of the edges and all weights."""
        digest = hashlib.sha256(f"graph {self.n} {self.m}".encode())
        for part in self.edges, self.weights, self.vertex_weights, self.loops:
            digest.update(np.asarray(part, "<f8").tobytes())
        return digest.hexdigest()

    def replace(self, **changes: Any) -> GraphInstance:
        """A copy with other values for some parameters."""
        return GraphInstance(**self._parameters() | changes)

    def _parameters(self) -> dict[str, Any]:
        kept = {field.name: getattr(self, field.name) for field in fields(self)}
        loops = kept.pop("loops")
        edges = np.vstack([self.edges, np.column_stack([loops, loops])])
        return kept | {"edges": edges, "weights": np.append(self.weights, np.ones(len(loops)))}

    def __repr__(self) -> str:
        return f"GraphInstance(name={self.name!r}, {self.summary})"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(GraphInstance, **self._parameters()), ()  # so the arrays are frozen again


def pairs_of(keys: Ints, n: int) -> Ints:
    """The edges whose keys are n times the higher vertex, plus the lower."""
    return np.stack(np.divmod(keys, n)[::-1], axis=-1).astype(np.int32)


@kernel
def _fill_rows(rows: Adjacency, edges: Ints, weights: Floats) -> None:
    starts = rows.starts
    for edge in range(len(edges)):
        starts[edges[edge, 0]] += 1
        starts[edges[edge, 1]] += 1
    for vertex in range(1, len(starts)):
        starts[vertex] += starts[vertex - 1]
    for edge in range(len(edges) - 1, -1, -1):  # each row fills from its end down to its start
        for end in range(2):
            vertex = edges[edge, end]
            starts[vertex] -= 1
            slot = starts[vertex]
            rows.neighbors[slot], rows.weights[slot] = edges[edge, 1 - end], weights[edge]
            rows.edges[slot] = edge


def _freeze(*arrays: Array) -> None:
    for array in arrays:
        array.setflags(write=False)


def _merged(pairs: Ints, weights: Floats | None, n: int) -> tuple[Ints, Floats]:
    first, second = pairs.T
    keys = np.maximum(first, second) * n + np.minimum(first, second)
    keys, which = np.unique(keys, return_inverse=True)
    if weights is None:
        return pairs_of(keys, n), np.ones(len(keys))
    up, down = (
        np.bincount(which, weights * x, len(keys)) for x in (first < second, first > second)
    )
    return pairs_of(keys, n), (up if np.array_equal(up, down) else up + down) + 0.0


def _checked_pairs(edges: ArrayLike) -> Ints:
    pairs = as_floats(edges, "edges")
    if pairs.size and (pairs.ndim != 2 or pairs.shape[1] != 2):
        raise InputError(f"the edges need two vertices a row, not shape {pairs.shape}")
    if len(pairs) > 2 * MAX_EDGES:
        raise InputError(f"a graph may have {MAX_EDGES:,} edges, each listed at most twice")
    usable = (pairs >= 0) & (pairs < MAX_VERTICES) & (pairs == np.floor(pairs))
    if not usable.all():
        raise InputError(
            f"vertices are whole numbers from 0 to {MAX_VERTICES - 1:,}, "
            f"not {pairs[~usable][0]:.15g}"
        )
    return pairs.reshape(-1, 2).astype(np.int64)


def _checked_weights(array: ArrayLike, kind: str, count: int, least: float = -MAX_WEIGHT) -> Floats:
    weights = as_floats(array, f"{kind} weights")
    if weights.shape != (count,):
        raise InputError(f"there must be {count:,} {kind} weights, not shape {weights.shape}")
    if len(wrong := np.flatnonzero(~((weights >= least) & (weights <= MAX_WEIGHT)))):
        raise InputError(
            f"{kind} {wrong[0]} has weight {weights[wrong[0]]:g}, "
            f"not one from {least:g} to {MAX_WEIGHT:g}"
        )
    return weights + 0.0  # -0.0 would hash differently
