"""ISAC (Kadioglu et al., 2010): cluster the instances, and give each cluster its best solver.

The clusters come from g-means (Hamerly and Elkan, 2003), which halves a cluster until it looks
Gaussian. The paper tunes a solver for each cluster; here one is picked from the table.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist
from scipy.special import log_ndtr

from l2o_agents.selection.featured import FeatureSelector, FeatureSettings
from l2o_agents.selection.stored import stored_floats
from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.table import RunTable

#: The Anderson-Darling statistic that a Gaussian sample exceeds once in 10,000 times.
_CRITICAL = 1.8692
#: The test says nothing about fewer points than this.
_TESTABLE = 8


class ISACSettings(FeatureSettings):
    """How instances are clustered.

    Attributes
    ----------
    min_cluster
        The instances of a smaller cluster are shared out among the others.
    reach
        An instance gets the single best solver if it is farther from the nearest centre than the
        mean of that cluster's instances, by more than so many standard deviations.
    """

    min_cluster: int = Field(30, ge=1)
    reach: float = Field(2.0, ge=0)


class Clusters(NamedTuple):
    """The factors that give all inputs a range of 2, and what is known of each cluster."""

    stretch: Floats
    centres: Floats
    radii: Floats
    losses: Floats


class ISAC(FeatureSelector):
    """Runs the best solver of the nearest cluster, or the single best if none is near."""

    settings_type = ISACSettings

    def learn_model(self, inputs: Floats, table: RunTable) -> None:
        stretch = 2 / np.ptp(inputs, axis=0)
        points, least = inputs * stretch, self.settings.min_cluster
        members = _without_small(points, g_means(points, least), least)
        centres = _means(points, members)
        spreads = (
            np.linalg.norm(points[m] - c, axis=1) for m, c in zip(members, centres, strict=True)
        )
        radii = np.array([spread.mean() + self.settings.reach * spread.std() for spread in spreads])
        # The margin lets in a cluster's own instances where they all coincide.
        self.clusters = Clusters(stretch, centres, radii + 1e-9, _means(table.losses, members))

    def model_losses(self, inputs: Floats) -> Floats:
        stretch, centres, radii, losses = self.clusters
        distances = cdist(inputs * stretch, centres)
        nearest = distances.argmin(axis=1)
        near = distances.min(axis=1) <= radii[nearest]
        return np.where(near[:, None], losses[nearest], self.mean_losses)

    def model_state(self) -> dict[str, Array]:
        return self.clusters._asdict()

    def restore_model(self, state: Mapping[str, Array], width: int) -> None:
        centres = stored_floats(state, "centres", None, width)
        if not (count := len(centres)):
            raise InputError("centres is empty")
        self.clusters = Clusters(
            stored_floats(state, "stretch", width),
            centres,
            stored_floats(state, "radii", count),
            stored_floats(state, "losses", count, len(self.menu.solvers)),
        )


def g_means(points: Floats, least: int = 1) -> list[Ints]:
    """The rows of each cluster. One with fewer than ``least`` is not halved any further."""
    clusters, pending = list[Ints](), [np.arange(len(points))]
    while pending:
        rows = pending.pop()
        half = _half(points[rows]) if len(rows) >= max(least, _TESTABLE) else None
        if half is None:
            clusters.append(rows)
        else:
            pending += [rows[half], rows[~half]]
    return clusters


def _half(points: Floats) -> Array | None:
    """A mask of one of two means' points, unless all look Gaussian along the line between them."""
    if np.ptp(points, axis=0).max() < 1e-9:
        return None
    centred = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(points))
    offset = axes[:, -1] * np.sqrt(2 * variances[-1] / np.pi)
    centres, labels = kmeans2(centred, np.array([offset, -offset]), iter=20, minit="matrix")
    gaussian = anderson_darling(centred @ (centres[0] - centres[1])) <= _CRITICAL
    return None if gaussian else labels == 0


def anderson_darling(sample: Floats) -> float:
    """How unlike a Gaussian a sample is, corrected for the estimated mean and variance."""
    z, n = np.sort(sample - sample.mean()) / sample.std(ddof=1), len(sample)
    statistic = -n - np.mean(np.arange(1, 2 * n, 2) * (log_ndtr(z) + log_ndtr(-z[::-1])))
    return float(statistic * (1 + 4 / n - 25 / n**2))


def _without_small(points: Floats, members: list[Ints], least: int) -> list[Ints]:
    """Dissolve the smallest cluster into the nearest others, until all are large enough."""
    members = sorted(members, key=len)
    while len(members) > 1 and len(members[0]) < least:
        rows, *others = members
        homes = cdist(points[rows], _means(points, others)).argmin(axis=1)
        grown = (np.append(own, rows[homes == home]) for home, own in enumerate(others))
        members = sorted(grown, key=len)
    return members


def _means(values: Floats, members: list[Ints]) -> Floats:
    return np.array([values[rows].mean(axis=0) for rows in members])
