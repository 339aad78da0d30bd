import math

import ConfigSpace as cs
import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given
from hypothesis import strategies as st

from l2o_envs import InputError
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.actions import Request
from l2o_envs.scenarios.tuning.space import Space
from l2o_envs.scenarios.tuning.target import TRAINING_SEEDS, Target

ID = "l2o/Configuration-v0"


def toy(calls=None, **changes):
    """A run takes ``x`` times its instance's size. Mode b with x = 1 is forbidden; c crashes."""
    space = cs.ConfigurationSpace()
    space.add(cs.Integer("x", (1, 200), default=10), cs.Categorical("mode", ["a", "b", "c"]))
    clauses = cs.ForbiddenEqualsClause(space["x"], 1), cs.ForbiddenEqualsClause(space["mode"], "b")
    space.add(cs.ForbiddenAndConjunction(*clauses))

    def perform(values, size, seed, cap):
        if calls is not None:
            calls.append((size, seed))
        if values["mode"] == "c":
            return Outcome(math.inf, 0.5, "it crashed").under(cap)
        value = values["x"] * size
        return Outcome(value, value).under(cap) if cap < math.inf else Outcome(value, 1)

    fields = {"training": [0, 1, 2], "test": [3, 4], "cutoff": 100.0, "budget": 1000.0} | changes
    return Target("toy", Space(space), perform, [1, 2, 3, 4, 5], list("vwxyz"), **fields)


def begun(target=None, **arguments):
    env = gymnasium.make(ID, target=target or toy(), **arguments)
    env.reset(seed=0)
    return env


def idle_to_the_end(env):
    return env.step_many([env.encode({}, cap=0)] * 200)[-1]


@pytest.mark.parametrize(
    ("configuration", "cap", "result"),
    [
        ({"x": 7}, math.inf, (14, False, False, 14)),
        ({"x": 7}, 10, (10, True, False, 10)),
        ({"x": 70}, math.inf, (1000, False, False, 100)),
        ({"mode": "c"}, 10, (1000, False, True, 0.5)),
        ({"mode": "b", "x": 1}, math.inf, (1000, False, True, 1)),
    ],
)
def test_a_run_reports_its_cost_and_is_charged(configuration, cap, result):
    env = begun()
    observation, reward, ended, _, info = env.step(env.encode(configuration, 1, cap=cap))
    assert env.brief.result(observation) == pytest.approx(result)
    assert observation["remaining"] == pytest.approx(1 - result[3] / 1000)
    assert observation["censored"] == (result[3] in (10, 100))
    assert (reward, ended, "failure" in info) == (0, False, result[2])


def test_the_score_is_the_final_incumbents_cost_on_the_test_instances():
    env = begun()
    env.step(env.encode({"x": 30}, incumbent=True))
    env.step(env.encode({"x": 2}))
    env.step(env.encode({"x": 1, "mode": "b"}, incumbent=True))
    observation, *_ = env.step(env.encode({"x": 22}, 1, incumbent=True))
    assert np.sinh(observation["incumbent_cost"]) == pytest.approx(44)
    _, reward, ended, _, info = idle_to_the_end(env)
    assert ended
    assert (info["objective"], info["solution"]) == ((88 + 1000) / 2, [{"mode": "a", "x": 22}])
    assert reward == pytest.approx(-math.asinh(544))


def test_the_agent_cannot_reach_the_test_instances_or_their_seeds():
    calls = []
    env = begun(toy(calls))
    env.action_space.seed(0)
    actions = [np.ones(6), -np.ones(6), *(env.action_space.sample() for _ in range(500))]
    assert env.step_many(actions)[-1][2]
    *tuning, fourth, fifth = calls
    assert {size for size, _ in tuning} == {1, 2, 3}
    assert max(seed for _, seed in tuning) < TRAINING_SEEDS <= min(fourth[1], fifth[1])


def test_validation_never_runs_a_test_instance():
    calls = []
    env = begun(toy(calls), split="validation")
    assert (env.brief.instances, idle_to_the_end(env)[4]["objective"], calls[0][0]) == (2, 30, 3)


def test_slots_count_for_their_best():
    env = begun(slots=2)
    env.step(env.encode({"x": 4}, incumbent=True, slot=1))
    info = idle_to_the_end(env)[4]
    assert ([values["x"] for values in info["solution"]], info["objective"]) == ([10, 4], 18)


def test_a_quality_counts_runs_and_keeps_its_sense():
    env = begun(toy(cutoff=None, budget=2, maximize=True))
    observation, *_ = env.step(env.encode({"x": 200}, cap=1e-9, incumbent=True))
    assert env.brief.result(observation) == pytest.approx((-200, False, False, 1))
    _, reward, ended, _, info = env.step(env.encode({}))
    assert (ended, info["objective"], reward) == (True, 900, math.asinh(900))


@given(st.integers(0, 10**6), st.integers(1, 40))
def test_a_batch_gives_the_steps_of_its_actions_one_by_one(seed, size):
    actions = np.random.default_rng(seed).uniform(-1, 1, (size, 6))
    one, many, steps = begun(budget=150), begun(budget=150), []
    while len(steps) < size and not (steps and steps[-1][2]):
        steps.append(one.step(actions[len(steps)]))
    assert data_equivalence(steps, many.step_many(actions), exact=True)


def test_a_run_is_not_performed_again_if_an_earlier_one_settles_it():
    calls = []
    env = begun(toy(calls))
    caps = [5, 5, 2, 50, 20, 8, math.inf]
    costs = [
        env.brief.result(s[0]).cost for s in env.step_many([env.encode({}, cap=c) for c in caps])
    ]
    assert costs == pytest.approx([5, 5, 2, 10, 10, 8, 10], rel=0.01)
    assert len(calls) == 2


@given(st.integers(0, 2), st.integers(0, TRAINING_SEEDS - 1), st.floats(0.01, 100), st.booleans())
def test_a_request_survives_its_encoding(instance, seed, cap, incumbent):
    brief = begun().brief
    request = Request(brief.space.default, instance, seed, cap, 0 if incumbent else None)
    for kind in np.float64, np.float32:
        (back,) = brief.decode(brief.encode([request]).astype(kind).astype(float))
        assert (back.instance, back.seed, back.slot) == (instance, seed, request.slot)
        assert cap * (1 - 2e-5) <= back.cap <= cap * 1.01


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"configuration": {"y": 1}}, "there is no parameter 'y'"),
        ({"configuration": {"x": 0}}, "x must be a whole number from 1 to 200"),
        ({"configuration": {"mode": "z"}}, "mode must be one of"),
        ({"configuration": {}, "instance": 3}, "the instance 3 is out of range"),
        ({"configuration": {}, "cap": -1}, "the cap -1 is out of range"),
    ],
)
def test_encode_names_what_is_wrong(arguments, cause):
    with pytest.raises(InputError, match=cause):
        begun().encode(**arguments)


@pytest.mark.parametrize(
    ("solution", "cause"),
    [([{"x": 1, "mode": "b"}], "forbidden"), ([1, 2], "list of configurations"), ([], "list of")],
)
def test_score_refuses_what_is_no_configuration(solution, cause):
    with pytest.raises(InputError, match=cause):
        begun().score(None, solution)
