"""Moving, scaling and turning point sets, none of which changes their best tours."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate

import numpy as np

from l2o_envs.core.arrays import Floats, Ints

#: The columns of point sets (batch, n, columns). Only the CVRP's have a demand.
PLACE, DEMAND = slice(2), 2


def _of_places[**P](
    move: Callable[Concatenate[Floats, P], Floats],
) -> Callable[Concatenate[Floats, P], Floats]:
    """Give a function the places alone, and keep the demands as they are."""

    @wraps(move)
    def moved(points: Floats, /, *arguments: P.args, **keywords: P.kwargs) -> Floats:
        places = move(points[..., PLACE], *arguments, **keywords)
        return np.concatenate([places, points[..., DEMAND:]], axis=-1)

    return moved


@_of_places
def in_unit_square(points: Floats) -> Floats:
    """Each point set as large as the unit square holds it, in true proportion."""
    points = points - points.min(axis=1, keepdims=True)
    side = points.max(axis=(1, 2), keepdims=True)
    return np.asarray(points / np.where(side > 0, side, 1))


@_of_places
def mirrored(points: Floats, symmetries: Ints) -> Floats:
    """Give each point set one of the unit square's eight symmetries. Symmetry 0 changes nothing."""
    flips = (symmetries[:, None, None] >> np.arange(3) & 1).astype(bool)
    points = np.where(flips[..., :2], 1 - points, points)
    return np.where(flips[..., 2:], points[..., ::-1], points)


@_of_places
def rotated(points: Floats, angles: Floats) -> Floats:
    """Each point set turned by its angle."""
    turned = points @ [1, 1j] * np.exp(1j * angles)[:, None]
    return in_unit_square(np.stack([turned.real, turned.imag], axis=-1))


@_of_places
def aligned(points: Floats) -> Floats:
    """Each point set along its principal axes, with its longer tail on the positive side of each.

    All rotations and mirror images of a point set end up the same (Ouyang et al., 2021).
    """
    points = points - points.mean(axis=1, keepdims=True)
    points = points @ np.linalg.eigh(points.mT @ points).eigenvectors
    return in_unit_square(np.where((points**3).sum(axis=1, keepdims=True) < 0, -points, points))
