import json
import math
import time
from types import SimpleNamespace

import ConfigSpace as cs
import gymnasium
import pytest

from l2o_envs import InputError, function_target
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.history import kept_history
from l2o_envs.scenarios.tuning.space import Space
from l2o_envs.scenarios.tuning.target import Target
from l2o_leaderboards import evaluate, tune, verify


def target(calls, fails=lambda values: False, version=""):
    """``major`` changes the runtime a lot, ``minor`` a little, and ``idle`` not at all."""
    space = cs.ConfigurationSpace()
    space.add([cs.Float(name, (0, 1), default=0.9) for name in ("major", "minor", "idle")])

    def perform(values, size, seed, cap):
        calls.append((tuple(values.values()), size, seed, cap))
        if fails(values):
            return Outcome(math.inf, 0.01, "exit code 3\nthe end of stderr")
        runtime = size * math.exp(3 * values["major"] + 0.3 * values["minor"]) * (1 + seed % 7 / 20)
        return Outcome(runtime, runtime).under(cap)

    sizes = [1 + index / 10 for index in range(12)]
    names, parts = list(map(str, sizes)), (range(8), range(8, 12))
    return Target("t", Space(space), perform, sizes, names, *parts, 100, 4000, version=version)


def lines(folder):
    return (folder / "history.jsonl").read_text().splitlines()


def test_the_report_finds_the_gain_its_cause_and_the_failures(tmp_path):
    report = tune(target([], lambda values: values["idle"] < 0.2), "random-search", out=tmp_path)
    (best,) = report.configurations
    expected = math.exp(3 * (0.9 - best["major"]) + 0.3 * (0.9 - best["minor"]))
    assert report.default_cost / report.tuned_cost == pytest.approx(expected)
    assert report.gain_interval == pytest.approx((expected, expected))
    assert expected > 5
    assert (report.changes[0].parameter, report.changes[0].share > 0.7) == ("major", True)
    assert sum(report.spending.values()) == pytest.approx(1)
    assert list(report.failures) == ["exit code 3\nthe end of stderr"]
    assert json.loads((tmp_path / "result.json").read_text())["configurations"] == [best]
    assert (tmp_path / "tuning.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("agent", ["smac", "irace"])
def test_resuming_from_any_cut_repeats_no_run_and_changes_nothing(tmp_path, agent):
    whole, calls = tune(target([]), agent, out=tmp_path / "a"), []
    history = (tmp_path / "a" / "history.jsonl").read_bytes()
    (tmp_path / "history.jsonl").write_bytes(history[: len(history) // 2])
    kept = history[: len(history) // 2].count(b"\n")
    resumed = tune(target(calls), agent, out=tmp_path)
    assert (resumed.configurations, resumed.tuned_cost) == (whole.configurations, whole.tuned_cost)
    assert lines(tmp_path) == lines(tmp_path / "a")
    assert (resumed.resumed_runs, len(calls)) == (kept - 1, len(lines(tmp_path)) - kept)


def test_a_history_of_another_target_is_left_alone(tmp_path):
    tune(target([]), "random-search", budget=100, out=tmp_path)
    before = lines(tmp_path)
    with pytest.raises(InputError, match="choose another folder"):
        tune(target([], version="changed"), out=tmp_path)
    assert lines(tmp_path) == before


def test_an_attempt_without_runs_does_not_block_its_folder(tmp_path):
    with kept_history(tmp_path, target([], version="with a typing error")):
        pass
    for _ in range(2):
        result = tune(target([]), "random-search", budget=100, out=tmp_path)
    assert result.resumed_runs == len(lines(tmp_path)) - 1 > 0


def test_two_processes_cannot_share_a_folder(tmp_path):
    with pytest.raises(InputError, match="another process is tuning there"):
        tune(target([]), out=tmp_path, watch=lambda log: tune(target([]), out=tmp_path))


def test_a_failing_default_stops_at_once_and_is_not_remembered(tmp_path):
    calls = []
    with pytest.raises(InputError, match=r"default configuration fails on 1\.0: exit code 3"):
        tune(target(calls, lambda values: True), out=tmp_path)
    assert len(calls) == 1
    assert tune(target([]), budget=100, out=tmp_path).failures == {}


def test_ctrl_c_reports_the_incumbent_so_far():
    def impatient(log):
        if len(log.promotions) > 1:
            raise KeyboardInterrupt

    report = tune(target([]), "random-search", watch=impatient)
    assert report.interrupted
    assert report.spent < report.budget / 2
    assert report.tuned_cost < report.default_cost


def test_a_submission_is_scored_by_running_its_configuration():
    result = evaluate("random-search", "configure-surrogate", limit=2)
    assert (result.metric, verify(result, rerun=True).status) == ("ratio", "reproduced")
    first, second = result.episodes
    other = first.model_copy(update={"solution": [{"depth": 1, "move_size": 2}]})
    with pytest.raises(InputError, match="the claimed objective is"):
        verify(result.model_copy(update={"episodes": [other, second]}))


def test_an_outage_stops_tuning_and_its_runs_are_made_again(tmp_path):
    calls, whole = [], tune(target([]), "irace")
    with pytest.raises(InputError, match="has begun to fail"):
        tune(target(calls, lambda values: len(calls) > 40), "irace", out=tmp_path)
    assert len(calls) < 100
    resumed = tune(target([]), "irace", out=tmp_path)
    assert (resumed.resumed_runs, resumed.failures) == (40, {})
    assert resumed.configurations == whole.configurations


def test_a_failure_on_a_test_instance_is_explained():
    def solver(x, instance):
        return x / instance

    made = function_target(
        solver, {"x": (0.0, 1.0)}, instances=[1], test_instances=[0], objective="minimize"
    )
    (failure,) = tune(made, budget=20).failures
    assert failure.startswith("In the test")
    assert "ZeroDivisionError" in failure


def test_instances_with_one_name_are_told_apart_on_resuming(tmp_path):
    instances = [SimpleNamespace(name="same", centre=place / 10) for place in range(6)]

    def solver(x, instance):
        return abs(x - instance.centre)

    made = function_target(solver, {"x": (0.0, 1.0)}, instances=instances, objective="minimize")
    first, second = (tune(made, budget=40, out=tmp_path) for _ in range(2))
    assert (first.configurations, first.tuned_cost) == (second.configurations, second.tuned_cost)
    assert second.resumed_runs == len(lines(tmp_path)) - 1
    assert len((tmp_path / "results.jsonl").read_text().splitlines()) == 2


@pytest.mark.parametrize("budget", [21, 30, 50])
def test_random_search_uses_the_runs_of_a_small_budget(budget):
    made = function_target(
        lambda x, seed: x, {"x": {"range": [0.0, 1.0], "default": 1.0}}, objective="minimize"
    )
    assert tune(made, "random-search", budget=budget).tuned_cost < 1


def test_a_hang_on_a_work_clock_is_a_failure_whatever_the_cap():
    made = function_target(
        lambda x: time.sleep(60),
        {"x": (0, 1)},
        objective="runtime",
        work="steps",
        cutoff=1000,
        time_limit=0.05,
    )
    env = gymnasium.make("l2o/Configuration-v0", target=made)
    env.reset(seed=0)
    result = env.brief.result(env.step(env.encode({}, cap=5))[0])
    assert (result.cost, result.capped, result.failed) == (pytest.approx(10_000), False, True)
