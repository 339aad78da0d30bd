from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from hypothesis import given
from hypothesis import strategies as st

from l2o_envs import InputError, load_scenario
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.scenarios.menu import FeatureGroup, Menu
from l2o_envs.scenarios.table import RunTable

ID = "l2o/SolverSelection-v0"
GROUPS = (
    FeatureGroup(name="base", features=("a", "b")),
    FeatureGroup(name="probe", features=("c",), requires=("base",), default=False),
)
MENU = Menu(solvers=("x", "y"), groups=GROUPS, cutoff=96, unit="seconds")
X, Y, BASE, PROBE = range(4)


def tiny(runtimes, costs=(2, 10), presolved=(False, False), menu=MENU):
    """The instance ``it`` for testing, and ``other`` for training."""
    return RunTable(
        "tiny",
        menu,
        ["other", "it"],
        np.array([[1, 3], runtimes], float)[..., None],
        np.array([[0, 0, 0], [1, np.nan, -1000]]),
        np.array([costs, costs], float),
        np.array([presolved, presolved]),
        np.array([1, 2]),
    )


def attempt(solver, seconds):
    return MENU.try_for(solver, MENU.slices.index(seconds))


def play(table, actions, **arguments):
    env = gymnasium.make(ID, scenario=table, split="test", **arguments)
    env.reset(seed=0)
    return [env.step(action) for action in actions]


@pytest.mark.parametrize(
    ("table", "actions", "cost"),
    [
        (tiny([30, 5]), [X], 30),
        (tiny([96, 5]), [X], 96),
        (tiny([96.5, 5]), [X], 960),
        (tiny([30, 5]), [BASE, Y], 2 + 5),
        (tiny([30, 5]), [PROBE, Y], 2 + 10 + 5),
        (tiny([30, 5]), [BASE, PROBE, Y], 2 + 10 + 5),
        (tiny([95, 5]), [BASE, X], 960),
        (tiny([30, 5]), [attempt(Y, 6)], 5),
        (tiny([30, 5]), [attempt(Y, 3), attempt(X, 24), Y], 3 + 24 + 5),
        (tiny([np.inf, 5]), [attempt(X, 48), Y], 48 + 5),
        (tiny([30, 5], presolved=(True, False)), [PROBE], 2),
        (tiny([30, 5], costs=(200, 0), presolved=(True, False)), [BASE], 960),
    ],
)
def test_an_episode_costs_what_the_rules_say(table, actions, cost):
    steps = play(table, actions)
    assert [step[2] for step in steps] == [False] * (len(actions) - 1) + [True]
    assert steps[-1][4] == {"illegal_action": False, "objective": cost, "solution": actions}
    assert sum(step[1] for step in steps) == pytest.approx(-cost / 96)


def test_features_show_once_they_are_bought():
    first, second = (step[0] for step in play(tiny([30, 5]), [BASE, PROBE]))
    assert (first["known"].tolist(), second["known"].tolist()) == ([1, 0, 0], [1, 0, 1])
    assert np.sinh(second["features"]) == pytest.approx([1, 0, -1000], rel=1e-5)
    assert (first["features"][2], second["remaining"][0]) == (0, 84 / 96)


def test_given_features_are_paid_for_and_may_settle_the_episode():
    assert play(tiny([30, 5]), [Y], features="given")[0][4]["objective"] == 7
    settled = play(tiny([30, 5], presolved=(True, False)), [Y], features="given")[0][4]
    assert (settled["objective"], settled["solution"]) == (2, [BASE])


def test_the_mask_rules_out_what_cannot_help():
    mask = play(tiny([90, 90]), [BASE, attempt(X, 48)])[-1][0]["action_mask"]
    legal = {MENU.describe(action) for action in np.flatnonzero(mask)}
    tries = {f"run y for {length:.4g} seconds" for length in MENU.slices if length <= 46}
    assert legal == {"run x", "run y", "buy probe"} | tries


def test_an_illegal_action_is_worse_than_a_timeout_and_less_so_later():
    episodes = [BASE, BASE], [BASE, PROBE, BASE], [X]
    returns = [sum(step[1] for step in play(tiny([99, 99]), actions)) for actions in episodes]
    assert returns[0] < returns[1] < returns[2]
    assert play(tiny([99, 99]), episodes[0])[-1][4] == {"illegal_action": True}


@given(st.lists(st.floats(0, 200), min_size=4, max_size=4), st.integers(0, 1000))
def test_observations_do_not_depend_on_runtimes(runtimes, seed):
    envs = [
        gymnasium.make(ID, scenario=tiny(r), split="test") for r in (runtimes[:2], runtimes[2:])
    ]
    seen = [env.reset(seed=0) for env in envs]
    rng = np.random.default_rng(seed)
    while not any(step[2] for step in seen if len(step) > 2):
        assert data_equivalence(*seen, exact=True)
        action = rng.choice(np.flatnonzero(seen[0][0]["action_mask"]))
        seen = [env.step(action) for env in envs]


@pytest.mark.parametrize("maximize", [False, True])
def test_quality_has_no_penalty_slices_or_feature_costs(maximize):
    table = tiny([-4, 500], menu=Menu(**MENU.model_dump() | {"cutoff": None, "maximize": maximize}))
    env = gymnasium.make(ID, scenario=table, render_mode="rgb_array")
    check_env(env)
    assert env.action_space.n == 4
    steps = play(table, [PROBE, Y])
    assert steps[-1][4]["objective"] == 500
    assert sum(step[1] for step in steps) == (250 if maximize else -250)
    illegal = sum(step[1] for step in play(table, [BASE, BASE]))
    assert illegal < min(play(table, [solver])[0][1] for solver in (X, Y))


