"""Random targets that cost nothing to run, so that a learner meets more than a few landscapes."""

import math
import random
from functools import cache

import ConfigSpace as cs
import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.space import Space, Values
from l2o_envs.scenarios.tuning.target import Target

_SIZES = (3, 6, 12, 24, 48)
_CHOICES = (0.0, 0.5, 1.0)
#: The validation split tunes on the first two thirds of the training instances.
_TUNED, _TRAINING = 32, 48


class Landscape:
    """A sum of one valley for each parameter, few of which matter, with normal noise.

    The default is already right in some parameters. As a runtime, the level is the logarithm. The
    instances that judge an incumbent are all alike and free of noise, which steadies the rewards.
    """

    def __init__(self, size: int, timed: bool, rng: np.random.Generator) -> None:
        self.timed, self.salt = timed, int(rng.integers(2**62))
        right = rng.random(size) < rng.uniform(0, 0.7)
        right[0] = False
        self.optimum, self.power = np.where(right, 0.5, rng.random(size)), rng.uniform(1, 2)
        weights = rng.lognormal(0, 1.2, size)
        # A uniform configuration's level is then about 1.5 to 4 above the best.
        self.weights = weights / weights.sum() * rng.uniform(1.5, 4) * 3**self.power
        self.usual = self._height(np.full(size, 0.5))
        self.noise = math.exp(rng.uniform(math.log(0.1), math.log(1.2)))
        self.hardness = rng.normal(0, rng.uniform(0, 1), _TUNED).tolist()

    def __call__(self, values: Values, instance: int, seed: int, cap: float) -> Outcome:
        numbers = tuple(values.values())
        level = self._height(np.array(numbers)) - self.usual
        if instance < _TUNED:
            luck = random.Random(hash((self.salt, numbers, instance, seed)))
            level += luck.gauss(self.hardness[instance], self.noise)
        if not self.timed:
            return Outcome(level, 1.0)
        return Outcome(math.exp(level), math.exp(level)).under(cap)

    def _height(self, numbers: Floats) -> float:
        return float(self.weights @ np.abs(numbers - self.optimum) ** self.power)


def synthetic_target(rng: np.random.Generator) -> Target:
    """Half are judged by runtime and half by quality. In a quarter, seeds do not matter."""
    size, timed = int(rng.choice(_SIZES)), bool(rng.random() < 0.5)
    return Target(
        "synthetic",
        _space(size, int(rng.integers(size // 2 + 1))),
        Landscape(size, timed, rng),
        range(_TRAINING + 1),
        list(map(str, range(_TRAINING + 1))),
        training=range(_TRAINING),
        test=[_TRAINING],
        cutoff=20.0 if timed else None,
        budget=400.0,
        seeded=bool(rng.random() < 0.75),
    )


@cache
def _space(size: int, categorical: int) -> Space:
    definition = cs.ConfigurationSpace()
    definition.add(
        [cs.Categorical(f"c{i}", _CHOICES, default=0.5) for i in range(categorical)],
        [cs.Float(f"x{i}", (0, 1), default=0.5) for i in range(size - categorical)],
    )
    return Space(definition)
