"""Features that need no search: the cities' box, their density, and a sample of distances."""

import math

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.jit import kernel
from l2o_envs.core.random import Stream, below, stream
from l2o_envs.problems.tsp.metrics import Geometry, distance
from l2o_envs.scenarios.statistics import (
    TIE,
    Features,
    moments,
    ratio,
    share,
    summarize,
)
from l2o_envs.scenarios.tsp.features.survey import Survey
from l2o_envs.solvers.tsp.distances import distance_ticks

#: The grids on which cities are counted, by the cities that a cell has on average.
CELL_CITIES = {"fine": 3, "coarse": 16}
_TRIANGLES = 700
_SAMPLING = stream(0)


def size_features(survey: Survey) -> Features:
    """The number of cities, their bounding box, and how their mass lies in it."""
    width, height, x, y, xx, xy, yy = _box_and_moments(survey.points)
    survey.charge(5_000, 4)
    return {
        "cities": survey.n,
        "box_aspect": ratio(min(width, height), max(width, height)),
        "centroid_offset": math.hypot(x - width / 2, y - height / 2),
        "gyration_radius": math.sqrt(xx + yy),
        "elongation": ratio(math.hypot(xx - yy, 2 * xy), xx + yy),
    }


def density_features(survey: Survey) -> Features:
    """Counts of cities in square cells. Their dispersion, variance over mean, is 1 by chance."""
    features: Features = {}
    for grid, cities in CELL_CITIES.items():
        side = max(math.isqrt(survey.n // cities), 2)
        counts = np.zeros(side * side)
        _count_in_cells(survey.points, side, counts)
        mean, deviation, skew = moments(counts)
        features |= {
            f"{grid}_cells_empty": share(counts == 0),
            f"{grid}_cells_log_dispersion": math.log1p(deviation**2 / mean),
            f"{grid}_cells_skew": skew,
            f"{grid}_cells_fullest": counts.max() / survey.n,
        }
    survey.charge(18_000, 5)
    return features


def distance_features(survey: Survey) -> Features:
    """The sides of random triangles, by the instance's own metric."""
    geometry, sides = survey.instance.geometry, np.empty((3, _TRIANGLES))
    _sample_triangles(geometry, _SAMPLING.copy(), sides)
    lengths = np.sort(sides, axis=None)
    survey.charge(40_000 + sides.size * (12 + distance_ticks(geometry)))
    return summarize("distance", lengths) | {
        "distance_below_mean": share(lengths < (1 - TIE) * moments(lengths)[0]),
        "distance_repeats": share(lengths[:-1] >= (1 - 1e-9) * lengths[1:]),
        "triangle_violations": share(2 * sides.max(axis=0) > (1 + TIE) * sides.sum(axis=0)),
    }


@kernel
def _box_and_moments(points: Floats) -> tuple[float, float, float, float, float, float, float]:
    width = height = x = y = xx = xy = yy = 0.0
    n = len(points)
    for city in range(n):
        width, height = max(width, points[city, 0]), max(height, points[city, 1])
        x, y = x + points[city, 0], y + points[city, 1]
    x, y = x / n, y / n
    for city in range(n):
        dx, dy = points[city, 0] - x, points[city, 1] - y
        xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
    return width, height, x, y, xx / n, xy / n, yy / n


@kernel
def _count_in_cells(points: Floats, side: int, counts: Floats) -> None:
    for city in range(len(points)):
        column, row = int(points[city, 0] * side), int(points[city, 1] * side)
        counts[min(row, side - 1) * side + min(column, side - 1)] += 1


@kernel
def _sample_triangles(geometry: Geometry, rng: Stream, sides: Floats) -> None:
    n = len(geometry.coordinates)
    for triangle in range(sides.shape[1]):
        a, b, c = below(rng, n), below(rng, n - 1), below(rng, n - 2)
        b += b >= a
        c += c >= min(a, b)
        c += c >= max(a, b)
        for side, (tail, head) in enumerate(((a, b), (b, c), (c, a))):
            sides[side, triangle] = distance(geometry, tail, head)
