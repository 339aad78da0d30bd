from dataclasses import replace

import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from l2o_agents.selection import Auto, NearestNeighbors, Regression
from l2o_agents.selection.featured import Scaling
from l2o_envs.core.errors import InputError


def bought(selector):
    return [selector.menu.groups[group].name for group in selector.groups]


def test_scaling_is_scikit_learns_without_the_useless_columns(planted):
    training, test = planted().features, planted(seed=1).features
    scaling = Scaling.of(training, np.arange(5))
    assert scaling.columns.tolist() == [0, 3, 4]
    peer = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    expected = peer.fit(training[:, [0, 3, 4]]).transform(test[:, [0, 3, 4]])
    np.testing.assert_allclose(scaling(test), expected)


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        ("default", ["basic", "telling"]),
        ("all", ["basic", "telling", "dear"]),
        (["telling"], ["basic", "telling"]),
        (["dear"], ["dear"]),
        ([], []),
    ],
)
def test_it_buys_the_groups_asked_for_and_what_they_require(planted, groups, expected):
    assert bought(NearestNeighbors(groups=groups).fit(planted())) == expected


def test_an_unknown_group_is_named(planted):
    with pytest.raises(InputError, match="unknown feature group 'cheap'"):
        NearestNeighbors(groups=["cheap"]).fit(planted())
    with pytest.raises(InputError, match="a list like"):
        NearestNeighbors(groups="cheap")


@pytest.mark.parametrize(
    ("costs", "expected"),
    [([0, 1, 30], ["basic", "telling"]), ([0, 99, 1], ["dear"]), ([0, 99, 99], [])],
)
def test_groups_are_selected_by_what_they_are_worth_after_their_cost(planted, costs, expected):
    table = replace(planted(), feature_costs=np.tile(costs, (200, 1)))
    assert bought(NearestNeighbors(groups="select").fit(table)) == expected


def test_keep_finds_the_telling_features_and_buys_no_others(planted):
    table = planted()
    table.features[:, 5] = np.random.default_rng(1).normal(size=len(table))
    selector = Regression(groups="all", keep=2, estimator="tree").fit(table)
    assert [table.menu.features[i] for i in selector.needed_columns] == ["size", "density"]
    assert bought(selector) == ["basic", "telling"]


def test_without_features_it_is_the_single_best_solver(planted):
    table = replace(planted(), features=np.full((200, 6), np.nan))
    assert Regression().fit(table).plan() == [table.single_best]


def test_auto_takes_the_same_options(planted):
    assert bought(Auto(groups=["telling"]).fit(planted())) == bought(
        NearestNeighbors(groups=["telling"]).fit(planted())
    )
    narrow, peer = (kind(groups="all", keep=1).fit(planted()) for kind in (Auto, Regression))
    assert (narrow.needed_columns.tolist(), bought(narrow)) == (
        peer.needed_columns.tolist(),
        bought(peer),
    )
