import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

from l2o_agents.sb3 import Candidates, SetPolicy, TSPFeatures, make_vec_env
from l2o_agents.sb3.network import SetNetwork
from l2o_envs import InputError

CONSTRUCT = "l2o/TSPConstruct-v0"


def make_policy(n, shortlist=20):
    torch.manual_seed(0)
    env = gymnasium.make(CONSTRUCT, n=n)
    return SetPolicy(env.observation_space, env.action_space, lambda _: 0, TSPFeatures(shortlist))


def episode(points, order, n=None):
    """Every observation on the way along a tour, as one batch."""
    env = gymnasium.make(CONSTRUCT, n=n or len(points))
    seen = [env.reset(options={"instance": points})[0]] + [env.step(city)[0] for city in order]
    return {key: torch.tensor(np.stack([one[key] for one in seen])) for key in seen[0]}


@torch.no_grad()
def assess(policy, observations):
    distribution = policy.get_distribution(observations, observations["action_mask"])
    return distribution.distribution.probs.numpy(), policy.predict_values(observations).numpy()


@pytest.mark.parametrize(("n", "shortlist"), [(3, 20), (12, 20), (40, 8)])
def test_renumbering_the_cities_renumbers_the_probabilities_and_keeps_the_value(n, shortlist):
    rng, policy = np.random.default_rng(0), make_policy(n, shortlist)
    points, old_numbers = rng.random((n, 2)), np.roll(rng.permutation(n), 1)
    probabilities, values = assess(policy, episode(points, old_numbers))
    renumbered = assess(policy, episode(points[old_numbers], range(n)))
    assert np.ptp(probabilities[0]) > 1e-3
    np.testing.assert_allclose(renumbered[0], probabilities[:, old_numbers], atol=1e-5)
    np.testing.assert_allclose(renumbered[1], values, atol=1e-5)


def test_padding_changes_nothing_and_weights_fit_any_size():
    points, small, large = np.random.default_rng(1).random((7, 2)), make_policy(7), make_policy(30)
    large.load_state_dict(small.state_dict())
    probabilities, values = assess(small, episode(points, range(7)))
    padded = assess(large, episode(points, range(7), n=30))
    np.testing.assert_allclose(padded[0], np.pad(probabilities, [(0, 0), (0, 23)]), atol=1e-5)
    np.testing.assert_allclose(padded[1], values, atol=1e-5)


def test_a_turned_mirrored_and_halved_instance_is_played_alike_at_half_the_value():
    points, policy = np.random.default_rng(2).random((9, 2)), make_policy(9)
    moved = 0.5 + 0.5 * (points - 0.5) @ [[0.6, 0.8], [0.8, -0.6]]
    # From the third step on, the path's two ends fix the frame.
    before, after = (assess(policy, episode(x, range(9))) for x in (points, moved))
    np.testing.assert_allclose(after[0][2:8], before[0][2:8], atol=1e-5)
    np.testing.assert_allclose(after[1][2:8], before[1][2:8] / 2, atol=1e-5)


def test_candidates_are_the_nearest_unvisited_cities():
    points = np.random.default_rng(3).random((15, 2))
    candidates = TSPFeatures(shortlist=4)(episode(points, range(15)))
    for step in range(1, 15):
        unvisited = sorted(range(step, 15), key=lambda c: np.hypot(*points[c] - points[step - 1]))
        assert candidates.actions[candidates.rows == step].tolist() == unvisited[:4]


def test_cities_in_one_place_give_finite_numbers():
    points = np.array([[0.5, 0.5]] * 5 + [[1.0, 0.0]])
    for order in range(6), range(5, -1, -1):
        assert all(np.isfinite(x).all() for x in assess(make_policy(6), episode(points, order)))


def test_the_network_takes_the_features_of_another_problem():
    class Weights:
        size, keys = 1, ("weight",)

        def __call__(self, observations):
            rows, items = observations["action_mask"].nonzero(as_tuple=True)
            return Candidates(rows, items, observations["weight"][rows, items, None], 0, 1)

    torch.manual_seed(0)
    weight = torch.tensor([[1.0, 2, 3], [9, 2, 1]])
    mask = torch.tensor([[1, 1, 0], [0, 1, 1]])
    logits, values = SetNetwork(Weights(), 16, 2)({"weight": weight, "action_mask": mask})
    torch.testing.assert_close(logits[0], logits[1].flip(0))
    torch.testing.assert_close(values[0], values[1])


def test_sb3_saves_and_loads_the_policy(tmp_path):
    venv = make_vec_env(CONSTRUCT, 16, n=8)
    options = {"features": TSPFeatures(5), "width": 16}
    ppo = MaskablePPO(SetPolicy, venv, n_steps=8, n_epochs=1, policy_kwargs=options, seed=0)
    ppo.learn(128).save(tmp_path / "ppo")
    ppo.policy.save(tmp_path / "policy")
    observation = venv.reset()
    expected = ppo.predict(observation, deterministic=True)[0]
    for loaded in MaskablePPO.load(tmp_path / "ppo"), SetPolicy.load(tmp_path / "policy"):
        np.testing.assert_equal(loaded.predict(observation, deterministic=True)[0], expected)


@pytest.mark.parametrize(
    ("env_id", "cause"),
    [("l2o/TSPTwoOpt-v0", "one item a step"), ("CartPole-v1", "TSPFeatures needs 'action_mask'")],
)
def test_an_unfit_environment_is_refused(env_id, cause):
    with pytest.raises(InputError, match=cause):
        MaskablePPO(SetPolicy, make_vec_env(env_id, 1), policy_kwargs={"features": TSPFeatures()})
