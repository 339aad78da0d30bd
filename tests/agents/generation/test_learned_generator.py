import pickle

import numpy as np
import pytest

pytest.importorskip("sb3_contrib")

import l2o_zoo
from l2o_agents.generation.climb import CHOICES, FACTS, FORCES, MUTATORS, SIDE, edit_of, picture
from l2o_agents.generation.practice import Practice
from l2o_agents.models import build_model
from l2o_agents.trainers import build_trainer
from l2o_envs import InputError
from l2o_envs.core.playing import play_episode
from l2o_envs.envs.instance_generation import InstanceGeneration
from l2o_leaderboards import load_agent

SMALL = {"sizes": [12], "budget": 10, "n_envs": 2, "n_steps": 8, "batch_size": 8, "n_epochs": 1}


def game(n=20, budget=40, **arguments):
    opponent = load_agent("nearest-neighbor")
    return InstanceGeneration(opponent, n=n, budget=budget, test_seeds=1, **arguments)


def play(model, env, seed=0):
    return play_episode(model, env, seed)


def test_the_picture_shows_the_cell_that_an_edit_there_would_hit():
    observation, _ = game().reset(seed=0)
    rng = np.random.default_rng(0)
    for cell in 0, 5, 26, 63:
        places = [edit_of(np.array([0, cell, 0]), rng).stroke[:2] for _ in range(5)]
        view = np.vstack([places, np.full((15, 2), -1.0)])
        density = picture(observation | {"view": view})[FACTS:][: SIDE * SIDE]
        assert np.flatnonzero(density).tolist() == [cell]


def test_the_last_choices_are_the_last_mutator_at_about_full_strength():
    edit = edit_of(np.array(CHOICES) - 1, np.random.default_rng(0))
    assert edit.mutator == MUTATORS[-1]
    assert (1 - 1 / FORCES) ** 3 <= min(edit.stroke) <= max(edit.stroke) <= 1


@pytest.mark.parametrize(("n", "count"), [(10, 1), (30, 2), (90, 1)])
def test_the_zoo_model_hardens_every_start_at_sizes_it_was_not_trained_on(n, count):
    env = game(n, 30 * count, count=count)
    last = play(l2o_zoo.load("tsp-generator-ppo"), env)
    starts = env.gauge.judge(env.pedigree.case.starts)
    assert all(a.cost > b.cost for a, b in zip(last["tallies"], starts, strict=True))


def test_a_model_that_has_played_can_be_sent_to_a_worker_and_plays_alike():
    model, env = l2o_zoo.load("tsp-generator-ppo"), game()
    first = play(model, env)["solution"]
    assert play(pickle.loads(pickle.dumps(model)), env)["solution"] == first != []


def test_the_model_refuses_formulas_and_a_step_before_a_reset():
    model = build_model("generator", {})
    with pytest.raises(InputError, match="call its reset"):
        model(game().reset(seed=0)[0])
    with pytest.raises(InputError, match="edits TSP instances"):
        play(model, InstanceGeneration("sat-cadical", n=20, budget=2))


def test_the_rewards_of_practice_sum_to_the_true_gain():
    practice = Practice(env := game())
    practice.reset(seed=0)
    practice.action_space.seed(0)
    before, total, ended = env.pedigree.cost, 0.0, False
    while not ended:
        _, reward, ended, _, info = practice.step(practice.action_space.sample())
        total += reward
    gain = env.gauge.level(env.pedigree.cost) - env.gauge.level(before)
    assert total == pytest.approx(gain) == info["gain"]
    assert gain > 0


def test_training_raises_the_odds_of_the_mutator_that_pays(monkeypatch):
    def step(self, action):
        return self._observe(), float(action[0] // FORCES == 3), False, False, {}

    monkeypatch.setattr(Practice, "step", step)
    model, (observation, _) = build_model("generator", {}), game(12).reset(seed=0)
    settings = {"n_steps": 64, "batch_size": 32, "n_epochs": 3, "gamma": 0, "learning_rate": 0.01}
    trainer = build_trainer("generator-ppo", model, SMALL | settings)
    for _ in range(5):
        trainer.update(0.0)
    odds = np.exp(model.logits(observation)[0]).reshape(-1, FORCES).sum(axis=1)
    assert odds[3] / odds.sum() > 0.4  # it starts at 0.1


def test_a_restored_trainer_has_the_same_critic_and_moments():
    model = build_model("generator", {"width": 4})
    first = build_trainer("generator-ppo", model, SMALL)
    first.update(0.0)
    second = build_trainer("generator-ppo", model, SMALL, seed=1)
    second.restore(first.state())
    np.testing.assert_equal(second.state(), first.state())
    assert any(key.startswith("critic.") for key in first.state())
    second.update(0.5)
    assert second.state()["optimizer.0.step"] == 2 * 2  # updates times batches


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"opponent": "tsp-kl"}, "unknown target"),
        ({"opponent": "sat-cadical"}, "edits TSP instances"),
        ({"sizes": []}, "sizes"),
        ({"batch_size": 15}, "last batch of one step"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        build_trainer("generator-ppo", build_model("generator", {}), SMALL | settings)
