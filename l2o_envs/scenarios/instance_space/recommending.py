"""Which solver to take at a place in the plane: the best on the instances nearest to it."""

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.scenarios.instance_space.mesh import Mesh
from l2o_envs.scenarios.instance_space.neighbors import LocalMeans

#: The numbers of neighbours that are tried, on about so many instances.
_COUNTS, _SAMPLE = (5, 10, 20, 40, 80), 5000
#: More neighbours give plainer regions, which is worth this share of what an oracle would gain.
_SLACK = 0.02
#: A gain over the single best solver is believed from so many of its standard errors on.
_EVIDENCE = 2


class Recommender:
    """It asks as many neighbours as do about best when each instance is left out in turn.

    Where their choices do not clearly beat the single best solver then, it takes that everywhere.

    Attributes
    ----------
    ranking
        The solvers by their mean loss on all instances, which decides ties.
    count
        The number of neighbours, or 0 if it keeps to the single best solver.
    """

    def __init__(self, mesh: Mesh, losses: Floats) -> None:
        self.means = LocalMeans(mesh, losses)
        self.ranking: Ints = losses.mean(axis=0).argsort(kind="stable")
        rows = np.arange(0, len(losses), len(losses) // _SAMPLE + 1)
        usual, proven = losses[rows, self.ranking[0]], {0: 0.0}
        for count in {min(count, len(losses) - 1) for count in _COUNTS}:
            gains = usual - losses[rows, self.best(self.means.around(rows, count))]
            if gains.mean() > _EVIDENCE * gains.std(ddof=1) / np.sqrt(len(gains)):
                proven[count] = gains.mean()
        enough = max(proven.values()) - _SLACK * (usual - losses[rows].min(axis=1)).mean()
        self.count = max(count for count, gain in proven.items() if gain >= enough)

    def __call__(self, points: Floats) -> Ints:
        """The solver's number for each point."""
        if not self.count:
            return np.full(len(points), self.ranking[0])
        return self.best(self.means.at(points, self.count))

    def left_out(self) -> Ints:
        """For each instance of the space, the choice that does not know its own runs."""
        instances = np.arange(len(self.means.values))
        if not self.count:
            return np.full(len(instances), self.ranking[0])
        return self.best(self.means.around(instances, self.count))

    def best(self, losses: Floats) -> Ints:
        """The solver with the least loss in each row."""
        return self.ranking[losses[:, self.ranking].argmin(axis=1)]
