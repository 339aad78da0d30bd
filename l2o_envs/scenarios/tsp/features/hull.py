"""The convex hull, by the monotone chain (Andrew, 1979) in exact integers, and its features."""

import math

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.jit import inline, kernel
from l2o_envs.scenarios.statistics import Features, moments, ratio, summarize
from l2o_envs.scenarios.tsp.features.survey import GRID, Survey

#: Depths are taken of at most this many cities, as all may be corners.
_DEPTH_CITIES = 256
#: A point's key is ``x << _SHIFT | y``, in steps of the grid, and sorts from west to east.
_SHIFT = 32


def hull_features(survey: Survey) -> Features:
    """The hull's size and sides, and how deep the cities lie in it."""
    n, steps = survey.n, (survey.points * GRID).astype(np.int64)
    keys, corners = np.sort(steps[:, 0] << _SHIFT | steps[:, 1]), np.empty(2 * n, np.int64)
    count = _wrap(keys, corners)
    sides, depths = np.empty(count), np.empty(min(n, _DEPTH_CITIES))
    area = _measure(keys, corners, sides, depths)
    perimeter, (depth, deviation, _) = sides.sum(), moments(depths)
    survey.charge(18_000 + 2 * count * len(depths), 33)
    return summarize("hull_side", sides) | {
        "hull_share": count / n,
        "hull_area": area,
        "hull_perimeter": perimeter,
        "hull_roundness": ratio(4 * math.pi * area, perimeter**2),
        "hull_depth": depth,
        "hull_depth_deviation": deviation,
    }


@inline
def _offset(a: int, b: int) -> tuple[int, int]:
    mask = (1 << _SHIFT) - 1
    return (b >> _SHIFT) - (a >> _SHIFT), (b & mask) - (a & mask)


@inline
def _turn(a: int, b: int, c: int) -> int:
    """Twice the area of a triangle, which is positive if it runs anticlockwise."""
    (bx, by), (cx, cy) = _offset(a, b), _offset(a, c)
    return bx * cy - by * cx


@kernel
def _wrap(keys: Ints, corners: Ints) -> int:
    """List the corners anticlockwise, with the first again at the end, and count them."""
    n, top, floor = len(keys), 0, 1
    for step in range(2 * n - 1):
        key = keys[min(step, 2 * n - 2 - step)]  # east along the bottom, and back along the top
        if step == n:
            floor = top
        while top > floor and _turn(corners[top - 2], corners[top - 1], key) <= 0:
            top -= 1
        corners[top] = key
        top += 1
    return top - 1


@kernel
def _measure(keys: Ints, corners: Ints, sides: Floats, depths: Floats) -> float:
    """Fill in the sides' lengths and some cities' distances to them, and return the area."""
    area = 0
    for side in range(len(sides)):
        dx, dy = _offset(corners[side], corners[side + 1])
        sides[side] = math.sqrt(dx * dx + dy * dy) / GRID
        area += _turn(corners[0], corners[side], corners[side + 1])
    for place in range(len(depths)):
        key = keys[(2 * place + 1) * len(keys) // (2 * len(depths))]
        depths[place] = math.inf if area else 0.0
        for side in range(len(sides) if area else 0):
            height = _turn(corners[side], corners[side + 1], key) / sides[side] / GRID**2
            depths[place] = min(depths[place], height)
    return area / (2 * GRID**2)
