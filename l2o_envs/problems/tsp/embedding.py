"""Places in the plane for cities that have only distances.

Landmark multidimensional scaling (de Silva and Tenenbaum, 2004): classical scaling of a few
cities, and every city placed by its distances to those. Planar distances are recovered exactly.
"""

from collections.abc import Callable

import numpy as np

from l2o_envs.core.arrays import Floats, Ints

LANDMARKS = 128


def embed(n: int, distances_from: Callable[[Ints], Floats]) -> Floats:
    """Coordinates whose Euclidean distances approximate the given ones."""
    landmarks = np.linspace(0, n - 1, min(n, LANDMARKS)).astype(np.int64)
    squared = distances_from(landmarks) ** 2
    squared -= squared[:, landmarks].mean(axis=1, keepdims=True)
    squared -= squared.mean(axis=0)
    spreads, axes = np.linalg.eigh(-0.5 * squared[:, landmarks])
    spreads, axes = spreads[:-3:-1], axes[:, :-3:-1]
    real = spreads > 1e-12 * abs(spreads[0])  # cities on a line have no second axis
    points = np.zeros((n, 2))
    points[:, real] = -0.5 * squared.T @ (axes[:, real] / np.sqrt(spreads[real]))
    # An eigenvector's sign is arbitrary. Fix it, so that all machines show agents the same map.
    return points * np.where(points[0] > 0, -1.0, 1.0)
