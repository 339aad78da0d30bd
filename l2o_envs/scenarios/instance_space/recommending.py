"""Which solver to take at a place in the plane: the best on the instances nearest to it."""

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.scenarios.instance_space.mesh import Mesh
from l2o_envs.scenarios.instance_space.neighbors import LocalMeans

#: The numbers of neighbours that are tried, on about so many instances.
_COUNTS, _SAMPLE = (5, 10, 20, 40, 80), 5000
#: More neighbours give plainer regions, which is worth this share of what an oracle would gain.
_SLACK = 0.02


class Recommender:
    """It asks as many neighbours as do about best when each instance is left out in turn.

    Attributes
    ----------
    ranking
        The solvers by their mean loss on all instances, which decides ties.
    """

    def __init__(self, mesh: Mesh, losses: Floats) -> None:
        self.means = LocalMeans(mesh, losses)
        self.ranking: Ints = losses.mean(axis=0).argsort(kind="stable")
        rows = np.arange(0, len(losses), len(losses) // _SAMPLE + 1)
        totals = {
            count: losses[rows, self.best(self.means.around(rows, count))].sum()
            for count in {min(count, len(losses) - 1) for count in _COUNTS}
        }
        gap = losses[rows].sum(axis=0).min() - losses[rows].min(axis=1).sum()
        enough = min(totals.values()) + _SLACK * max(float(gap), 0)
        self.count = max(count for count, total in totals.items() if total <= enough)

    def __call__(self, points: Floats) -> Ints:
        """The solver's number for each point."""
        return self.best(self.means.at(points, self.count))

    def left_out(self) -> Ints:
        """For each instance of the space, the choice that does not know its own runs."""
        return self.best(self.means.around(np.arange(len(self.means.values)), self.count))

    def best(self, losses: Floats) -> Ints:
        """The solver with the least loss in each row."""
        return self.ranking[losses[:, self.ranking].argmin(axis=1)]
