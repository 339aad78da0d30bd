"""The root LP: cutting planes on a few short edges, with all the others priced.

Any dual values give a lower bound on every tour, and a higher one on the tours that use a given
edge. Both are worked out here on the complete graph, so they hold whichever edges the LP had
and however well it was solved. Few edges are then left for the tree search (Crowder and
Padberg, 1980).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from pyscipopt import LP

from l2o_baselines.tsp.exact.cuts import Cut, Point
from l2o_baselines.tsp.exact.incumbent import Incumbent
from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.random import Stream

_NEIGHBORS = 6
#: Combs are given up when this many rounds close less than this share of the gap.
_PATIENCE, _PROGRESS = 6, 0.03
#: Reduced costs, slacks and gains below this are rounding.
_NOISE = 1e-6


class Core(NamedTuple):
    """The only edges that a better tour can use, and the cuts that bind at the root."""

    edges: Ints
    cuts: list[Cut]


class Relaxation:
    """An LP with a column for each of ``edges``, and a row for each city and each of ``cuts``."""

    def __init__(self, best: Incumbent, rng: Stream) -> None:
        self.best, self.rng, self.n = best, rng, len(best.tour)
        self.lp, self.edges = LP(), np.empty((0, 2), np.int64)
        self.cuts: list[Cut] = []
        self.lp.addRows([[]] * self.n, [2.0] * self.n, [2.0] * self.n)
        chosen = np.zeros((self.n, self.n), bool)
        count = min(_NEIGHBORS + 1, self.n - 1)
        np.put_along_axis(chosen, best.costs.argpartition(count)[:, :count], True, axis=1)
        chosen[best.tour, np.roll(best.tour, 1)] = True  # no cut can make the LP infeasible
        self._add_edges(np.argwhere(np.triu(chosen | chosen.T, 1)))

    def core(self, must_stop: Callable[[], bool]) -> Core | None:
        """Cut and price until neither helps. The core is empty if the best tour is optimal."""
        while self._tighten(must_stop):
            duals = np.array(self.lp.getDual())
            bound, reduced = self._price(duals)
            usable = np.triu(bound + np.maximum(reduced, 0) <= self.best.cutoff, 1)
            reduced[tuple(self.edges.T)] = 0
            wanted = np.argwhere(usable & (reduced < -_NOISE))
            if not len(wanted):
                binding = [self.cuts[row] for row in np.flatnonzero(duals[self.n :] < -_NOISE)]
                return Core(np.argwhere(usable), binding)
            self._add_edges(wanted[reduced[tuple(wanted.T)].argsort()[: self.n]])
        return None

    def _tighten(self, must_stop: Callable[[], bool]) -> bool:
        """Add cuts while they raise the LP's value. Tell whether there was time to finish."""
        values: list[float] = []
        while not must_stop():
            values.append(self.lp.solve())
            point = Point(self.n, self.edges, np.array(self.lp.getPrimal()))
            self.best.offer(point.tour())
            gap = self.best.cutoff - values[-1]
            if gap < 0:
                return True
            cuts = point.subtour_cuts()
            if len(values) <= _PATIENCE or values[-1] - values[-_PATIENCE] > _PROGRESS * gap:
                cuts += point.comb_cuts(self.rng)
            if not cuts:
                return True
            if values[-1] > max(values[:-1], default=0) + _NOISE:  # else the LP might cycle
                self._drop_slack_cuts()
            self._add_cuts(cuts)
        return False

    def _price(self, duals: Floats) -> tuple[float, Floats]:
        """The Lagrangian bound on all tours, and the reduced cost of every edge."""
        potentials = duals[: self.n]
        bound = 2 * potentials.sum()
        reduced = self.best.costs - potentials - potentials[:, None]
        for cut, dual in zip(self.cuts, duals[self.n :], strict=True):
            if dual < 0:
                bound += dual * cut.limit
                for inside in cut.sets:
                    (cities,) = inside.nonzero()
                    reduced[cities[:, None], cities] -= dual
        return float(bound + np.triu(np.minimum(reduced, 0), 1).sum()), reduced

    def _add_edges(self, edges: Ints) -> None:
        columns = [[(a, 1), (b, 1)] for a, b in edges.tolist()]
        for row, cut in enumerate(self.cuts, self.n):
            for edge, coefficient in cut.terms(edges):
                columns[edge].append((row, coefficient))
        costs = self.best.costs[tuple(edges.T)].tolist()
        self.lp.addCols(columns, costs, [0.0] * len(edges), [1.0] * len(edges))
        self.edges = np.concatenate([self.edges, edges])

    def _add_cuts(self, cuts: list[Cut]) -> None:
        rows, limits = [cut.terms(self.edges) for cut in cuts], [cut.limit for cut in cuts]
        self.lp.addRows(rows, [-self.lp.infinity()] * len(cuts), limits)
        self.cuts += cuts

    def _drop_slack_cuts(self) -> None:
        activities = self.lp.getActivity()[self.n :]
        for index in reversed(range(len(self.cuts))):
            if activities[index] < self.cuts[index].limit - 0.1:
                self.lp.delRows(self.n + index, self.n + index)
                del self.cuts[index]