def test_a_table_without_features_can_be_played():
    menu, nothing = Menu(solvers=("x", "y"), groups=(), cutoff=96), np.zeros((2, 0))
    parts = dict.fromkeys(["features", "feature_costs", "presolved"], nothing)
    table = replace(tiny([30, 5]), menu=menu, **parts)
    observation, *_, info = play(table, [Y])[0]
    assert observation in gymnasium.make(ID, scenario=table).observation_space
    assert info["objective"] == 5
    (env := gymnasium.make(ID, scenario=table, render_mode="rgb_array")).reset()
    assert env.render().std() > 0


@pytest.mark.parametrize(
    ("actions", "colours"), [([], []), ([BASE], ["2563eb"]), ([X], ["ea580c"]), ([Y], ["16a34a"])]
)
def test_the_picture_shows_purchases_failures_and_the_finisher(actions, colours):
    env = gymnasium.make(ID, scenario=tiny([np.inf, 5]), split="test", render_mode="rgb_array")
    env.reset(seed=0)
    for action in actions:
        env.step(action)
    picture, palette = env.render(), ("2563eb", "ea580c", "16a34a")
    shares = {x: (picture == [*bytes.fromhex(x)]).all(2).mean() for x in palette}
    assert [colour for colour, share in shares.items() if share > 0.01] == colours


def test_training_and_test_instances_are_kept_apart(planted):
    table, seen = planted(12), {}
    for split in "train", "test":
        env = gymnasium.make(ID, scenario=table, split=split, fold=2)
        seen[split] = {env.reset(seed=seed)[1]["instance"] for seed in range(100)}
        assert set(env.training_data.names) == seen["train"]
    assert seen["test"] == {"case1", "case5", "case9"} == set(table.names) - seen["train"]
    with pytest.raises(InputError, match="case0 is not in the test split"):
        env.reset(options={"instance": "case0"})
    with pytest.raises(InputError, match="case1 is not in the train split"):
        gymnasium.make(ID, scenario=table, fold=2).score("case1", [0])


def test_the_repetition_is_drawn_or_given(planted):
    table = planted(4, repetitions=3)
    env, costs = gymnasium.make(ID, scenario=table, split="test"), set()
    for seed in range(30):
        env.reset(seed=seed)
        costs.add(env.step(int(table.oracle[3]))[4]["objective"])
    assert costs == set(table.performance[3, table.oracle[3]])
    env.reset(options={"instance": "case3", "repetition": 2})
    assert (
        env.step(int(table.oracle[3]))[4]["objective"] == table.performance[3, table.oracle[3], 2]
    )


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([], "end before the episode"),
        ([X, Y], "action 2 comes after"),
        ([BASE, BASE, X], "action 2, buy base, is not legal"),
        ([-1], "not one of 0 to 35"),
        ([0.5], "not one of 0 to 35"),
    ],
)
def test_score_refuses_what_is_no_episode(actions, cause):
    with pytest.raises(InputError, match=cause):
        gymnasium.make(ID, scenario=tiny([30, 5]), split="test").score("it", actions)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"split": "dev"}, "unknown split 'dev'"),
        ({"fold": 9}, "fold must be a whole number from 1 to 2"),
        ({"cutoff": 100}, "at most the recorded 96"),
        ({"cutoff": -1}, "cutoff"),
        ({"n": 50}, "cannot run on new instances"),
        ({"features": "free"}, "unknown features 'free'"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        gymnasium.make(ID, scenario=tiny([30, 5]), **arguments)


def test_a_lower_cutoff_turns_slow_runs_into_timeouts():
    assert play(tiny([30, 5]), [X], cutoff=20)[0][4]["objective"] == 200


def test_a_table_names_a_value_that_is_no_result():
    with pytest.raises(InputError, match="y on it: nan is no result"):
        tiny([1, np.nan])
    with pytest.raises(InputError, match=r"features must have shape \(2, 3\)"):
        replace(tiny([1, 2]), features=np.zeros((2, 2)))


@pytest.mark.parametrize("index", [0, 4, 7])
def test_running_live_gives_what_was_recorded(index):
    table, env = load_scenario("tsp"), gymnasium.make(ID)
    buys = [table.menu.buy(group) for group in range(len(table.menu.groups))]
    for solver in range(len(table.menu.solvers)):
        episodes = []
        for instance in table.names[index], table.instance(index):
            env.reset(options={"instance": instance, "repetition": solver})
            actions = [*buys, table.menu.try_for(4 - solver, 1), solver]
            episodes.append([env.step(action) for action in actions])
        assert data_equivalence(*episodes)


def test_new_instances_run_live():
    instances = TSP.generate(80, 2, "clustered", seed=1)
    env = gymnasium.make(ID, instances=instances, cutoff=2e9)
    _, info = env.reset(seed=0)
    assert info["instance"] in list(instances)
    assert 0 < env.step(0)[4]["objective"] < 2e9 == env.menu.cutoff


def test_the_recorded_scenario_is_as_large_and_as_fair_as_stated():
    table = load_scenario("tsp")
    training = table.training()
    assert table.performance.shape == (1200, 5, 5)
    assert len(table.menu.features) >= 60
    assert len({name.rpartition("-")[0] for name in training.names}) == 6 * 5
    assert np.isinf(training.performance[:, training.single_best]).mean() <= 0.05
