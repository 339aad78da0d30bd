import pickle

import numpy as np
import pytest

pytest.importorskip("sb3_contrib")

import l2o_zoo
from l2o_agents.models import build_model
from l2o_agents.trainers import build_trainer
from l2o_agents.tuning.proposals import Move
from l2o_envs import InputError

SMALL = {"targets": [], "n_envs": 2, "n_steps": 16, "batch_size": 16, "n_epochs": 1}


def test_a_model_that_has_played_can_be_sent_to_a_worker_and_plays_alike(make_target, play):
    model, target = l2o_zoo.load("configurator-ppo"), make_target(runs=20)
    first = play(model, target)
    assert play(pickle.loads(pickle.dumps(model)), target).log.entries == first.log.entries


def test_training_teaches_a_model_to_promote_that_seldom_did(make_target, play):
    model, target = build_model("configurator", {}), make_target("reals", runs=60)
    weights = model.weights()
    weights["rule.weight"][Move.PROMOTE], weights["rule.bias"][Move.PROMOTE] = 0, -3
    model.load_weights(weights)

    def cost():
        return np.mean([np.log(play(model, target, seed).objective) for seed in range(8)])

    before = cost()
    settings = {"targets": [], "n_envs": 16, "n_steps": 32, "batch_size": 64, "budgets": [0.1, 0.2]}
    trainer = build_trainer("configurator-ppo", model, settings | {"learning_rate": 0.005})
    for _ in range(6):
        trainer.update(0.0)
    assert cost() < before - 0.3


def test_a_restored_trainer_has_the_same_critic_and_moments():
    model = build_model("configurator", {"width": 4})
    first = build_trainer("configurator-ppo", model, SMALL)
    first.update(0.0)
    second = build_trainer("configurator-ppo", model, SMALL, seed=1)
    second.restore(first.state())
    np.testing.assert_equal(second.state(), first.state())
    assert any(key.startswith("critic.") for key in first.state())
    second.update(0.5)
    assert second.state()["optimizer.0.step"] == 2 * 2  # updates times batches


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"targets": ["tsp-kl"]}, "unknown target or .toml file 'tsp-kl'"),
        ({"budgets": [2, 1]}, "least share first"),
        ({"batch_size": 31}, "last batch of one step"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        build_trainer("configurator-ppo", build_model("configurator", {}), SMALL | settings)
