import copy
import pickle
import subprocess
import sys
from dataclasses import replace
from pkgutil import resolve_name

import numpy as np
import pytest
import safetensors.numpy
from sklearn.base import clone

from l2o_agents.selection import SELECTORS
from l2o_envs.core.errors import InputError
from l2o_envs.envs.solver_selection import SolverSelection
from l2o_envs.scenarios.attempt import Trial, replay

CLASSES = {entry.name: entry.path for entry in SELECTORS if entry.name not in ("ctas", "ppo")}
QUICK = {"autofolio": {"runs": 4, "folds": 2}}
CASES = [(name, QUICK.get(name, {})) for name in CLASSES] + [
    (name, {"estimator": estimator})
    for name in ("regression", "classification", "pairwise-regression")
    for estimator in ("tree", "svm", "mlp")
]


@pytest.fixture(
    scope="module", params=CASES, ids=lambda case: "-".join([case[0], *map(str, case[1].values())])
)
def blank(request):
    name, settings = request.param
    return resolve_name(CLASSES[name])(**settings)


@pytest.fixture(scope="module")
def fitted(blank, planted):
    return clone(blank).fit(planted())


def episode(selector, environment, seed):
    observation, info = environment.reset(seed=seed)
    selector.reset(info)
    while True:
        observation, _, done, _, info = environment.step(selector(observation))
        if done:
            assert not info["illegal_action"]
            return info["solution"]


def plans(selector, table):
    return [selector.plan(row) for row in table.features]


@pytest.mark.parametrize(
    ("objective", "repetitions"), [("runtime", 1), ("runtime", 3), ("maximize", 2), ("minimize", 1)]
)
def test_it_finds_a_planted_rule(blank, planted, closed_gap, objective, repetitions):
    training, test = (planted(200, seed, objective, repetitions) for seed in (0, 1))
    selector = clone(blank).fit(training)
    if type(blank).__name__ == "SingleBest":
        assert closed_gap(selector, test) == pytest.approx(0)
    else:
        assert closed_gap(selector, test) > 0.7
        assert np.mean(selector.predict(test) == np.array([*"abcd"])[test.oracle]) > 0.85


def test_storing_copying_and_pickling_keep_its_plans(fitted, planted, reloaded):
    test = planted(20, seed=1)
    episode(fitted, SolverSelection(test), 0)
    for twin in reloaded(fitted), copy.deepcopy(fitted), pickle.loads(pickle.dumps(fitted)):
        assert plans(twin, test) == plans(fitted, test)
        assert np.array_equal(twin.losses(twin.inputs(test)), fitted.losses(fitted.inputs(test)))


def test_a_seed_gives_the_same_weights_whatever_was_fitted_before(blank, fitted, planted):
    again = clone(blank).fit(planted(40, 5, "maximize")).fit(planted())
    assert safetensors.numpy.save(again.weights()) == safetensors.numpy.save(fitted.weights())


@pytest.mark.parametrize("options", [{"features": "given"}, {"cutoff": 20}, {"cutoff": 0.3}])
def test_it_plays_legally_in_other_variants_of_the_environment(fitted, planted, options):
    environment = SolverSelection(planted(20, seed=1), **options)
    for seed in range(8):
        episode(fitted, environment, seed)


def degenerate_tables(table):
    menu, none = table.menu, np.zeros((len(table), 0))
    lone = menu.model_validate(menu.model_dump() | {"solvers": ["a"]})
    bare = menu.model_validate(menu.model_dump() | {"groups": []})
    yield replace(table, menu=bare, features=none, feature_costs=none, presolved=none > 0)
    yield replace(table, menu=lone, performance=table.performance[:, :1])
    for value in 0.0, np.inf:
        yield replace(table, performance=np.full_like(table.performance, value))
    for value in 1.0, np.nan:
        yield replace(table, features=np.full_like(table.features, value))
    yield replace(table, features=np.where(table.features > 0, np.inf, -1e300))
    yield replace(table, feature_costs=table.feature_costs * 1e4)
    yield replace(table, presolved=~table.presolved)
    yield from (table.subset(range(count)) for count in (2, 3, 4))


def test_it_plays_legally_after_degenerate_tables(blank, planted, reloaded):
    for table in degenerate_tables(planted(24)):
        selector, trial = reloaded(clone(blank).fit(table.training())), Trial(table, len(table) - 1)
        attempt = selector.play(trial)
        assert replay(trial, attempt.actions) == attempt.objective
        assert len(selector.predict(table)) == len(table)


def test_the_test_folds_runtimes_change_no_prediction(blank, planted):
    table = planted(60)
    held_out = table.in_fold(None)
    turned = np.where(held_out[:, None, None], table.performance[:, ::-1], table.performance)
    first, second = (
        clone(blank).fit(SolverSelection(each).training_data).predict(each.subset(held_out))
        for each in (table, replace(table, performance=turned))
    )
    assert np.array_equal(first, second)


def damaged(array):
    yield None
    yield array[None]
    yield array[:-1]
    yield array[..., :-1]
    yield np.full_like(array, np.nan if array.dtype.kind == "f" else 99)


def test_damaged_weights_are_refused_or_still_play(blank, fitted):
    weights, refused = fitted.weights(), 0
    for name, array in weights.items():
        for other in damaged(array):
            changed = {
                key: value for key, value in (weights | {name: other}).items() if value is not None
            }
            selector = clone(blank)
            try:
                selector.load_weights(changed)
            except InputError:
                refused += 1
                with pytest.raises(InputError, match="not fitted"):
                    selector.plan()
            else:
                assert other is not None, name
                assert other.ndim == array.ndim, name
                assert selector.plan(np.ones(6))
    assert refused >= 2 * len(weights)


STORED_RUN = """
import json, pathlib, pkgutil, sys, safetensors.numpy
for file in sorted(pathlib.Path(sys.argv[1]).glob("*.json")):
    path, settings = json.loads(file.read_text())
    selector = pkgutil.resolve_name(path)(**settings)
    selector.load_weights(safetensors.numpy.load_file(file.with_suffix(".safetensors")))
    print(*selector.predict([0, 1, 0, 1.5, 1.5, 1.5]))
assert not {"sklearn", "torch"} & set(sys.modules)
"""


def test_stored_selectors_predict_without_scikit_learn(planted, tmp_path):
    expected = []
    for number, (name, settings) in enumerate(CASES):
        selector = resolve_name(CLASSES[name])(**settings).fit(planted(100))
        expected += selector.predict([0, 1, 0, 1.5, 1.5, 1.5]).tolist()
        card = f'["{CLASSES[name]}", {selector.settings.model_dump_json()}]'
        (tmp_path / f"{number:02}.json").write_text(card)
        safetensors.numpy.save_file(selector.weights(), tmp_path / f"{number:02}.safetensors")
    printed = subprocess.check_output([sys.executable, "-c", STORED_RUN, tmp_path], text=True)
    assert printed.split() == expected
