"""Selection by k nearest neighbours, as in 3S (Kadioglu et al., 2011) without its schedule."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field
from scipy.spatial.distance import cdist

from l2o_agents.selection.featured import FeatureSelector, FeatureSettings, blocks
from l2o_agents.selection.stored import stored_floats, stored_indices
from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.scenarios.table import RunTable

#: Cross-validation tries every k up to this.
LARGEST_K = 64
#: Far more than the relative error of a matrix product.
_ROUNDING = 1e-9


class NeighborSettings(FeatureSettings):
    """``k`` is by default the number with the least leave-one-out cost on the training table."""

    k: int | None = Field(None, ge=1)


class NearestNeighbors(FeatureSelector):
    """Runs the solver with the best mean on the most similar training instances."""

    settings_type = NeighborSettings

    def learn_model(self, inputs: Floats, table: RunTable) -> None:
        self.points, self.known_losses = inputs, table.losses
        self.k: int = min(self.settings.k or self._best_k(), len(inputs))

    def _best_k(self) -> int:
        """Leave each instance out in turn. Running sums over its neighbours try all k at once."""
        losses, largest = self.known_losses, min(LARGEST_K, len(self.points) - 1)
        totals = np.zeros(largest)
        for rows in blocks(len(losses)):
            nearest = _nearest(self.points[rows], self.points, largest + 1)
            itself = nearest == np.arange(len(losses))[rows, None]
            others = np.take_along_axis(nearest, itself.argsort(stable=True)[:, :-1], axis=1)
            choices = self.untied(losses[others].cumsum(axis=1)).argmin(axis=2)
            totals += np.take_along_axis(losses[rows], choices, axis=1).sum(axis=0)
        return int(totals.argmin()) + 1

    def model_losses(self, inputs: Floats) -> Floats:
        nearest = _nearest(inputs, self.points, self.k)
        losses: Floats = self.known_losses[nearest].mean(axis=1)
        return losses

    def model_state(self) -> dict[str, Array]:
        return {"points": self.points, "losses": self.known_losses, "k": np.array([self.k])}

    def restore_model(self, state: Mapping[str, Array], width: int) -> None:
        self.points = stored_floats(state, "points", None, width)
        count = len(self.points)
        self.known_losses = stored_floats(state, "losses", count, len(self.menu.solvers))
        self.k = stored_indices(state, "k", 1, least=1, below=count + 1).item()


def _nearest(rows: Floats, points: Floats, k: int) -> Ints:
    """Each row's k nearest points in order. Of equally near ones, the earlier comes first.

    A matrix product is quick, but its last bits differ from one CPU to another. So it only rules
    out the points that are clearly too far.
    """
    squares = np.einsum("ij,ij->i", points, points, dtype=float)
    rough = squares - 2 * rows @ points.T
    margins = _ROUNDING * (squares.max() + (rows**2).sum(axis=1))
    radii = np.partition(rough, k - 1, axis=1)[:, k - 1] + margins
    nearest = np.empty((len(rows), k), int)
    for row, far in enumerate(rough > radii[:, None]):
        near = np.flatnonzero(~far)
        (distances,) = cdist(rows[row, None], points[near], "sqeuclidean")
        nearest[row] = near[np.argsort(distances, stable=True)[:k]]
    return nearest
