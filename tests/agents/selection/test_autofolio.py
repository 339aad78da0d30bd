import json

import numpy as np
import pytest

from l2o_agents.selection import AutoFolio, NearestNeighbors, autofolio
from l2o_agents.selection.autofolio import CANDIDATES, DEFAULT, selector_target
from l2o_envs.core.errors import InputError
from l2o_envs.envs.solver_selection import SolverSelection
from l2o_envs.scenarios.attempt import Trial


@pytest.fixture(scope="module")
def fitted(planted):
    return AutoFolio(runs=4, folds=2).fit(planted(60))


@pytest.fixture
def weak_default(monkeypatch):
    monkeypatch.setattr(autofolio, "DEFAULT", "single-best")


def test_the_default_configuration_is_the_default_selector_as_it_comes(planted):
    space = selector_target(planted(12), 3, 1).space
    assert space.decode(space.default)["selector"] == DEFAULT
    default = autofolio._recipe(space.decode(space.default)).build(0)
    tuned = default.settings.model_dump(exclude={"groups"})
    assert tuned == type(default)().settings.model_dump(exclude={"groups"})


def test_a_run_costs_the_gap_to_the_oracle_on_a_fold_that_was_held_out(planted):
    table = planted(10)
    values = {"selector": "knn", "k": 1, "group:basic": False, "group:telling": True}
    target, gaps = selector_target(table, 10, 1), []
    for row in range(10):
        others = NearestNeighbors(k=1, groups=["telling"]).fit(table.subset(np.arange(10) != row))
        gaps.append(others.play(Trial(table, row)).objective - table.scores[row].min())
    costs = [target.perform(values, fold, 0, np.inf).value for fold in target.training]
    assert sorted(costs) == pytest.approx(sorted(gaps))


def test_every_candidate_is_in_the_space_with_settings_that_it_takes(planted):
    space = selector_target(planted(12), 3, 1).space
    sampled = space.decode_all(space.sample(np.random.default_rng(0), 200))[0]
    kinds = {type(autofolio._recipe(values).build(0)) for values in sampled}
    assert len(kinds) == len(CANDIDATES) >= 8


@pytest.mark.parametrize("configurator", ["smac", "random-search"])
def test_it_finds_a_better_selector_than_a_weak_default(
    planted, closed_gap, weak_default, configurator
):
    table, shares = planted(80), []
    selector = AutoFolio(configurator=configurator, runs=20, folds=2)
    selector.watch = shares.append
    assert closed_gap(selector.fit(table), planted(80, seed=1)) > 0.5
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_a_result_that_is_no_better_over_all_folds_is_not_taken(planted, monkeypatch):
    monkeypatch.setattr(autofolio, "_play", lambda *_: {"selector": "single-best"})
    assert AutoFolio(folds=2).fit(planted(60)).recipe.selector == DEFAULT


def test_it_plays_as_its_winner_fitted_to_the_whole_table(fitted, planted):
    alone, test = fitted.recipe.build(0).fit(planted(60)), planted(10, seed=1)
    assert [fitted.plan(row) for row in test.features] == [alone.plan(row) for row in test.features]


def test_a_plan_does_not_disturb_an_episode(fitted, planted):
    environment = SolverSelection(planted(20, seed=1))

    def episode(between):
        observation, info = environment.reset(seed=0)
        fitted.reset(info)
        while "solution" not in info:
            between()
            observation, *_, info = environment.step(fitted(observation))
        return info["solution"]

    assert episode(fitted.plan) == episode(lambda: None)


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ({"selector": "os:system"}, "unknown selector"),
        ({"selector": "autofolio"}, "unknown selector"),
        ({"selector": "knn", "settings": {"seed": 1}}, "unknown setting"),
        (["knn"], "object"),
    ],
)
def test_a_stored_recipe_is_checked(fitted, recipe, cause):
    weights = fitted.weights() | {"recipe": np.frombuffer(json.dumps(recipe).encode(), np.uint8)}
    with pytest.raises(InputError, match=cause):
        AutoFolio().load_weights(weights)


def test_an_unknown_configurator_is_refused():
    with pytest.raises(InputError, match="choose from random-search"):
        AutoFolio(configurator="lk")
