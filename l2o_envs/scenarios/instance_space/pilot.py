"""PILOT (Muñoz et al., 2018): the plane along which features and performance change linearly.

It seeks coordinates, linear in the features, from which both features and performance are best
reconstructed. That is a regression of rank two, whose optimum a singular value decomposition
gives. Every linear distortion of the plane is as good. The original takes, among its restarts,
the one that best preserves the distances between instances; here that one is searched for.
"""

import numpy as np
lazy from scipy import optimize
lazy from scipy.spatial import distance

from l2o_envs.core.arrays import Floats

#: Distances are compared among about so many instances.
_SAMPLE = 400
#: The logarithm of the most that one axis is stretched beside the other, and the most shear.
_DISTORTION = 1.5


def pilot(features: Floats, targets: Floats, trend: Floats) -> Floats:
    """A row of two coordinates for each standardised feature.

    The plane is turned so that ``trend`` rises to the right, and scaled so that the instances'
    mean square distance from the origin is 2.
    """
    weight = np.sqrt(features.shape[1] / max(targets.shape[1], 1))  # both halves count alike
    fit = np.linalg.lstsq(features, np.hstack([features, weight * targets]), rcond=1e-6)[0]
    _, lengths, directions = np.linalg.svd(features @ fit, full_matrices=False)
    matrix = fit @ directions[:2].T / lengths[:2]
    matrix = matrix @ _least_distorted(features[:: len(features) // _SAMPLE + 1], matrix)
    slope = np.linalg.lstsq(features @ matrix, trend)[0]
    angle = np.arctan2(slope[1], slope[0])
    matrix = matrix @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    matrix[:, 1] *= np.copysign(1, max(matrix[:, 1], key=abs))
    return np.asarray(matrix / np.sqrt(np.mean((features @ matrix) ** 2)))


def distance_correlation(features: Floats, points: Floats) -> float:
    """How well the distances in the plane follow those between the features."""
    step = len(features) // _SAMPLE + 1
    return _correlation(distance.pdist(features[::step]), points[::step])


def explained(points: Floats, columns: Floats) -> Floats:
    """The share of each standardised column's variance that is linear in the coordinates."""
    fitted = points @ np.linalg.lstsq(points, columns)[0]
    return np.asarray(fitted.var(axis=0) / columns.var(axis=0))


def _least_distorted(features: Floats, matrix: Floats) -> Floats:
    def distortion(numbers: Floats) -> Floats:
        return np.array([[1, 0], [numbers[0], np.exp(numbers[1])]])

    def loss(numbers: Floats) -> float:
        return -_correlation(apart, points @ distortion(numbers))

    apart, points = distance.pdist(features), features @ matrix
    found = optimize.minimize(loss, np.zeros(2), bounds=[(-_DISTORTION, _DISTORTION)] * 2)
    return distortion(found.x)


def _correlation(apart: Floats, points: Floats) -> float:
    one, other = apart - apart.mean(), (near := distance.pdist(points)) - near.mean()
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) or 1))
