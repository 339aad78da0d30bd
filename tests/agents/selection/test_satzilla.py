from dataclasses import replace

import numpy as np
import pytest

from l2o_agents.selection import SATzilla
from l2o_envs.envs.solver_selection import SolverSelection


def words(selector, row):
    return [selector.menu.describe(action) for action in selector.plan(row)]


def test_a_presolver_takes_the_easy_instances_before_features_are_bought(planted, closed_gap):
    table = replace(planted(), feature_costs=np.tile([1.0, 8, 0], (200, 1)))
    table.performance[::2, 3] = 0.01
    selector = SATzilla(trees=20).fit(table)
    assert words(selector, table.features[1])[0].startswith("run d for")
    plain = SATzilla(trees=20, presolving=0).fit(table)
    assert words(plain, table.features[1])[0] == "buy basic"
    assert closed_gap(selector, table) > closed_gap(plain, table)


def test_the_backup_runs_where_features_fail(planted, reloaded):
    table = planted()
    table.features[:20], table.performance[:20, 3] = np.nan, 30
    table.performance[:20, :3] = np.inf
    selector = reloaded(SATzilla(trees=20, presolving=0).fit(table))
    assert words(selector, table.features[0]) == ["buy basic", "buy telling", "run d"]
    assert (selector.predict(table) == "d").tolist() == [True] * 20 + [False] * 180


@pytest.fixture
def costly(planted):
    """The first feature is large where the second group costs most of the cutoff."""
    table = planted()
    table.features[:, 0] = np.arange(200) < 40
    table.feature_costs[:40, 1], table.performance[:40, 3] = 95, 30
    return table


def test_the_backup_runs_before_features_that_would_cost_too_much(costly, reloaded):
    selector = reloaded(SATzilla(trees=20, presolving=0).fit(costly))
    assert words(selector, costly.features[0]) == ["buy basic", "run d"]
    assert words(selector, costly.features[50])[:2] == ["buy basic", "buy telling"]


def test_features_that_are_given_are_used_whatever_they_cost(costly):
    selector = SATzilla(trees=20, presolving=0).fit(costly)
    observation, info = SolverSelection(costly, features="given").reset(options={"instance": "i0"})
    selector.reset(info)
    assert selector(observation) == costly.oracle[0] != selector.backup


def test_votes_weigh_instances_by_what_is_at_stake(planted):
    performance = np.tile([[10.0], [11], [90], [90]], (200, 1, 1))
    performance[::5, 0] = 80
    features = np.tile(np.arange(200)[:, None] % 2.0, 6)
    table = replace(planted(), performance=performance, features=features)
    assert set(SATzilla(trees=20, presolving=0).fit(table).predict(table)) == {"b"}
