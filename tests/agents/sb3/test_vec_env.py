import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv

from l2o_agents.sb3 import make_vec_env
from l2o_agents.sb3.vec_env import NativeVecEnv
from l2o_envs import InputError

CONSTRUCT, TWO_OPT = "l2o/TSPConstruct-v0", "l2o/TSPTwoOpt-v0"
POINTS = [np.random.default_rng(n).random((n, 2)) for n in (4, 5, 6)]


def twins(env_id, **arguments):
    """Three rows of the adapter, and SB3's own loop over three single environments."""
    ours = make_vec_env(env_id, 3, **arguments)
    theirs = DummyVecEnv([partial(gymnasium.make, env_id, **arguments)] * 3)
    theirs._seeds = list(ours.seed(7))
    return ours, theirs


@pytest.mark.parametrize(
    ("env_id", "arguments"),
    [
        (CONSTRUCT, {"n": 5}),
        (CONSTRUCT, {"instances": POINTS}),
        (CONSTRUCT, {"n": 5, "max_episode_steps": 3}),
        (CONSTRUCT, {"n": 5, "max_episode_steps": 5}),
        (TWO_OPT, {"instances": POINTS, "budget": 4}),
    ],
)
def test_steps_equal_those_of_dummy_vec_env(env_id, arguments):
    ours, theirs = twins(env_id, **arguments)
    np.testing.assert_equal(ours.reset(), dict(theirs.reset()))
    rng, sums, ends = np.random.default_rng(0), np.zeros((3, 2)), 0
    for _ in range(60):
        masks = get_action_masks(ours)
        np.testing.assert_equal(masks, get_action_masks(theirs))
        masks = masks.reshape(3, *ours.action_space.shape, -1)
        actions = (rng.random(masks.shape) + 0.7 * masks).argmax(-1)  # a few are illegal
        (observation, *rest, infos), expected = ours.step(actions), theirs.step(actions)
        sums += np.column_stack([expected[1], np.ones(3)])
        for row in np.flatnonzero(expected[2]):
            episode = infos[row].pop("episode")
            assert [episode["r"], episode["l"]] == pytest.approx(sums[row], abs=1e-4)
            sums[row], ends = 0, ends + 1
        np.testing.assert_equal((observation, *rest, infos), (dict(expected[0]), *expected[1:]))
    assert ends > 20


@pytest.mark.parametrize(
    "options", [{"instance": POINTS[0]}, [{"instance": POINTS[0]}, {}, {"instance": POINTS[1]}]]
)
def test_options_reach_their_rows_at_the_next_reset_only(options):
    ours, theirs = twins(CONSTRUCT, n=6)
    ours.set_options(options)
    theirs.set_options(options)
    np.testing.assert_equal(ours.reset(), dict(theirs.reset()))
    assert ours.env_method("instance", indices=0)[0].n == 4
    np.testing.assert_equal(ours.reset(), dict(theirs.reset()))
    assert ours.env_method("instance", indices=0)[0].n == 6


def test_a_seed_repeats_and_its_neighbour_shares_no_instance():
    first, again, other = (
        make_vec_env(CONSTRUCT, 8, seed, n=5).reset()["coordinates"] for seed in (0, 0, 1)
    )
    np.testing.assert_equal(first, again)
    assert not np.isin(first, other).any()


def test_pictures_equal_those_of_dummy_vec_env():
    ours, theirs = twins(CONSTRUCT, n=5, render_mode="rgb_array")
    ours.reset()
    theirs.reset()
    np.testing.assert_equal(ours.render(), theirs.render())


def test_attributes_are_those_of_one_row():
    ours, theirs = twins(CONSTRUCT, n=5)
    for name in "observation_space", "action_space", "render_mode":
        assert ours.get_attr(name, [0, 2]) == theirs.get_attr(name, [0, 2])
    assert not ours.has_attr("label")
    ours.set_attr("label", 3)
    assert ours.get_attr("label") == [3, 3, 3]


def test_what_rows_cannot_do_is_refused():
    venv = make_vec_env(CONSTRUCT, 3, n=5)
    with pytest.raises(InputError, match="set it for all"):
        venv.set_attr("label", 3, indices=1)
    with pytest.raises(AttributeError, match="no method 'step'"):
        venv.env_method("step", 0)
    venv.set_options([{}])
    with pytest.raises(InputError, match="1 options do not fit 3"):
        venv.reset()
    with pytest.raises(InputError, match="SAME_STEP"):
        NativeVecEnv(gymnasium.make_vec(CONSTRUCT, 2))
    with pytest.raises(InputError, match="n_envs must be"):
        make_vec_env(CONSTRUCT, 0)


@pytest.mark.parametrize(
    ("env_id", "kind"),
    [
        (f"l2o_envs:{CONSTRUCT}", NativeVecEnv),
        ("Pendulum-v1", DummyVecEnv),
        ("CartPole-v1", DummyVecEnv),  # its vector environment has no same-step autoreset
    ],
)
def test_only_ids_without_our_vector_environment_fall_back(env_id, kind):
    venv = make_vec_env(env_id, 2, seed=0, max_episode_steps=1)
    venv.reset()
    *_, infos = venv.step(np.array([venv.action_space.sample()] * 2))
    assert type(venv.unwrapped) is kind
    assert [info["episode"]["l"] for info in infos] == [1, 1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO])
@pytest.mark.parametrize(("env_id", "arguments"), [(CONSTRUCT, {}), (TWO_OPT, {"budget": 5})])
def test_ppo_trains_logs_returns_and_evaluates_without_a_warning(algorithm, env_id, arguments):
    venv = make_vec_env(env_id, 4, n=5, **arguments)
    ppo = algorithm("MultiInputPolicy", venv, n_steps=16, n_epochs=1, seed=0, device="cpu")
    ppo.set_logger(Logger(None, []))
    ppo.logger.dump = lambda step: None  # which would clear the records
    ppo.learn(128)
    assert np.isfinite(ppo.logger.name_to_value.get("rollout/ep_rew_mean"))
    mean, _ = evaluate_policy(ppo, venv, 4, use_masking=algorithm is MaskablePPO)
    assert np.isfinite(mean)


def test_torch_loads_only_when_the_adapter_is_asked_for():
    script = (
        "import sys, l2o_agents; assert 'torch' not in sys.modules; "
        f"l2o_agents.sb3.make_vec_env({CONSTRUCT!r}, 2)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
