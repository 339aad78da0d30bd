from dataclasses import replace

import numpy as np
import pytest

import l2o_zoo
from l2o_agents.selection import SELECTORS, Regression, SingleBest
from l2o_envs import InputError
from l2o_leaderboards import cross_validate, evaluate, load_agent, verify
from l2o_leaderboards.benchmark import Benchmark, Case
from l2o_leaderboards.selection.benchmarks import fold_cases, selection_benchmark

#: Settings that make the slow selectors quick. CTAS needs cities, and has a test of its own.
QUICK = {
    "ppo": {"steps": 512, "n_envs": 8, "n_steps": 16, "batch_size": 64},
    "autofolio": {"runs": 4, "folds": 2},
}
NAMES = [entry.name for entry in SELECTORS if entry.name != "ctas"] + ["random"]


def on_fold(table, fold):
    return selection_benchmark("one fold", "", test=lambda limit: fold_cases(table, [fold]))


def test_the_report_equals_a_calculation_by_hand(planted):
    table = planted(40, repetitions=2)

    def by_side(seen):
        return int(seen["features"][0] >= 0) if seen["bought"][0] else table.menu.buy(0)

    def par10(runtimes):
        return np.mean([time if time <= 100 else 1000 for time in runtimes])

    chosen = table.performance[range(40), (table.features[:, 0] >= 0).astype(int)]
    score = np.mean([par10(runs + 0.5) for runs in chosen])
    vbs = np.mean([min(map(par10, runs)) for runs in table.performance])
    report = cross_validate(by_side, table)
    assert (report.score, report.sbs, report.vbs) == pytest.approx((score, 60, vbs))
    assert report.closed_gap == pytest.approx((60 - score) / (60 - vbs))
    assert report.closed_gap_interval[0] < report.closed_gap < report.closed_gap_interval[1]
    assert (report.average_rank, report.improved, report.solved) == (1, 1, 1)
    assert report.finishers["left"] == np.mean(table.features[:, 0] < 0)


def test_the_single_best_solver_closes_nothing_and_the_oracle_all(planted):
    single, oracle = (cross_validate(name, planted()) for name in ("single-best", "oracle"))
    assert (single.closed_gap, single.improved, single.not_worse) == (0, 0, 1)
    assert (oracle.closed_gap, oracle.score) == (1, oracle.vbs)


def test_the_oracle_gains_nothing_from_pure_seed_noise_when_judged_on_other_seeds(planted):
    noise = np.random.default_rng(0).uniform(0, 100, (2000, 3, 3))
    report = cross_validate("single-best", replace(planted(2000, 3), performance=noise))
    assert report.vbs < 40
    assert report.vbs_on_other_seeds == pytest.approx(50, abs=1)


def test_where_one_solver_dominates_there_is_no_gap(planted):
    table = planted(20)
    table = replace(table, performance=table.performance * np.array([1, 1, 0])[:, None])
    assert cross_validate("single-best", table).closed_gap is None


@pytest.mark.parametrize("name", NAMES)
def test_changing_the_test_folds_runtimes_changes_no_decision(planted, name):
    if name == "ppo":
        pytest.importorskip("sb3_contrib")
    table = planted(80)
    swapped, never = table.performance.copy(), table.performance.copy()
    swapped[table.folds == 2] = swapped[table.folds == 2, ::-1]
    never[table.folds == 2] = np.inf
    *others, whole = (
        evaluate(name, on_fold(replace(table, performance=runs), 2), settings=QUICK.get(name))
        for runs in (table.performance, swapped, never)
    )
    # An episode ends when its instance is solved, so it is the start of one that never is.
    for result in others:
        for episode, longest in zip(result.episodes, whole.episodes, strict=True):
            assert episode.solution == longest.solution[: len(episode.solution)]
    assert others[0].score != others[1].score or name == "single-best"


def test_the_result_does_not_depend_on_the_jobs(planted):
    reports = [cross_validate(Regression(), planted(), seed=3, jobs=jobs) for jobs in (1, 2)]
    assert reports[0].scores.tolist() == reports[1].scores.tolist()
    assert reports[0].agent == "regression"


