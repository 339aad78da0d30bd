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
            distances = cdist(self.points[rows], self.points, "sqeuclidean")
            np.fill_diagonal(distances[:, rows], np.inf)
            choices = self.untied(losses[_nearest(distances, largest)].cumsum(axis=1)).argmin(
                axis=2
            )
            totals += np.take_along_axis(losses[rows], choices, axis=1).sum(axis=0)
        return int(totals.argmin()) + 1

    def model_losses(self, inputs: Floats) -> Floats:
        nearest = _nearest(cdist(inputs, self.points, "sqeuclidean"), self.k)
        losses: Floats = self.known_losses[nearest].mean(axis=1)
        return losses

    def model_state(self) -> dict[str, Array]:
        return {"points": self.points, "losses": self.known_losses, "k": np.array([self.k])}

    def restore_model(self, state: Mapping[str, Array], width: int) -> None:
        self.points = stored_floats(state, "points", None, width)
        count = len(self.points)
        self.known_losses = stored_floats(state, "losses", count, len(self.menu.solvers))
        self.k = stored_indices(state, "k", 1, least=1, below=count + 1).item()


def _nearest(distances: Floats, k: int) -> Ints:
    # A stable sort, since a partition would break ties differently from one CPU to another.
    return np.argsort(distances, axis=1, stable=True)[:, :k]
