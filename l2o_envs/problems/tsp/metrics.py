"""Distances between cities, with the rounding that TSPLIB prescribes (Reinelt, 1991)."""

import math
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.jit import inline, kernel

EXPLICIT, EUCLIDEAN, EUC, CEIL, ATT, MAN, MAX, GEO, GREAT_CIRCLE, XRAY1, XRAY2 = range(11)

#: Each metric's rule in ``distance``, and the numbers of coordinates that a city may have.
METRICS = {
    "EUCLIDEAN": (EUCLIDEAN, (2, 3)),
    "EXPLICIT": (EXPLICIT, (2, 3)),
    "EUC_2D": (EUC, (2,)),
    "EUC_3D": (EUC, (3,)),
    "CEIL_2D": (CEIL, (2,)),
    "ATT": (ATT, (2,)),
    "MAN_2D": (MAN, (2,)),
    "MAN_3D": (MAN, (3,)),
    "MAX_2D": (MAX, (2,)),
    "MAX_3D": (MAX, (3,)),
    "GEO": (GEO, (2,)),
    "GREAT_CIRCLE": (GREAT_CIRCLE, (2,)),
    "XRAY1": (XRAY1, (3,)),
    "XRAY2": (XRAY2, (3,)),
}


class Geometry(NamedTuple):
    """An instance as kernels see it. ``matrix`` is empty unless the rule is ``EXPLICIT``."""

    rule: int
    coordinates: Floats
    matrix: Floats


@inline
def distance(geometry: Geometry, a: int, b: int) -> float:
    """The cost of the edge between two cities."""
    rule, coordinates, matrix = geometry
    if rule == EXPLICIT:
        return float(matrix[a, b])
    if rule > CEIL or coordinates.shape[1] == 3:
        return _any_distance(rule, coordinates, a, b)
    dx, dy = coordinates[a, 0] - coordinates[b, 0], coordinates[a, 1] - coordinates[b, 1]
    return _rounded(rule, math.sqrt(dx * dx + dy * dy))


@inline
def _rounded(rule: int, length: float) -> float:
    if rule == EUCLIDEAN:
        return length
    return float(np.ceil(length) if rule == CEIL else np.floor(length + 0.5))


@kernel
def _any_distance(rule: int, coordinates: Floats, a: int, b: int) -> float:
    """The less common metrics, kept out of line so that ``distance`` stays small."""
    p, q = coordinates[a], coordinates[b]
    dx, dy = abs(p[0] - q[0]), abs(p[1] - q[1])
    dz = abs(p[2] - q[2]) if len(p) == 3 else 0.0
    if rule == ATT:
        return _rounded(CEIL, math.sqrt((dx * dx + dy * dy) / 10.0))
    if rule == MAN:
        return _rounded(rule, dx + dy + dz)
    if rule == MAX:
        return _rounded(rule, max(dx, dy, dz))
    if rule == GEO:
        return 0.0 if a == b else _geo(p, q)
    if rule == GREAT_CIRCLE:
        return _great_circle(p, q)
    if rule == XRAY1:
        return _rounded(rule, 100.0 * max(min(dx, abs(dx - 360.0)), dy, dz))
    if rule == XRAY2:
        return _rounded(rule, 100.0 * max(min(dx, abs(dx - 360.0)) / 1.25, dy / 1.5, dz / 1.15))
    return _rounded(rule, math.sqrt(dx * dx + dy * dy + dz * dz))


@inline
def geo_radians(angle: float) -> float:
    """Convert DDD.MM. The published optima rest on truncated degrees and this value of pi."""
    degrees = float(int(angle))
    return 3.141592 * (degrees + 5.0 * (angle - degrees) / 3.0) / 180.0


@inline
def _geo(p: Floats, q: Floats) -> float:
    east = math.cos(geo_radians(p[1]) - geo_radians(q[1]))
    north = math.cos(geo_radians(p[0]) - geo_radians(q[0]))
    across = math.cos(geo_radians(p[0]) + geo_radians(q[0]))
    cosine = 0.5 * ((1.0 + east) * north - (1.0 - east) * across)
    return float(int(6378.388 * math.acos(max(-1.0, min(cosine, 1.0))) + 1.0))


@inline
def _great_circle(p: Floats, q: Floats) -> float:
    """Kilometres between two (latitude, longitude) pairs in degrees, by the haversine formula."""
    north, east = math.sin(math.radians(p[0] - q[0]) / 2), math.sin(math.radians(p[1] - q[1]) / 2)
    parallels = math.cos(math.radians(p[0])) * math.cos(math.radians(q[0]))
    return 2.0 * 6371.0088 * math.asin(min(1.0, math.sqrt(north**2 + parallels * east**2)))


@kernel
def tour_length(geometry: Geometry, tour: Ints) -> float:
    """The length of a closed tour, which must be valid."""
    length, previous = 0.0, tour[len(tour) - 1]
    for city in tour:
        length += distance(geometry, previous, city)
        previous = city
    return length


@kernel
def fill_distances(geometry: Geometry, sources: Ints, out: Floats) -> None:
    """Write the distance from each source to every city."""
    for row, source in enumerate(sources):
        for city in range(out.shape[1]):
            out[row, city] = distance(geometry, source, city)
