import numpy as np
import pytest
from numpy.testing import assert_array_equal

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.files.csv_features import read_features
from l2o_envs.scenarios.files.csv_runs import read_runs
from l2o_envs.scenarios.menu import FeatureGroup, Menu

MENU = Menu(
    solvers=("x", "y"), groups=(FeatureGroup(name="all", features=("n", "mst", "hull")),), cutoff=9
)


@pytest.fixture
def paying(tmp_path):
    def read(costs, cutoff=1000):
        features = "instance,mst_mean,n,mst_max,mstx\na,1,2,3,4\nb,5,6,7,TRUE\n"
        texts = {"runs": "instance,x,y\na,1,2\nb,4,3\n", "features": features, "costs": costs}
        for name, text in texts.items():
            (tmp_path / name).write_text(text)
        return read_runs(*(tmp_path / name for name in texts), cutoff=cutoff)

    return read


@pytest.fixture
def new(tmp_path):
    def read(text):
        (tmp_path / "new.csv").write_text(text)
        return read_features(tmp_path / "new.csv", MENU)

    return read


@pytest.mark.parametrize("title", ["cost", "Feature time (s)", "extraction"])
def test_one_cost_column_pays_for_all_features(paying, title):
    table = paying(f"instance,{title}\nb,NA\na,50\n")
    assert [len(group.features) for group in table.menu.groups] == [4]
    assert_array_equal(table.feature_costs, [[50], [0]])


def test_a_cost_column_pays_for_the_features_that_begin_with_its_title(paying):
    table = paying("instance,n_cost,MST\na,1,2\nb,3,4\n")
    groups = {group.name: group.features for group in table.menu.groups}
    assert groups == {"MST": ("mst_mean", "mst_max"), "n_cost": ("n",), "(free)": ("mstx",)}
    assert_array_equal(table.features, [[1, 3, 2, 4], [5, 7, 6, 1]])
    assert_array_equal(table.feature_costs, [[2, 1, 0], [4, 3, 0]])


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ("instance,n,hull\na,1,2\nb,3,4\n", "'hull' covers no feature"),
        ("instance,n\na,1\nb,-3\n", "line 3, column 'n': '-3' is no cost"),
        ("instance,n\na,1\nb,timeout\n", "line 3, column 'n': 'timeout' is not a number"),
        ("instance,n\na,1\n", "no row for 'b'"),
        ("instance,n\na,1\nb,1\na,2\n", "line 4.*'a' is on line 2 already"),
    ],
)
def test_a_fault_in_the_costs_is_named(paying, costs, message):
    with pytest.raises(InputError, match=f"costs.*{message}"):
        paying(costs)


def test_new_features_are_matched_by_name_and_keep_their_rows(new):
    names, values, absent = new("MST;note;instance;n\n0,5;hard;z;7\ninf;easy;a;8\n")
    assert (names, absent) == (["z", "a"], ("hull",))
    assert_array_equal(values, [[7, 0.5, np.nan], [8, np.nan, np.nan]])


def test_new_instances_need_no_names(new):
    names, values, absent = new("hull,mst,n\n1,2,3\n")
    assert (names, values.tolist(), absent) == (["1"], [[3, 2, 1]], ())


def test_a_file_with_none_of_the_features_reports_them_all(new):
    assert new("instance,other\na,1\n").absent == MENU.features
