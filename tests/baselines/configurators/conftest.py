import math
import random
from typing import NamedTuple

import ConfigSpace as cs
import numpy as np
import pytest

from l2o_baselines.configurators.ledger import Ledger
from l2o_envs.envs.configuration import Configuration
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.log import Log
from l2o_envs.scenarios.tuning.space import Space
from l2o_envs.scenarios.tuning.target import Target


def mixed():
    """Every kind of parameter, a condition, and a forbidden pair right beside the optimum."""
    space = cs.ConfigurationSpace()
    step = cs.Float("step", (1e-3, 10), default=2, log=True)
    depth = cs.Integer("depth", (1, 50), default=40)
    mode = cs.Categorical("mode", ["plain", "greedy", "noisy"])
    noise = cs.Float("noise", (0, 1), default=0.5)
    restarts = cs.Categorical("restarts", [False, True])
    effort = cs.OrdinalHyperparameter("effort", ["low", "fair", "high", "full"], "full")
    space.add(step, depth, mode, noise, restarts, effort, cs.EqualsCondition(noise, mode, "noisy"))
    pair = cs.ForbiddenEqualsClause(mode, "greedy"), cs.ForbiddenEqualsClause(restarts, True)
    space.add(cs.ForbiddenAndConjunction(*pair))
    return space


def reals(count):
    return cs.ConfigurationSpace(
        {f"x{i}": cs.Float(f"x{i}", (0, 1), default=0.9) for i in range(count)}
    )


def choices(count, values):
    return cs.ConfigurationSpace({f"c{i}": list("abcdefgh"[:values]) for i in range(count)})


SPACES = {
    "mixed": mixed,
    "single": lambda: reals(1),
    "reals": lambda: reals(4),
    "wide": lambda: reals(120),
    "choices": lambda: choices(5, 3),
    "tiny": lambda: choices(2, 2),
    "constant": lambda: cs.ConfigurationSpace({"only": cs.Constant("only", 1)}),
}


class Bowl:
    """A solver that is best with each number at 0.3 of its range, and each choice at its last."""

    def __init__(self, definition, quality, noise, fragile):
        self.definition, self.quality, self.noise, self.fragile = (
            definition,
            quality,
            noise,
            fragile,
        )

    def flaw(self, name, value):
        parameter = self.definition[name]
        if hasattr(parameter, "choices"):
            return 0.5 * (value != parameter.choices[-1])
        if hasattr(parameter, "sequence"):
            return abs(parameter.sequence.index(value) / (parameter.size - 1) - 0.3)
        if not hasattr(parameter, "lower"):
            return 0
        scale = math.log if parameter.log else float
        low, high = scale(parameter.lower), scale(parameter.upper)
        return abs((scale(value) - low) / (high - low) - 0.3)

    def __call__(self, values, instance, seed, cap):
        flaws = [self.flaw(*item) for item in values.items()]
        luck = random.Random(repr((values, instance, seed)))
        if self.fragile and luck.random() < self.fragile * max(flaws):
            return Outcome(math.inf, 1.0, "it crashed").under(cap)
        level = 6 * sum(flaws) / len(self.definition) + luck.gauss(0, self.noise)
        if self.quality:
            return Outcome(level - 10 + instance % 3, 1.0)
        runtime = math.exp(level) * (1 + instance % 3)
        return Outcome(runtime, runtime).under(cap)


def bowl(space="mixed", quality=False, runs=200, instances=12, seeded=True, noise=0.3, fragile=0.0):
    """A target over one of ``SPACES`` or a definition, with a budget of ``runs`` default runs.

    Its qualities are negative. Runs crash with a chance of ``fragile`` times the worst flaw.
    """
    definition = SPACES[space]() if isinstance(space, str) else space
    perform, space = Bowl(definition, quality, noise, fragile), Space(definition)
    usual = 2 * Bowl(definition, False, 0, 0)(space.decode(space.default), 0, 0, math.inf).value
    everything = range(instances + 12)
    return Target(
        "bowl",
        space,
        perform,
        everything,
        list(map(str, everything)),
        training=everything[:instances],
        test=everything[instances:],
        cutoff=None if quality else 10 * usual,
        budget=runs if quality else runs * usual,
        seeded=seeded,
    )


class Played(NamedTuple):
    """The final incumbent, its test cost, the environment's log and the size of each batch."""

    values: dict
    objective: float
    log: Log
    batches: list


def episode(configurator, target, seed=0, batched=True, **arguments):
    """Play to the end by ``step_many``, or by ``step``. Other keywords go to the environment."""
    env, batches, ended = Configuration(target, **arguments), [], False
    observation, info = env.reset(seed=seed)
    configurator.reset(info | {"seed": seed})
    observations = [observation]
    while not ended:
        if batched:
            steps = env.step_many(configurator.batch(observations))
        else:
            steps = [env.step(configurator(observations[0]))]
        observations, (*_, ended, _, info) = [step[0] for step in steps], steps[-1]
        batches.append(len(steps))
    return Played(info["solution"][0], info["objective"], env.log, batches)


def part(search, target):
    """Run ``search(ledger)`` until it returns. Gives its value and the environment's log."""
    env = Configuration(target)
    env.reset(seed=0)
    running, results = search(Ledger(env.brief, np.random.default_rng(0))), None
    try:
        while True:
            steps = env.step_many(env.brief.encode(running.send(results)))
            results = [env.brief.result(step[0]) for step in steps]
    except StopIteration as end:
        return end.value, env.log


@pytest.fixture(scope="session")
def drive():
    """Runs a part of a search on a target; see ``part``."""
    return part


@pytest.fixture(scope="session")
def make_target():
    """Makes a small synthetic target; see ``bowl``."""
    return bowl


@pytest.fixture(scope="session")
def play():
    """Plays a configurator on a target; see ``episode``."""
    return episode
