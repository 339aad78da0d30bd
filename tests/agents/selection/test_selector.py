import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge

from l2o_agents.selection import NearestNeighbors, Regression, SingleBest
from l2o_envs.core.errors import InputError
from l2o_envs.envs.solver_selection import SolverSelection


@pytest.fixture(scope="module")
def selector(planted):
    return NearestNeighbors().fit(planted())


def test_the_table_of_selectors_loads_nothing_heavy():
    code = "import sys, l2o_agents.selection; assert not {'numpy', 'pydantic'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_every_form_of_features_gives_the_same_prediction(selector, planted):
    table = planted(30, seed=1)
    frame = pd.DataFrame(table.features, columns=table.menu.features)
    needed = frame[["density", "size", "noise"]]
    expected = selector.predict(table).tolist()
    forms = table.features, frame, needed.astype("Float64"), needed.assign(note="x").to_dict("list")
    for form in forms:
        assert selector.predict(form).tolist() == expected
    for row in table.features[0], frame.iloc[0], frame.iloc[0].to_dict():
        assert selector.predict(row).tolist() == expected[:1]
    assert selector.predict(frame[:0]).tolist() == []


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        ({"noise": 1, "size": 1}, "needs the feature 'density'"),
        ({"noise": 1, "size": "big", "density": 1}, "'size' must be numbers"),
        ({"noise": [1, 2], "size": [1], "density": [1, 2]}, "'size' has 1 values for 2 rows"),
        (np.ones((2, 5)), "rows of 6 features"),
    ],
)
def test_unusable_features_are_named(selector, features, cause):
    with pytest.raises(InputError, match=cause):
        selector.predict(features)


def test_it_is_fitted_to_data_frames():
    X = pd.DataFrame({"size": np.arange(40.0)})
    Y = pd.DataFrame({"small": X["size"], "large": 39 - X["size"]})
    fitted = Regression().fit(X, Y, cutoff=30)
    assert fitted.predict({"size": [3, 36]}).tolist() == ["small", "large"]
    fitted.fit(X, Y, objective="maximize")
    assert fitted.predict({"size": [3, 36]}).tolist() == ["large", "small"]
    with pytest.raises(InputError, match="features X and"):
        fitted.fit(X)


def test_settings_behave_as_in_scikit_learn(planted):
    ridge = Ridge(alpha=2)
    selector = Regression(estimator=ridge, groups=["telling"], seed=3).fit(planted())
    assert not hasattr(ridge, "coef_")
    twin = clone(selector).set_params(keep=1, estimator__alpha=5)
    params = twin.get_params()
    assert (params["seed"], params["groups"], params["keep"]) == (3, ("telling",), 1)
    assert (params["estimator__alpha"], ridge.alpha) == (5, 2)
    with pytest.raises(InputError, match="depth: unknown setting"):
        selector.set_params(depth=3)
    assert selector.plan()


def test_an_unfitted_selector_says_so():
    blank = SingleBest()
    for use in blank.weights, blank.plan, lambda: blank.predict([1]), lambda: blank.reset({}):
        with pytest.raises(InputError, match="not fitted"):
            use()


def test_a_scenario_with_other_choices_is_refused(selector, planted):
    table = planted(8)
    menu = table.menu.model_dump()
    renamed = *menu["groups"][:2], {"name": "dear", "features": ["other"]}
    for change, cause in [
        ({"solvers": [*"abce"]}, "solver 'd', which the scenario lacks"),
        ({"solvers": [*"dcba"]}, "another order"),
        ({"groups": renamed}, "feature 'twin'"),
    ]:
        other = replace(table, menu=table.menu.model_validate(menu | change))
        with pytest.raises(InputError, match=cause):
            selector.reset(SolverSelection(other).reset()[1])
    with pytest.raises(InputError, match="for runtime, not for a high quality"):
        selector.reset(SolverSelection(planted(8, objective="maximize")).reset()[1])


def test_a_plan_is_the_episode_and_does_not_disturb_one(selector, planted):
    table = planted(8, seed=1)
    environment = SolverSelection(table)
    observation, info = environment.reset(options={"instance": "i0"})
    selector.reset(info)
    while "solution" not in info:
        plan = selector.plan(table.features[0])
        observation, *_, info = environment.step(selector(observation))
    assert info["solution"] == plan == [table.menu.buy(0), table.menu.buy(1), table.oracle[0]]
