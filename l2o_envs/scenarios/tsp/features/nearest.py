"""Features of each city's nearest cities, and of the graphs that they form.

The graphs' degrees and components are those of Pihera and Musliu (2014), for a few fixed k.
"""

import math

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.jit import kernel
from l2o_envs.scenarios.statistics import (
    TIE,
    Features,
    moments,
    ratio,
    share,
    summarize,
    variation,
)
from l2o_envs.scenarios.tsp.features.components import connect, strong_components
from l2o_envs.scenarios.tsp.features.survey import Survey
from l2o_envs.solvers.tsp.neighbors import contains

#: The numbers of nearest cities that a city has arcs to.
GRAPH_DEGREES = (2, 3, 5)


def neighbor_features(survey: Survey) -> Features:
    """How far off the nearest cities are, in which directions, and how often they tie.

    A city's reach is the distance to the last of its listed neighbours. ``nearest_spacing`` is
    the index of Clark and Evans (1954), which is about 1 for uniform cities in a square.
    """
    _, points, _, (cities, lengths, _) = survey.neighborhood
    nearest, reach = lengths[:, 0].copy(), lengths[:, -1].copy()
    spacings, cosines = np.empty((2, survey.n))
    _look_around(points, cities, spacings, cosines)
    cosine, cosine_deviation, _ = moments(cosines)
    survey.charge(35_000, 70)
    return (
        summarize("nearest", nearest)
        | summarize("reach", reach)
        | {
            "nearest_spacing": 2 * moments(spacings)[0] * math.sqrt(survey.n),
            "nearest_over_reach": ratio(moments(nearest)[0], moments(reach)[0]),
            "nearest_cosine": cosine,
            "nearest_cosine_deviation": cosine_deviation,
            "duplicates": share(nearest == 0),
            "nearest_ties": share(nearest >= (1 - TIE) * lengths[:, 1]),
            "neighbor_ties": share(lengths[:, :-1] >= (1 - TIE) * lengths[:, 1:]),
        }
    )


def graph_features(survey: Survey) -> Features:
    """In-degrees and components, where arcs lead from each city to its k nearest."""
    n, cities = survey.n, survey.neighborhood.near.cities
    features: Features = {}
    for degree in GRAPH_DEGREES:
        k = min(degree, n - 1)
        tails, heads = np.arange(n).repeat(k), cities[:, :k].flatten()
        chosen = np.bincount(heads, minlength=n).astype(float)
        weak = np.bincount(connect(n, tails, heads)[0])
        strong = np.bincount(strong_components(cities, k))
        features |= {
            f"knn{degree}_mutual": _count_mutual(cities, k) / (n * k),
            f"knn{degree}_indegree_variation": variation(chosen),
            f"knn{degree}_weak_components": np.count_nonzero(weak) / n,
            f"knn{degree}_weak_largest": weak.max() / n,
            f"knn{degree}_strong_components": np.count_nonzero(strong) / n,
            f"knn{degree}_strong_largest": strong.max() / n,
        }
        survey.charge(18_000, 35 + 20 * k)
    return features


@kernel
def _look_around(points: Floats, cities: Ints, spacings: Floats, cosines: Floats) -> None:
    """In the plane: the way to each city's nearest, and the angle between its two nearest."""
    for city in range(len(points)):
        x, y, a, b = points[city, 0], points[city, 1], cities[city, 0], cities[city, 1]
        ax, ay, bx, by = points[a, 0] - x, points[a, 1] - y, points[b, 0] - x, points[b, 1] - y
        spacings[city] = math.sqrt(ax * ax + ay * ay)
        norm = spacings[city] * math.sqrt(bx * bx + by * by)
        cosines[city] = (ax * bx + ay * by) / norm if norm else 0.0


@kernel
def _count_mutual(cities: Ints, k: int) -> int:
    count = 0
    for city in range(len(cities)):
        for place in range(k):
            count += contains(cities[cities[city, place], :k], city)
    return count
