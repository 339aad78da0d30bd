"""Random graphs. In each family the size alone decides the number of edges."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from l2o_envs.core.arrays import Floats, Ints, Seeds
from l2o_envs.core.errors import whole_number
from l2o_envs.core.jit import kernel
from l2o_envs.core.random import below
from l2o_envs.problems.graph.instance import GraphInstance, pairs_of

MAX_GENERATED = 1_000_000
#: The edges of each new vertex, and the density up to 100 vertices, of Dai, Khalil et al. (2017).
_ATTACHED, _DENSITY = 4, 0.15
#: Weights are multiples of one over this, so that their sums are exact in any order.
_GRID = 2**16


class Graphs(Sequence[GraphInstance]):
    """Graphs of one size, kept as arrays with a row for each until one is asked for."""

    def __init__(self, n: int, edges: Ints, weights: Floats) -> None:
        self.n, self.edges, self.weights = n, edges, weights

    def __len__(self) -> int:
        return len(self.edges)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Graphs(self.n, self.edges[index], self.weights[index])
        return GraphInstance.unchecked(self.n, self.edges[index].copy(), self.weights[index].copy())


@dataclass(frozen=True)
class GraphFamily:
    """A way to draw edges, as the keys of ``pairs_of`` in rising order, and one to weigh them."""

    connect: Callable[[int, Seeds], Ints]
    weigh: Callable[[Floats, Seeds], None] | None = None

    def __call__(self, n: int, seeds: Seeds) -> Graphs:
        n, streams = whole_number("n", n, 1, MAX_GENERATED), seeds.reshape(-1, 1).copy()
        keys = self.connect(n, streams)
        weights = np.ones(keys.shape)
        if self.weigh:
            self.weigh(weights, streams)
        return Graphs(n, pairs_of(keys, n), weights)


def barabasi_albert(n: int, streams: Seeds) -> Ints:
    """A star, to which each new vertex is tied by 4 edges, with odds in proportion to degree."""
    each = min(_ATTACHED, n - 1)
    ends = np.empty((len(streams), n - each, 2, each), np.int64)
    _attach(ends, streams)
    return np.sort((ends[:, :, 0] * n + ends[:, :, 1]).reshape(len(streams), (n - each) * each))


@kernel
def _attach(ends: Ints, streams: Seeds) -> None:
    """Fill in each newcomer's own end of its edges, and the other. All ends so far are the urn."""
    each = ends.shape[3]
    for row in range(len(ends)):
        urn, rng = ends[row], streams[row]
        for arrival in range(len(urn)):
            count = 0
            while count < each:
                target = count
                if arrival:
                    target = urn[below(rng, arrival), below(rng, 2), below(rng, each)]
                fresh = True
                for earlier in range(count):
                    fresh &= urn[arrival, 1, earlier] != target
                urn[arrival, 0, count], urn[arrival, 1, count] = each + arrival, target
                count += fresh


def erdos_renyi(n: int, streams: Seeds) -> Ints:
    """15% of all pairs, drawn evenly. Past 100 vertices the mean degree stays at 15."""
    keys = np.zeros((len(streams), round(_DENSITY * n * min(n - 1, 100) / 2)), np.int64)
    while _redraw_repeats(keys, n, streams):
        keys.sort()
    return keys


@kernel
def _redraw_repeats(keys: Ints, n: int, streams: Seeds) -> bool:
    """Replace each key that is 0, which is no edge, or like the one before it."""
    changed = False
    for row in range(len(keys)):
        before, rng = 0, streams[row]
        for edge in range(keys.shape[1]):
            if keys[row, edge] != before:
                before = keys[row, edge]
                continue
            first = below(rng, n)
            second = (first + 1 + below(rng, n - 1)) % n
            keys[row, edge], changed = max(first, second) * n + min(first, second), True
    return changed


def lattice(n: int, streams: Seeds) -> Ints:
    """A square grid on a torus. Each row runs on into the next, so that any n will do."""
    first = np.arange(n)
    second = (first + np.array([[1], [math.isqrt(n)]])) % n
    keys = np.maximum(first, second) * n + np.minimum(first, second)
    return np.tile(np.unique(keys[first != second]), (len(streams), 1))


@kernel
def _uniform(weights: Floats, streams: Seeds) -> None:
    for row in range(len(weights)):
        for edge in range(weights.shape[1]):
            weights[row, edge] = (1 + below(streams[row], _GRID - 1)) / _GRID


@kernel
def _signs(weights: Floats, streams: Seeds) -> None:
    for row in range(len(weights)):
        for edge in range(weights.shape[1]):
            weights[row, edge] = 2 * below(streams[row], 2) - 1


COVER_DISTRIBUTIONS = {
    "barabasi-albert": GraphFamily(barabasi_albert),
    "erdos-renyi": GraphFamily(erdos_renyi),
    "spin-glass": GraphFamily(lattice),
}
CUT_DISTRIBUTIONS = {
    "barabasi-albert": GraphFamily(barabasi_albert, _uniform),
    "erdos-renyi": GraphFamily(erdos_renyi, _uniform),
    "spin-glass": GraphFamily(lattice, _signs),
}
