import copy
import math
import warnings
from statistics import fmean

import ConfigSpace as cs
import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from l2o_agents.tuning import ConfigurationOnlyPolicy
from l2o_envs import InputError
from l2o_envs.core.playing import steps_of
from l2o_envs.envs.configuration_only import ConfigurationOnly
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.space import Space
from l2o_envs.scenarios.tuning.target import Target
from l2o_leaderboards.playing import as_solver

INSTANCES, CUTOFF = 6, 100.0
FORBIDDEN = np.array([0, 1, 1], np.float32)


def cost(values, instance):
    """Seeds change nothing, so that the tests can work any total out."""
    return math.exp(5 * abs(values["x"] - 0.2)) * (1 + instance % 3) + values["b"]


def timed(values, instance, seed, cap):
    return Outcome(cost(values, instance), cost(values, instance)).under(cap)


def judged(values, instance, seed, cap):
    return Outcome(cost(values, instance) - 50, 1.0)


def bare(quality=False, seeded=True, **arguments):
    space = cs.ConfigurationSpace()
    space.add(cs.Float("a", (0, 1)), b := cs.Categorical("b", [0, 1]))
    space.add(x := cs.Float("x", (0, 1), default=0.7))
    space.add(
        cs.ForbiddenAndConjunction(
            cs.ForbiddenEqualsClause(b, 1), cs.ForbiddenGreaterThanClause(x, 0.9)
        )
    )
    target = Target(
        "slope",
        Space(space),
        judged if quality else timed,
        range(10),
        list("abcdefghij"),
        training=range(INSTANCES),
        test=range(INSTANCES, 10),
        cutoff=None if quality else CUTOFF,
        budget=90 if quality else 900,
        seeded=seeded,
    )
    return gymnasium.make("l2o/Configuration-v0", target=target, **arguments)


def action_for(x):
    return np.array([0, -1, 2 * x - 1], np.float32)


def episode(env, policy, seed=0):
    """The observation, reward and info of each step."""
    (observation, _), ended, steps = env.reset(seed=seed), False, []
    while not ended:
        observation, reward, ended, _, info = env.step(policy(observation))
        steps.append((observation, reward, info))
    return zip(*steps, strict=True)


@pytest.mark.parametrize("quality", [False, True])
def test_it_passes_gymnasiums_checks_and_is_made_again_from_its_spec(quality):
    env = ConfigurationOnly(bare(quality), runs=3)
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", ".*different from the unwrapped")
        check_env(env, skip_render_check=True)
    assert gymnasium.make(env.spec).runs == 3


@pytest.mark.parametrize("quality", [False, True])
def test_the_best_allowed_proposal_wins_and_rewards_sum_to_its_test_level(quality):
    env, rng, asked = ConfigurationOnly(bare(quality), INSTANCES), np.random.default_rng(1), []

    def policy(_):
        asked.append(FORBIDDEN if len(asked) == 2 else rng.uniform(-1, 1, 3).astype(np.float32))
        return asked[-1]

    observations, rewards, infos = episode(env, policy)
    tried, allowed = env.unwrapped.brief.space.decode_all((np.array(asked[:-1], float) + 1) / 2)
    best = min(np.array(tried)[allowed], key=lambda x: sum(cost(x, i) for i in range(INSTANCES)))
    assert infos[-1]["solution"] == [best]
    objective = fmean(cost(best, i) for i in range(INSTANCES, 10)) - 50 * quality
    assert sum(rewards) == pytest.approx(-math.asinh(objective))
    assert all(observation in env.observation_space for observation in observations)
    assert observations[-1]["remaining"] == 0


def test_a_step_pays_what_it_gains_on_the_training_tasks():
    env = ConfigurationOnly(bare(), INSTANCES)
    env.reset(seed=0)
    rewards = [env.step(action_for(x))[1] for x in (0.8, 0.4, 0.5)]
    default, better = (math.asinh(2 * math.exp(5 * (x - 0.2))) for x in (0.7, 0.4))
    assert rewards == pytest.approx([-default, default - better, 0])


def test_a_hopeless_configuration_costs_no_more_than_the_incumbent_did():
    env = ConfigurationOnly(bare(), INSTANCES)
    env.reset(seed=0)
    env.step(action_for(0.2))
    log = env.unwrapped.log
    before = log.spent
    observation, *_ = env.step(action_for(1.0))
    assert log.spent - before == pytest.approx(2 * INSTANCES, rel=0.01)
    assert observation["reached"] == pytest.approx(1 / INSTANCES)
    assert observation["gap"] > 0
    assert observation["incumbent"][2] == pytest.approx(action_for(0.2)[2])


