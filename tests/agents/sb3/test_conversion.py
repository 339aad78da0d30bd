import base64
import io
import json
import pickle
from zipfile import ZIP_DEFLATED, ZipFile

import gymnasium
import numpy as np
import pytest

MaskablePPO = pytest.importorskip("sb3_contrib").MaskablePPO

import torch
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.torch_layers import CombinedExtractor
from stable_baselines3.common.vec_env import VecNormalize

import l2o_zoo
from l2o_agents.sb3 import SetPolicy, TSPFeatures, make_vec_env
from l2o_envs import InputError
from l2o_envs.core.playing import actor
from l2o_envs.envs import ENVIRONMENTS
from l2o_leaderboards import evaluate

TSP = "l2o/TSPConstruct-v0"
SMALL = {"net_arch": [8], "ortho_init": False}


def new(algorithm=MaskablePPO, env=None, options=SMALL, policy="MultiInputPolicy", **more):
    env = env or gymnasium.make(TSP, n=20)
    return algorithm(policy, env, policy_kwargs=dict(options), seed=1, device="cpu", **more)


def both_ways(model, folder):
    l2o_zoo.save(model, folder / "live")
    model.save(folder / "model.zip")
    return l2o_zoo.load(folder / "live"), l2o_zoo.load(folder / "model.zip")


def assert_alike(model, agents, env):
    """On observations drawn from the whole space, so that the actions vary."""
    env.observation_space.seed(0)
    for _ in range(8):
        seen = env.observation_space.sample()
        if "action_mask" in seen:
            seen["action_mask"][..., 0] = 1
        expected = actor(model, lambda seen=seen: seen["action_mask"].astype(bool))(seen)
        for agent in agents:
            np.testing.assert_array_equal(agent(seen), expected)


@pytest.mark.parametrize("environment", ENVIRONMENTS)
def test_a_policy_for_any_environment_comes_back(environment, tmp_path):
    with gymnasium.make(environment) as env:
        masked = "action_mask" in env.observation_space.spaces
        model = new(MaskablePPO if masked else PPO, env, n_steps=64)
        agents = both_ways(model, tmp_path)
        assert_alike(model, agents, env)
    assert [agent.environment for agent in agents] == [environment] * 2


@pytest.mark.parametrize(
    ("algorithm", "environment", "options", "more"),
    [
        (A2C, TSP, {}, {}),
        (DQN, TSP, {"activation_fn": torch.nn.ELU, "net_arch": [9, 7]}, {"buffer_size": 10}),
        (PPO, TSP, {"net_arch": {"pi": [5], "vf": []}, "share_features_extractor": False}, {}),
        (PPO, "l2o/FeasibilityPump-v0", {"squash_output": True}, {"use_sde": True}),
    ],
)
def test_every_algorithm_comes_back(algorithm, environment, options, more, tmp_path):
    env = gymnasium.make(environment)
    model = new(algorithm, env, options, **more)
    assert_alike(model, both_ways(model, tmp_path), env)


@pytest.mark.parametrize(
    ("arguments", "policy", "options"),
    [
        ({}, "MultiInputPolicy", SMALL),
        ({"mode": "insert"}, "MultiInputPolicy", SMALL),
        ({}, SetPolicy, {"features": TSPFeatures(5), "width": 8}),
    ],
)
def test_a_trained_model_scores_as_it_did(arguments, policy, options, tmp_path):
    venv = make_vec_env(TSP, 2, n=22, **arguments)
    model = new(MaskablePPO, venv, options, policy, n_steps=32, n_epochs=1).learn(64)
    agents = both_ways(model, tmp_path)
    model.arguments = arguments
    results = [evaluate(agent, "tsp20", limit=3).episodes for agent in (model, *agents)]
    assert results[0] == results[1] == results[2]


def test_a_flat_policy_plays_the_environment_itself(tmp_path):
    env = gymnasium.make(TSP, n=20, mode="insert")
    flat = gymnasium.wrappers.FlattenObservation(env)
    model = new(PPO, flat, policy="MlpPolicy")
    l2o_zoo.save(model, tmp_path)
    model.save(tmp_path / "a.zip")
    with pytest.raises(InputError, match=r"model\.environment ="):
        l2o_zoo.load(tmp_path / "a.zip")
    for agent in l2o_zoo.load(tmp_path), l2o_zoo.load(tmp_path / "a.zip", environment=TSP):
        assert agent.arguments == {"n": 20, "mode": "insert"}
        for seen, _ in (env.reset(seed=seed) for seed in range(8)):
            assert agent(seen) == model.predict(flat.observation(seen), deterministic=True)[0]


