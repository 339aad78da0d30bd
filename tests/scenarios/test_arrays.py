import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.files.arrays import table_from_arrays

X = np.array([[1.0, 2], [3, np.nan], [5, 6]])
Y = np.array([[1.0, 10], [np.nan, 4], [5, np.inf]])
FEATURES = pd.DataFrame(X, ["c", "a", "b"], ["n", "m"])
RUNS = pd.DataFrame(Y, ["c", "a", "b"], ["y", "x"])


def test_arrays_keep_their_order():
    table = table_from_arrays(X, Y, cutoff=10, costs=X)
    assert_array_equal(table.scores, [[1, 100], [100, 4], [5, 100]])
    assert_array_equal(table.features, X)
    assert_array_equal(table.feature_costs, [[1, 2], [3, 0], [5, 6]])


def test_data_frames_are_aligned_by_their_index():
    costs = pd.Series({"a": 1, "b": 2, "c": 3})
    table = table_from_arrays(FEATURES[::-1].astype("Float64"), RUNS, cutoff=10, costs=costs)
    assert table.names == ["c", "a", "b"]
    assert (table.menu.solvers, table.menu.features) == (("y", "x"), ("n", "m"))
    assert_array_equal(table.features, X)
    assert_array_equal(table.feature_costs, [[3], [1], [2]])


def test_an_array_goes_with_a_data_frame_by_position():
    for features, runs in (FEATURES, Y), (X, RUNS):
        table = table_from_arrays(features, runs, cutoff=10)
        assert table.names == ["c", "a", "b"]
        assert_array_equal(table.features, X)


def test_a_third_axis_holds_repetitions():
    table = table_from_arrays(None, np.arange(8).reshape(2, 2, 2), objective="maximize")
    assert (table.repetitions, table.vbs) == (2, 4.5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"features": X[:2]}, "features has 2 rows, but performance has 3"),
        ({"features": FEATURES[:2], "performance": RUNS}, "features has no row for 'b'"),
        ({"features": FEATURES.iloc[[0, 1, 2, 2]], "performance": RUNS}, "'b' is listed twice"),
        ({"features": [["a"]] * 3}, "features must be a table of numbers"),
        ({"performance": Y[:, 0]}, "performance needs a row for each instance"),
        ({"performance": -Y}, "solver_0 on 0: -1.0 is no result"),
        ({"costs": np.ones((3, 3))}, "costs needs 1 column or 2"),
        ({"costs": -X}, "is no cost"),
        ({"cutoff": None}, "solver_0 did not finish on 1"),
        ({"cutoff": 0}, "a positive number"),
        ({"objective": "minimize"}, "belong to runtimes"),
        ({"objective": "fast"}, "unknown objective"),
    ],
)
def test_unusable_arrays_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        table_from_arrays(**{"features": X, "performance": Y, "cutoff": 10} | changes)
