import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from scipy.optimize import linprog

import l2o_zoo
from l2o_agents.sb3 import KnapsackFeatures, SetPolicy, make_vec_env
from l2o_envs import KnapsackInstance
from l2o_envs.problems.knapsack.problem import KNAPSACK

ID = "l2o/Knapsack-v0"


def first_observation(instance, n=None):
    return gymnasium.make(ID, n=n, instances=[instance]).reset()[0]


def describe(instance, n=None):
    seen = first_observation(instance, n)
    return KnapsackFeatures(8)({key: torch.tensor(array[None]) for key, array in seen.items()})


def test_values_start_from_the_linear_programs_bound():
    for x in KNAPSACK.generate(30, 5, "mixed"):
        bound = -linprog(-x.profits, [x.weights], [x.capacity], bounds=(0, 1)).fun
        assert describe(x).base.item() * x.profits.max() == pytest.approx(bound, rel=1e-5)


def test_candidates_follow_a_renumbering_and_ignore_padding():
    (x,), order = KNAPSACK.generate(30, 1), np.random.default_rng(0).permutation(30)
    plain = describe(x)
    other = describe(KnapsackInstance(x.profits[order], x.weights[order], x.capacity), n=40)
    assert order[other.actions.numpy()].tolist() == plain.actions.tolist()
    torch.testing.assert_close(other.features, plain.features)


@pytest.mark.parametrize("items", [([3], [9], 2), ([0, 0], [0, 0], 0), ([5, 1], [0, 2], 2)])
def test_degenerate_instances_have_finite_features(items):
    assert all(part.isfinite().all() and len(part) for part in describe(items))


def test_a_users_maskable_ppo_is_stored_and_plays_another_size(tmp_path):
    options = {"features": KnapsackFeatures(5), "width": 8}
    ppo = MaskablePPO(SetPolicy, make_vec_env(ID, n_envs=2, n=9), policy_kwargs=options, seed=0)
    l2o_zoo.save(ppo, tmp_path / "mine")
    model, (x,) = l2o_zoo.load(tmp_path / "mine"), KNAPSACK.generate(9, 1)
    expected, _ = ppo.predict(first_observation(x), deterministic=True)
    assert model(first_observation(x, n=20)) == expected