def test_a_stored_model_is_fitted_again_unless_it_knows_exactly_the_training_data(
    planted, tmp_path, monkeypatch
):
    table, fits, learn = planted(), [], SingleBest.learn
    l2o_zoo.fit(SingleBest(), table.training(4), tmp_path / "fair")
    l2o_zoo.fit(SingleBest(), table, tmp_path / "peeked")
    monkeypatch.setattr(SingleBest, "learn", lambda s, t: (fits.append(len(t)), learn(s, t)))
    evaluate(l2o_zoo.load(tmp_path / "fair"), on_fold(table, 4))
    assert fits == []
    evaluate(l2o_zoo.load(tmp_path / "peeked"), on_fold(table, 4))
    assert fits == [90]


def test_the_open_gap_is_pooled_within_a_group_and_averaged_over_groups():
    bounds = [(0, 10, "a"), (0, 90, "a"), (0.9, 0.5, "maximised")]
    cases = [Case("", None, best, baseline=base, group=group) for best, base, group in bounds]
    score = Benchmark("", "", "tsp", {}).score(cases, [20, 0, 0.8])
    assert score == ("open gap", pytest.approx((20 + 25) / 2))


def test_a_submission_is_scored_by_replaying_its_decisions():
    result = evaluate("single-best", "select-tsp", limit=50)
    assert verify(result, rerun=True).status == "reproduced"
    first = result.episodes[0]
    edited = first.model_copy(update={"solution": [(first.solution[0] + 1) % 5]})
    with pytest.raises(InputError, match="the claimed objective is"):
        verify(result.model_copy(update={"episodes": [edited, *result.episodes[1:]]}))


def test_the_validation_split_never_touches_the_test_instances():
    from l2o_leaderboards.catalog import BENCHMARKS

    test, validation = (BENCHMARKS["select-tsp"].cases(split) for split in ("test", "validation"))
    played = [{case.instance.name for case in cases} for cases in (test, validation)]
    assert not played[0] & (played[1] | set(test[0].training().names))
    assert not (played[0] | played[1]) & set(validation[0].training().names)


def test_an_sb3_model_enters_if_it_has_the_scenarios_spaces(planted, tmp_path):
    ppo = pytest.importorskip("sb3_contrib").MaskablePPO
    import gymnasium

    model = ppo("MultiInputPolicy", gymnasium.make("l2o/SolverSelection-v0", scenario=planted()))
    assert evaluate(model, on_fold(planted(8), 4)).instances == 2
    l2o_zoo.save(model, tmp_path)
    for trained in model, l2o_zoo.load(tmp_path):
        with pytest.raises(InputError, match="would play its own training instances"):
            cross_validate(trained, planted())
    with pytest.raises(InputError, match="observations are not those"):
        evaluate(model, "select-tsp", limit=1)


def test_a_selector_cannot_play_a_tour_benchmark():
    with pytest.raises(InputError, match="plays l2o/SolverSelection-v0"):
        evaluate(load_agent("knn", "selection"), "tsp20", limit=1)


def test_feature_costs_change_the_score_but_not_the_rank(planted):
    table = planted(40)
    dear = replace(table, feature_costs=table.feature_costs + 96)
    cheap, costly = (cross_validate("knn", each) for each in (table, dear))
    assert cheap.score < 100 < costly.score
    assert (cheap.average_rank, cheap.improved) == (costly.average_rank, costly.improved)


def test_a_selectors_own_seed_counts_and_is_recorded(planted):
    first, second = (evaluate(Regression(seed=s, trees=1), on_fold(planted(), 1)) for s in (1, 2))
    assert first.score != second.score
    assert first.settings == {"trees": 1, "seed": 1}


def test_large_qualities_that_differ_little_are_told_apart(planted):
    table = planted()
    qualities = 1e9 + (table.performance > 10)
    table = replace(table, performance=qualities, menu=table.menu.with_cutoff(None))
    assert cross_validate("auto", table).closed_gap > 0.8


def test_a_stored_selector_is_cross_validated_only_on_its_own_solvers(planted, tmp_path):
    l2o_zoo.save(SingleBest().fit(planted()), tmp_path)
    assert cross_validate(str(tmp_path), planted(40)).closed_gap <= 0
    with pytest.raises(InputError, match=r"another scenario than knapsack.*agent single-best"):
        cross_validate(str(tmp_path), "knapsack")


def test_progress_is_shown_while_a_fold_is_fitted(planted):
    class Slow(SingleBest):
        def learn(self, table):
            self.watch(0.5)
            super().learn(table)

    table, seen = replace(planted(40), folds=np.repeat([1, 2], [10, 30])), []
    cross_validate(Slow(), table, watch=lambda *counts: seen.append(counts))
    assert seen == [(5, 40), (10, 40), (25, 40), (40, 40)]