def test_a_forbidden_configuration_is_penalised_and_the_episode_goes_on():
    env = ConfigurationOnly(bare(), INSTANCES)
    env.reset(seed=0)
    before, *_ = env.step(action_for(0.5))
    after, reward, ended, _, _ = env.step(FORBIDDEN)
    assert (reward, ended, after["forbidden"]) == (-0.1, False, 1)
    assert before["remaining"] - after["remaining"] == pytest.approx(1e-3, rel=1e-3)
    np.testing.assert_equal(after["incumbent"], before["incumbent"])


@pytest.mark.parametrize(("seeded", "expected"), [(True, 14), (False, INSTANCES)])
def test_all_configurations_have_the_same_different_tasks(seeded, expected):
    env, tasks = ConfigurationOnly(bare(True, seeded), runs=14), {}
    env.unwrapped._target.memory.on_new = lambda run, _: tasks.setdefault(run.solver, []).append(
        run[1:3]
    )
    env.reset(seed=0)
    env.step(action_for(0.1))
    env.step(action_for(0.3))
    first, *others = tasks.values()
    assert others == [first, first]
    assert len(set(first)) == len(first) == expected


def test_a_copy_goes_on_alike_and_a_budget_may_end_within_the_first_step():
    env = ConfigurationOnly(bare(), 3)
    env.reset(seed=0)
    env.step(action_for(0.5))
    np.testing.assert_equal(copy.deepcopy(env).step(action_for(0.3)), env.step(action_for(0.3)))
    _, (reward,), (info,) = episode(ConfigurationOnly(bare(budget=1)), lambda _: action_for(0.2))
    assert (info["solution"][0]["x"], reward) == (0.7, -math.asinh(info["objective"]))


def test_misuse_is_refused():
    for inner, runs in (bare(), 0), (bare(slots=2), 1), (gymnasium.make("CartPole-v1"), 1):
        with pytest.raises(InputError, match=r"runs must be|with one slot"):
            ConfigurationOnly(inner, runs)
    env = ConfigurationOnly(bare())
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(action_for(0.5))
    env.reset(seed=0)
    for action in [0, 0], [0, 0, 1.5], [0, 0, math.nan], "abc":
        with pytest.raises(ValueError, match="3 numbers from -1 to 1"):
            env.step(action)
    assert not env.unwrapped.log.entries
    with pytest.raises(InputError, match="no policy"):
        ConfigurationOnlyPolicy(3)


@pytest.mark.parametrize("quality", [False, True])
def test_the_adapter_shows_a_policy_what_the_wrapper_does(quality):
    def descend(seen):
        def policy(observation):
            seen.append(observation)
            return FORBIDDEN if len(seen) == 3 else action_for(max(0.6 - len(seen) / 10, 0.2))

        return policy

    wrapped, unwrapped, env = [], [], bare(quality).unwrapped
    *_, infos = episode(ConfigurationOnly(bare(quality), INSTANCES), descend(wrapped))
    adapter = ConfigurationOnlyPolicy(descend(unwrapped), INSTANCES)
    *_, last = steps_of(adapter, env, *env.reset(seed=0))
    assert last["solution"] == infos[-1]["solution"]
    assert len(wrapped) == len(unwrapped) > 5
    for ours, theirs in zip(wrapped, unwrapped, strict=True):
        assert all(np.allclose(ours[key], theirs[key]) for key in ours)


def test_ppo_learns_under_the_wrapper_and_then_plays_a_benchmarks_case():
    sb3 = pytest.importorskip("stable_baselines3")
    from l2o_envs.envs.configuration import Tuning

    env = ConfigurationOnly(bare(budget=60), runs=1)
    model = sb3.PPO("MultiInputPolicy", env, 3e-3, n_steps=128, n_epochs=4, seed=0, device="cpu")
    solver = as_solver(ConfigurationOnlyPolicy(model, runs=1), "configuration")
    case = Tuning(env.unwrapped._target, 0)
    untrained = case.target.score(solver.solve([case])[0].solution)
    model.learn(1536)
    assert case.target.score(solver.solve([case])[0].solution) < 0.6 * untrained