def test_normalized_observations_keep_their_statistics(tmp_path):
    venv = VecNormalize(make_vec_env(TSP, 2, n=8), norm_obs_keys=["coordinates"], clip_obs=1.5)
    model = new(MaskablePPO, venv, n_steps=32, n_epochs=1).learn(64)
    l2o_zoo.save(model, tmp_path)
    seen = make_vec_env(TSP, 50, seed=0, n=8).reset()
    expected, _ = model.predict(venv.normalize_obs(seen), deterministic=True)
    np.testing.assert_array_equal(l2o_zoo.load(tmp_path).predict(seen)[0], expected)
    assert (model.predict(seen, deterministic=True)[0] != expected).any()
    model.save(tmp_path / "a.zip")
    with pytest.raises(InputError, match="VecNormalize"):
        l2o_zoo.load(tmp_path / "a.zip")


def test_another_size_or_environment_is_named(tmp_path):
    agent, _ = both_ways(new(), tmp_path)
    with pytest.raises(InputError, match=r"shape \(20,\), not \(9,\)"):
        agent(gymnasium.make(TSP, n=9).reset()[0])
    with pytest.raises(InputError, match="observation is one of l2o/TSPTwoOpt-v0"):
        agent(gymnasium.make("l2o/TSPTwoOpt-v0", n=20).reset()[0])
    with pytest.raises(InputError, match="made for n=20"):
        evaluate(agent, "tsp50", limit=1)


def test_an_extractor_of_ones_own_is_refused_with_the_way_out(tmp_path):
    class Doubling(CombinedExtractor):
        def forward(self, observations):
            return 2 * super().forward(observations)

    model = new(options={"features_extractor_class": Doubling})
    model.save(tmp_path / "a.zip")
    for attempt in lambda: l2o_zoo.save(model, tmp_path), lambda: l2o_zoo.load(tmp_path / "a.zip"):
        with pytest.raises(InputError, match=r"Doubling.* file\.py:model"):
            attempt()


class Mark:
    """Makes a file when it is unpickled."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


@pytest.fixture
def rewritten(tmp_path):
    """Gives a saved file whose ``data`` or tensors have been changed."""
    new().save(tmp_path / "a.zip")
    with ZipFile(tmp_path / "a.zip") as archive:
        data, weights = json.loads(archive.read("data")), archive.read("policy.pth")

    def rewrite(edit=lambda data: None, state=None, padding=0):
        edit(data)
        torch.save(state, stored := io.BytesIO())
        with ZipFile(tmp_path / "b.zip", "w", ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("data", json.dumps(data) + " " * padding)
            archive.writestr("policy.pth", stored.getvalue() if state else weights)
        return tmp_path / "b.zip"

    return rewrite


def test_no_pickle_is_run(rewritten, tmp_path):
    mark = Mark(tmp_path / "mark")

    def plant(data):
        for field in data.values():
            if isinstance(field, dict) and ":serialized:" in field:
                field[":serialized:"] = base64.b64encode(pickle.dumps(mark)).decode()

    assert l2o_zoo.load(rewritten(plant)).environment == TSP
    with pytest.raises(InputError, match="more than tensors"):
        l2o_zoo.load(rewritten(state={"weight": mark}))
    assert not (tmp_path / "mark").exists()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"policy_kwargs": {"net_arch": [8192] * 32}}, "ask for far more"),
        ({"policy_kwargs": {"net_arch": [10**9]}}, "less than or equal to 8192"),
        ({"policy_kwargs": {"activation_fn": "<class 'os.system'>"}}, "without running code"),
        ({"policy_class": {"__module__": "mine"}}, "a policy of mine"),
        ({"arguments": {"target": "a.toml"}}, "target: unknown setting"),
        ({"environment": "os:system"}, "unknown environment"),
        ({"action_space": 3}, "no file of SB3's"),
    ],
)
def test_a_file_asks_for_no_code_and_no_vast_network(rewritten, fields, cause):
    with pytest.raises(InputError, match=cause):
        l2o_zoo.load(rewritten(lambda data: data.update(fields)))


def test_a_small_file_cannot_unpack_to_a_vast_one(rewritten):
    for vast in {"state": {"weight": torch.zeros(1).expand(10**11)}}, {"padding": 2**26}:
        with pytest.raises(InputError, match="larger than the limit"):
            l2o_zoo.load(rewritten(**vast))
