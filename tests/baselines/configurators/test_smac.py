import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm, rankdata, spearmanr, wilcoxon
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.configurators.random_search import RandomSearch
from l2o_baselines.configurators.smac import Smac
from l2o_baselines.configurators.smac.history import History, read_history
from l2o_baselines.configurators.smac.intensification import Intensifier
from l2o_baselines.configurators.smac.model import (
    expected_improvement,
    fit_model,
    normal_scores,
    principal_components,
)
from l2o_baselines.configurators.smac.trend import fit_trend
from l2o_envs.envs.configuration import Configuration
from l2o_envs.scenarios.tuning.actions import Result


def answer(search, runtime):
    """Drive a search by a function of point and instance. Return its value and its requests."""
    asked, results = [], None
    try:
        while True:
            asked += (requests := search.send(results))
            times = [(runtime(r.point, r.instance), r.cap) for r in requests]
            results = [Result(min(t, cap), t > cap, False, min(t, cap)) for t, cap in times]
    except StopIteration as end:
        return end.value, asked


@pytest.fixture
def ledger(make_target):
    return Ledger(Configuration(make_target("reals")).brief, np.random.default_rng(0))


@pytest.mark.parametrize("quality", [False, True])
def test_smac_beats_random_search(quality, make_target, play):
    target = make_target(quality=quality, runs=80)
    ours, theirs = (
        [play(configurator, target, seed).objective for seed in range(7)]
        for configurator in (Smac(), RandomSearch())
    )
    assert wilcoxon(ours, theirs, alternative="less").pvalue < 0.05


@pytest.mark.parametrize(
    "options",
    [
        {"space": "single"},
        {"space": "wide"},
        {"instances": 1},
        {"instances": 1, "seeded": False},
        {"quality": True, "fragile": 0.3},
        {"fragile": 0.3},
    ],
    ids=str,
)
def test_smac_improves_on_the_default(options, make_target, play):
    target = make_target(**{"runs": 150} | options)
    assert play(Smac(), target).objective < target.score({})


def test_ten_runs_are_enough_to_try_other_configurations(make_target, play):
    entries = play(Smac(), make_target(quality=True, runs=10)).log.entries
    assert len({repr(entry.values) for entry in entries}) >= 5


def test_nothing_forbidden_is_asked_for_and_workers_are_kept_busy(make_target, play):
    played = play(Smac(width=6), make_target(runs=60))
    assert not any(entry.failed for entry in played.log.entries)
    assert np.median(played.batches) >= 5


@pytest.mark.parametrize("quality", [False, True])
def test_a_tiny_space_is_used_up_and_its_best_is_found(quality, make_target, play):
    played = play(Smac(), make_target("tiny", quality, instances=3, seeded=False, noise=0))
    assert played.values == {"c0": "b", "c1": "b"}
    finished = Counter((repr(e.values), e.instance) for e in played.log.entries if not e.capped)
    assert max(finished.values()) == 1


def test_features_may_be_many_constant_or_missing(make_target, play):
    features = np.random.default_rng(0).random((12, 30))
    features[:, 0], features[:, 1], features[3, 2] = 1, np.nan, np.inf
    target = replace(make_target(runs=50), load_features=features.copy)
    assert play(Smac(), target).objective < target.score({})


def test_the_components_are_those_of_scikit_learn():
    features = np.random.default_rng(0).random((20, 9)) * np.arange(1, 10)
    ours = principal_components(features)
    theirs = PCA(ours.shape[1]).fit_transform(scale(features))
    assert np.abs(scale(ours)) == pytest.approx(np.abs(scale(theirs)), abs=1e-4)


def test_normal_scores_follow_the_ranks():
    values = np.array([-3, 1e30, 2, 1e30, 0])
    assert normal_scores(values) == pytest.approx(norm.ppf((rankdata(values) - 0.5) / 5))


def test_the_expected_improvement_is_the_integral():
    expected = norm(-0.5, 1.5).expect(lb=0)
    assert expected_improvement(np.array([[-2.0, 1.0], [3, 3]])) == pytest.approx([expected, 3])


def test_the_history_tells_hardness_from_noise(ledger):
    rng = np.random.default_rng(1)
    search = ledger.costs(ledger.space.sample(rng, 30), range(12))
    answer(search, lambda x, instance: math.exp(3 * x[0] + instance / 4 + rng.normal(0, 0.4)))
    history = read_history(ledger)
    assert np.polyfit(range(12), history.hardness, 1)[0] == pytest.approx(1 / 4, abs=0.02)
    assert history.noise == pytest.approx(0.4, abs=0.05)


def test_the_trend_finds_a_slope_that_caps_hide():
    rng = np.random.default_rng(0)
    design, caps = rng.random((400, 2)), rng.uniform(0, 2, 400)
    truth = 2 * design[:, 0] + rng.normal(0, 0.4, 400)
    history = History(
        design, np.arange(400), None, np.minimum(truth, caps), truth > caps, None, 0.3
    )
    trend = fit_trend(history, design, np.full(2, 0.5), rng, 4)
    low, high = trend.predict_each(np.array([[0.1, 0.5], [0.9, 0.5]])).mean(axis=1)
    assert high - low == pytest.approx(1.6, abs=0.2)


def test_the_model_ranks_configurations_by_an_interaction(ledger):
    def effect(x):
        return 2.0 * ((x[0] > 0.5) != (x[1] > 0.5))

    rng = np.random.default_rng(1)
    search = ledger.costs(ledger.space.sample(rng, 200), range(3))
    answer(search, lambda x, instance: math.exp(effect(x) + instance))
    model = fit_model(ledger, read_history(ledger), np.empty((12, 0)), 32)
    points = ledger.space.sample(rng, 100)
    assert (
        spearmanr(model.predict_each(points).mean(axis=1), list(map(effect, points))).statistic
        > 0.7
    )


@pytest.mark.parametrize(("factor", "runs"), [(0.5, 8), (1.02, 8), (20, 1)])
def test_a_challenger_is_capped_if_slow_and_promoted_after_every_task_if_fast(factor, runs, ledger):
    default, challenger = ledger.incumbent, ledger.space.sample(ledger.rng, 1)[0]

    def runtime(x, instance):
        return (1 + instance) * (1 if np.array_equal(x, default) else factor)

    def race():
        while (yield from intensifier.advance(challenger)):
            yield from intensifier.challenge(challenger)

    answer(ledger.costs([default], range(8)), runtime)
    intensifier = Intensifier(ledger, read_history(ledger), 8, tolerance=0.5)
    before = ledger.spent
    _, asked = answer(race(), runtime)
    assert [request.slot for request in asked] == [None] * runs + [0] * (factor < 1)
    assert ledger.spent - before < 1.1 * before
