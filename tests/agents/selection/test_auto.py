from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load, save

from l2o_agents.selection.auto import Auto
from l2o_agents.selection.similarity import Similarity
from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.attempt import Trial, replay
from l2o_envs.scenarios.menu import FeatureGroup, Menu
from l2o_envs.scenarios.table import RunTable


def toy(performance, features, prices=(0, 0), cutoff=100, maximize=False):
    """Half of the instances are in each fold, and each feature is a group of its own."""
    count, solvers = performance.shape[:2]
    groups = tuple(FeatureGroup(name=f"g{g}", features=(f"f{g}",)) for g in range(len(prices)))
    menu = Menu(solvers=tuple("abcdef"[:solvers]), groups=groups, cutoff=cutoff, maximize=maximize)
    costs = np.tile(np.array(prices, float), (count, 1))
    names, folds = list(map(str, range(count))), np.arange(count) % 2 + 1
    runs = performance.reshape(count, solvers, -1)
    return RunTable("toy", menu, names, runs, features, costs, costs < 0, folds)


def two_kinds(prices=(0, 0), easy=0.0):
    """Feature 0 tells which solver finishes, and feature 1 is noise. Some may be easy for both."""
    rng = np.random.default_rng(0)
    features = rng.random((200, 2))
    features[:, 0] = rng.integers(0, 2, 200)
    times = np.where(features[:, :1] == [0, 1], rng.uniform(55, 70, (200, 2)), np.inf)
    times[rng.random(200) < easy] = 0.01
    return toy(times, features, prices)


def fitted(table):
    return Auto(trees=60).fit(table.training(2))


def score(selector, table):
    trials = [
        Trial(table, row, repetition)
        for row in range(1, len(table), 2)
        for repetition in range(table.repetitions)
    ]
    return np.mean([replay(trial, selector.play(trial).actions) for trial in trials])


def test_it_buys_the_telling_feature_and_not_the_dear_one():
    table = two_kinds(prices=(1, 20))
    selector, test = fitted(table), table.training(1)
    assert selector.groups == [0]
    assert score(selector, table) == pytest.approx(test.vbs + 1)
    assert selector.predict(test).tolist() == ["ab"[best] for best in test.oracle]


def test_easy_instances_are_solved_before_features_are_paid_for():
    table = two_kinds(prices=(10, 10), easy=0.5)
    easy = int(table.scores.max(axis=1).argmin())
    assert fitted(table).play(Trial(table, easy)).objective == 0.01


def test_a_schedule_covers_what_no_feature_can_tell():
    rng = np.random.default_rng(0)
    times = np.where(rng.integers(0, 3, (200, 1)) == [0, 1, 2], rng.uniform(1, 5, (200, 3)), np.inf)
    table = toy(times, rng.random((200, 2)))
    assert score(fitted(table), table) < 20 < 500 < table.sbs


def test_it_hedges_between_solvers_whose_repetitions_are_heavy_tailed():
    rng = np.random.default_rng(0)
    table = toy(rng.lognormal(1, 3, (200, 3, 5)), rng.random((200, 2)))
    assert score(fitted(table), table) < table.sbs / 4


def test_it_stays_with_a_solver_that_nothing_beats():
    rng = np.random.default_rng(0)
    times = rng.lognormal(2, 1.5, (300, 1)) * [1.5, 1, 2]
    table = toy(times, rng.random((300, 2)), prices=(1, 1))
    assert score(fitted(table), table) <= 1.01 * table.training(1).sbs


@pytest.mark.parametrize("maximize", [False, True])
def test_it_finds_the_best_quality_in_either_direction(maximize):
    features = two_kinds().features
    table = toy(np.where(features[:, :1] == [0, 1], 30.0, -5), features, (0, 0), None, maximize)
    assert score(fitted(table), table) == (30 if maximize else -5)


@pytest.mark.parametrize(
    ("times", "features"),
    [
        (np.ones((2, 2)), np.ones((2, 2))),
        (np.ones((4, 1)), np.eye(4, 2)),
        (np.zeros((6, 2)), np.full((6, 2), np.nan)),
        (np.full((6, 2), np.inf), np.eye(6, 2)),
        (np.ones((6, 2)), np.empty((6, 0))),
    ],
)
def test_tables_with_nothing_to_learn_are_played(times, features):
    table = toy(times, features, prices=[1] * features.shape[1])
    assert score(fitted(table), table) == table.sbs


def test_slices_follow_a_lowered_cutoff():
    rng = np.random.default_rng(0)
    times = np.where(rng.integers(0, 2, (100, 1)) == [0, 1], rng.uniform(3, 5, (100, 2)), np.inf)
    table = toy(times, rng.random((100, 2)))
    assert score(fitted(table), table.with_cutoff(20)) < 10


def test_a_stored_selector_and_a_refitted_one_decide_the_same():
    table = two_kinds(prices=(10, 10), easy=0.5)
    first, loaded = fitted(table), Auto(trees=60)
    loaded.load_weights(load(save(first.weights())))
    hidden = np.where(table.in_fold(2)[:, None, None], 1.0, table.performance)
    refitted = fitted(replace(table, performance=hidden))
    for row in [*table.features[:10], np.full(2, np.nan)]:
        assert first.plan(row) == loaded.plan(row) == refitted.plan(row)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("results", lambda results: results[:, :1]),
        ("results", lambda results: results[:, :, :0]),
        ("inputs", lambda inputs: inputs[1:]),
        ("levels", lambda levels: levels + 16),
        ("forest.importances", lambda importances: np.tile(importances, 2)),
    ],
)
def test_damaged_weights_are_refused(name, damage):
    weights = fitted(two_kinds(prices=(10, 10), easy=0.5)).weights()
    with pytest.raises(InputError):
        Auto().load_weights(weights | {name: damage(weights[name])})


@pytest.mark.parametrize("without", [-1, 2])
def test_with_no_features_all_other_instances_are_equally_alike(without):
    similarity, _ = Similarity.grown(np.empty((5, 0)), np.arange(5.0), 30, seed=0)
    others = np.arange(5) != without
    weights = similarity.weights(similarity.leaves[0], without)
    np.testing.assert_allclose(weights, others / others.sum())
