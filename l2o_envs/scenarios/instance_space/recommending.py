"""Which solver to take at a place in the plane: the best on the instances nearest to it."""

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.scenarios.instance_space.mesh import Mesh

#: The numbers of neighbours that are tried, on about so many instances.
_COUNTS, _SAMPLE = (5, 10, 20, 40, 80), 5000
#: More neighbours give plainer regions, which is worth this share of what an oracle would gain.
_SLACK = 0.02


class Recommender:
    """It asks as many neighbours as do about best when each instance is left out in turn."""

    def __init__(self, mesh: Mesh, losses: Floats) -> None:
        self.tree, self.losses = mesh.tree, losses
        rows = np.arange(0, len(losses), len(losses) // _SAMPLE + 1)
        counts = {min(count, len(losses) - 1) for count in _COUNTS}
        totals = {count: losses[rows, self._left_out(rows, count)].sum() for count in counts}
        gap = losses[rows].sum(axis=0).min() - losses[rows].min(axis=1).sum()
        enough = min(totals.values()) + _SLACK * float(gap)
        self.count = max(count for count in counts if totals[count] <= enough)

    def __call__(self, points: Floats) -> Ints:
        """The solver's number for each point."""
        return self._best(self.tree.query(points, self.count)[1])

    def left_out(self) -> Ints:
        """For each instance of the space, the choice that does not know its own runs."""
        return self._left_out(np.arange(len(self.losses)), self.count)

    def _left_out(self, rows: Ints, count: int) -> Ints:
        nearest = self.tree.query(self.tree.data[rows], count + 1)[1]
        others = np.argsort(nearest == rows[:, None], axis=1, kind="stable")[:, :count]
        return self._best(np.take_along_axis(nearest, others, axis=1))

    def _best(self, neighbors: Ints) -> Ints:
        return np.asarray(sum(self.losses[column] for column in neighbors.T)).argmin(axis=1)
