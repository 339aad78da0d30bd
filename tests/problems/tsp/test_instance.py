import copy
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from l2o_envs import InputError, TSPInstance, score
from l2o_envs.problems.tsp.instance import LONGEST_EDGE, from_array
from l2o_envs.problems.tsp.metrics import METRICS


def nint(x):
    return int(x + 0.5)


def pseudo_euclidean(d):
    r = math.sqrt((d[0] ** 2 + d[1] ** 2) / 10)
    return nint(r) + (nint(r) < r)


#: TSPLIB's definitions, on the absolute differences of two cities' coordinates.
DEFINITIONS = {
    "EUCLIDEAN": lambda d: math.hypot(*d),
    "EUC_2D": lambda d: nint(math.hypot(*d)),
    "EUC_3D": lambda d: nint(math.hypot(*d)),
    "CEIL_2D": lambda d: math.ceil(math.hypot(*d)),
    "ATT": pseudo_euclidean,
    "MAN_2D": lambda d: nint(sum(d)),
    "MAN_3D": lambda d: nint(sum(d)),
    "MAX_2D": lambda d: max(map(nint, d)),
    "MAX_3D": lambda d: max(map(nint, d)),
    "XRAY1": lambda d: nint(100 * max(min(d[0], abs(d[0] - 360)), d[1], d[2])),
    "XRAY2": lambda d: nint(100 * max(min(d[0], abs(d[0] - 360)) / 1.25, d[1] / 1.5, d[2] / 1.15)),
}
quarters = st.integers(-400, 400).map(lambda k: k / 4)
places = st.lists(st.tuples(quarters, quarters, quarters), min_size=3, max_size=6).map(np.array)


@pytest.mark.parametrize("metric", DEFINITIONS)
@given(places)
def test_distances_follow_the_definition(metric, points):
    points = points[:, : METRICS[metric][1][-1]]
    expected = [[DEFINITIONS[metric](abs(a - b)) for b in points] for a in points]
    assert TSPInstance(points, metric=metric).distances() == pytest.approx(np.array(expected))


@pytest.mark.parametrize("metric", sorted(METRICS.keys() - {"EXPLICIT"}))
@given(places, st.sampled_from([0.0, 0.003, 0.8]))
def test_agents_see_the_unit_square_and_edges_are_bounded(metric, points, shrink):
    instance = TSPInstance(shrink * points[:, : METRICS[metric][1][-1]], metric=metric)
    assert instance.points.shape == (instance.n, 2)
    assert 0 <= instance.points.min() <= instance.points.max() <= 1
    assert instance.distances().max() <= LONGEST_EDGE * instance.scale


def test_great_circle_distances_are_kilometres():
    poles_and_equator = TSPInstance([[90, 0], [0, 0], [0, 90]], metric="GREAT_CIRCLE")
    assert score(poles_and_equator, [0, 1, 2]) == pytest.approx(3 * 10_007.5, rel=1e-4)


@pytest.mark.parametrize("n", [3, 20, 300])
def test_embedding_recovers_planar_distances(n):
    points = np.random.default_rng(n).random((n, 2)) * 100
    found = TSPInstance(matrix=cdist(points, points)).coordinates
    assert cdist(found, found) == pytest.approx(cdist(points, points), abs=1e-6)


def test_a_matrix_instance_is_costed_by_its_matrix():
    matrix = np.array([[9, 1, 50, 2], [1, 9, 3, 70], [50, 3, 9, 4], [2, 70, 4, 9]])
    assert score(from_array(matrix), [0, 1, 2, 3]) == 10
    assert score(from_array(np.zeros((4, 4))), [0, 1, 2, 3]) == 0


def test_a_large_instance_needs_no_matrix():
    points = np.random.default_rng(0).random((200_000, 2)) * 1e6
    tracemalloc.start()
    instance = TSPInstance(points, metric="EUC_2D")
    assert score(instance, np.arange(instance.n)) > instance.scale > instance.points.max()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


def test_an_instance_cannot_change_even_as_a_copy():
    points = np.zeros((3, 2))
    instance = TSPInstance(points)
    points[0] = 1
    assert not instance.coordinates.any()
    with pytest.raises(ValueError, match="read-only"):
        copy.deepcopy(instance).coordinates[0] = 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"coordinates": [[0, 0], [1, math.nan], [2, 2]]}, r"city 1 is at \[1.0, nan\]"),
        ({"coordinates": [[0, 0], [1, 1]]}, "3 to 2,000,000 cities, not 2"),
        ({"coordinates": [[0, 0], [1], [2, 2]]}, "rectangular"),
        ({"coordinates": np.zeros((2, 5))}, r"shape \(n, 2\) or \(n, 3\), not \(2, 5\)"),
        ({"coordinates": np.zeros((3, 2)), "metric": "SPECIAL"}, "unknown metric 'SPECIAL'"),
        ({"matrix": [[0, 1, 2], [1, 0, 3], [2, 4, 0]]}, "ATSP"),
        ({"matrix": -np.ones((3, 3))}, r"distance \[0, 1\] is -1"),
        ({}, "coordinates or a matrix"),
    ],
)
def test_a_bad_instance_is_refused_with_the_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        TSPInstance(**arguments)


@pytest.mark.parametrize(
    ("tour", "cause"),
    [
        ([0, 1, 1, 3], "city 1 is visited twice"),
        ([0, 1, 2], "city 3 is never visited"),
        ([], "city 0 is never visited"),
        ([1, 2, 3, 4], "city 4 is not one of 0 to 3"),
        ([0, 1, 2, -1], "city -1 is not one"),
        ([0.0, 1.5, 2.0, 3.0], "whole numbers"),
        ([[0, 1], [2]], "flat list"),
    ],
)
def test_a_bad_tour_is_refused_with_the_cause(tour, cause):
    with pytest.raises(InputError, match=cause):
        score(TSPInstance(np.zeros((4, 2))), tour)


def test_the_date_line_does_not_tear_the_map():
    east, west = ([[0, 179], [1, degrees], [2, 178]] for degrees in (181, -179))
    views = [TSPInstance(places, metric="GREAT_CIRCLE").points for places in (east, west)]
    assert views[0] == pytest.approx(views[1])
    assert views[0][:, 0] == pytest.approx([1 / 3, 1, 0])


def test_row_numbers_are_no_coordinate():
    assert score([[1, 0, 0], [2, 0, 3], [3, 4, 3], [4, 4, 0]], [0, 1, 2, 3]) == 14
