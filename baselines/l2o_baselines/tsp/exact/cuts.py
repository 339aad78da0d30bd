"""Inequalities that every tour satisfies, and how to read a tour off an LP solution."""

from typing import NamedTuple

import numpy as np

from l2o_baselines.tsp.exact import separation
from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.jit import allocating_kernel
from l2o_envs.core.random import Stream
from l2o_envs.solvers.tsp.construction import follow_links

_MOST_COMBS = 40


class Cut(NamedTuple):
    """Counted once for each of the ``sets`` that holds both its ends, a tour's edges number
    at most ``limit``. The sets are rows of a mask over the cities."""

    sets: Array
    limit: int

    def terms(self, edges: Ints) -> list[tuple[int, int]]:
        """The index and coefficient of each edge that counts."""
        coefficients = _coefficients(self.sets, edges)
        (counted,) = coefficients.nonzero()
        return list(zip(counted.tolist(), coefficients[counted].tolist(), strict=True))


class Point:
    """A value for each of some edges, such that those at each of n cities add up to 2."""

    def __init__(self, n: int, edges: Ints, values: Floats) -> None:
        used = values > separation.NOISE
        self.graph = separation.Graph(np.arange(n), edges[used], values[used])

    def subtour_cuts(self) -> list[Cut]:
        """Violated inequalities of Dantzig, Fulkerson and Johnson (1954), if there are any."""
        masks = separation.subtours(self.graph)
        return _distinct([_cut(mask[None], 1) for mask in masks])

    def comb_cuts(self, rng: Stream) -> list[Cut]:
        """Some violated comb inequalities (Grötschel and Padberg, 1979), the sparsest first."""
        combs = separation.combs(self.graph, rng)
        # With t teeth the shortfall is (3 t + 1) / 2. One comb is enough for each handle.
        cuts = _distinct([_cut(sets, 3 * len(sets) // 2 - 1) for sets in combs])
        return sorted(cuts, key=lambda cut: cut.limit)[:_MOST_COMBS]

    def tour(self) -> Ints | None:
        """The tour that the edges above one half form, if they do."""
        n, ends = len(self.graph.node), self.graph.ends[self.graph.weights > 0.5]
        if (np.bincount(ends.ravel(), minlength=n) != 2).any():
            return None
        links, tour = ends[:, ::-1].ravel()[ends.ravel().argsort()], np.empty(n, np.int64)
        follow_links(links.reshape(n, 2), 0, tour)
        return None if (tour[1:] == 0).any() else tour


def _cut(sets: Array, shortfall: int) -> Cut:
    """The cut whose limit is the total size of its sets less ``shortfall``.

    Given the degrees, a set and its complement say the same, and the smaller has fewer edges.
    """
    sets = sets ^ (2 * sets.sum(axis=1, keepdims=True) > sets.shape[1])
    return Cut(sets, int(np.count_nonzero(sets)) - shortfall)


def _distinct(cuts: list[Cut]) -> list[Cut]:
    """The earliest cut for each first set."""
    return list({cut.sets[0].tobytes(): cut for cut in reversed(cuts)}.values())


@allocating_kernel
def _coefficients(sets: Array, edges: Ints) -> Ints:
    coefficients = np.zeros(len(edges), np.int64)
    for inside in sets:
        for edge in range(len(edges)):
            coefficients[edge] += inside[edges[edge, 0]] & inside[edges[edge, 1]]
    return coefficients
