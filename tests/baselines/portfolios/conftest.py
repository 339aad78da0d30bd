import math
import random

import ConfigSpace as cs
import numpy as np
import pytest

from l2o_envs import TSPInstance
from l2o_envs.core.playing import play_episode
from l2o_envs.envs.portfolio import Portfolio
from l2o_envs.scenarios.editing import editor_of
from l2o_envs.scenarios.editing.posing import Editing
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.space import Space
from l2o_envs.scenarios.tuning.target import Target


def place_of(instance):
    """The cities' mean x, from 0 to 1."""
    return instance.coordinates[:, 0].mean() / 1e6


class Niche:
    """A solver whose ``x`` must be near its instance's place. Its parameter ``y`` does nothing."""

    def __init__(self, quality):
        self.quality = quality

    def __call__(self, values, instance, seed, cap):
        luck = random.Random(repr((values, instance.digest, seed))).gauss(0, 0.05)
        level = 8 * abs(values["x"] - place_of(instance)) + luck
        if self.quality:
            return Outcome(level - 10, 1.0)
        return Outcome(math.exp(level), math.exp(level)).under(cap)


def around(place, seed):
    points = np.random.default_rng(seed).uniform(-0.05, 0.05, (6, 2)) + [place, 0.5]
    return TSPInstance(np.rint(points * 1e6), metric="EUC_2D")


def niches(training=(0.1, 0.9) * 4, test=(0.1, 0.9), quality=False, features=True, **changes):
    """A target whose instances lie at some places. The default suits those at 0.5."""
    space = cs.ConfigurationSpace()
    space.add(cs.Float("x", (0, 1), default=0.5), cs.Categorical("y", ["a", "b", "c"]))
    instances = [around(place, seed) for seed, place in enumerate([*training, *test])]
    fields = {
        "cutoff": None if quality else 200.0,
        "budget": 500 if quality else 6000.0,
        "load_features": (lambda: np.array(training)[:, None]) if features else None,
        "editing": None if quality else Editing(editor_of("tsp"), instances),
    }
    names = list(map(str, numbers := range(len(instances))))
    parts = numbers[: len(training)], numbers[len(training) :]
    return Target(
        "niches", Space(space), Niche(quality), instances, names, *parts, **fields | changes
    )


def episode(builder, target, slots=2, seed=0, **arguments):
    """The last info and the environment."""
    env = Portfolio(target, slots=slots, **arguments)
    return play_episode(builder, env, seed), env


@pytest.fixture(scope="session")
def make_target():
    """Makes a small synthetic target; see ``niches``."""
    return niches


@pytest.fixture(scope="session")
def build():
    """Plays a builder on a target; see ``episode``."""
    return episode
