import tomllib
from importlib.resources import files

import gymnasium
import numpy as np
import pytest
import torch

from l2o_agents.models import build_model
from l2o_agents.trainers import build_trainer
from l2o_envs import InputError
from l2o_envs.problems import score
from l2o_envs.problems.tsp.generators import standard_set
from l2o_envs.solvers.tsp.construction import nearest_neighbor_tour

SMALL = {"n": 6, "n_envs": 8, "batch_size": 16}


def play(model, instance):
    env = gymnasium.make(model.environment, instances=[instance])
    (observation, _), ended = env.reset(), False
    while not ended:
        observation, _, ended, _, info = env.step(model(observation))
    return info["objective"]


def test_seconds_of_the_recipe_beat_nearest_neighbour_and_carry_over_to_more_cities():
    recipe = tomllib.loads((files("l2o_agents") / "recipes/tsp20-ppo.toml").read_text())
    model = build_model(recipe["model"].pop("class"), recipe["model"])
    trainer = build_trainer(recipe["trainer"].pop("method"), model, recipe["trainer"])
    metrics = [trainer.update(step / 30) for step in range(30)]
    assert metrics[0].keys() == metrics[-1].keys()
    assert metrics[0]["objective"] == pytest.approx(20 * 0.5214, rel=0.1)  # random tours
    assert metrics[-1]["objective"] < 4.6
    for n, count, allowed in (20, 40, 1.0), (300, 1, 1.3):
        instances = standard_set(n, count, seed=5)
        nearest = sum(score(x, nearest_neighbor_tour(x)) for x in instances)
        assert sum(play(model, x) for x in instances) < allowed * nearest


def test_training_starts_from_the_models_weights_and_stops_at_the_end_of_the_schedule():
    model = build_model("set-policy", {"width": 8}, seed=3)
    before, trainer = model.weights(), build_trainer("maskable-ppo", model, SMALL, seed=2**40)
    trainer.update(1.0)
    np.testing.assert_equal(model.weights(), before)
    trainer.update(0.5)
    assert (model.weights()["actor.weight"] != before["actor.weight"]).any()


def test_a_restored_trainer_goes_on_with_the_same_moments():
    model = build_model("set-policy", {"width": 8})
    first = build_trainer("maskable-ppo", model, SMALL)
    first.update(0.0)
    second = build_trainer("maskable-ppo", model, SMALL, seed=1)
    second.restore(first.state())
    np.testing.assert_equal(second.state(), first.state())
    second.update(0.5)
    assert second.state()["optimizer.0.step"] == 2 * 3  # updates times batches


def test_weights_carry_the_play_and_loading_leaves_the_global_generators_alone():
    instance = standard_set(30, 1, seed=5)[0]
    before = torch.get_rng_state().numpy(), np.random.get_state()  # noqa: NPY002
    source, again, other = (build_model("set-policy", {}, seed) for seed in (1, 1, 2))
    assert play(source, instance) == play(again, instance) != play(other, instance)
    other.load_weights(source.weights())
    assert play(other, instance) == play(source, instance)
    after = torch.get_rng_state().numpy(), np.random.get_state()  # noqa: NPY002
    np.testing.assert_equal(after, before)


@pytest.mark.parametrize(
    ("model", "trainer", "cause"),
    [
        ({"environment": "os:l2o/TSPConstruct-v0"}, {}, "unknown environment"),
        ({"shortlist": 0}, {}, "shortlist must be"),
        ({}, {"gamma": 2}, "gamma"),
        ({}, {"n": 2}, "n must be"),
        ({}, {"n": 5, "n_envs": 1, "batch_size": 4}, "last batch of one"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(model, trainer, cause):
    with pytest.raises(InputError, match=cause):
        build_trainer("maskable-ppo", build_model("set-policy", model), trainer)
