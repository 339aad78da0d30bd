"""``Configuration`` with a duel's moves as its actions, for a learner to train on."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from l2o_agents.tuning.duel import Duel
from l2o_agents.tuning.proposals import Move
from l2o_agents.tuning.situation import FEATURES, situation
from l2o_agents.tuning.synthetic import synthetic_target
from l2o_baselines.configurators.ledger import ExhaustedError, Ledger
from l2o_envs.core.arrays import Array
from l2o_envs.envs.configuration import Configuration
from l2o_envs.envs.configuration_only import answer
from l2o_envs.scenarios.tuning.target import Target

#: A failed validation run of a quality target would otherwise drown all other rewards.
_LARGEST_GAIN = 5.0


class Practice(gymnasium.Env[Array, Any]):
    """Pays for each promotion what it gains on the validation instances. Test instances never run.

    So the rewards sum to the environment's return, less that of the default. After the situation,
    an observation has the gain so far and which target it is. They are for the critic alone.

    Parameters
    ----------
    place
        Which of ``targets`` to play. With ``None``, each episode has a new synthetic one.
    budgets
        The least and the most of a target's own budget that an episode has.
    """

    def __init__(
        self, targets: Sequence[Target], place: int | None, budgets: tuple[float, float]
    ) -> None:
        self.target, self.budgets = None if place is None else targets[place], budgets
        self._which = [index == place for index in range(len(targets))]
        self.observation_space = spaces.Box(-np.inf, np.inf, (len(FEATURES) + 1 + len(targets),))
        self.action_space = spaces.Discrete(len(Move))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        rng = self.np_random
        target = self.target or synthetic_target(rng)
        budget = target.budget * math.exp(rng.uniform(*np.log(self.budgets)))
        self.env = Configuration(target, budget=budget, split="validation")
        self.env.reset(seed=int(rng.integers(2**63)))
        self.duel = Duel(Ledger(self.env.brief, rng))
        self._default, self._gain = self._standing(), 0.0
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        before, ended = self._gain, True
        with suppress(ExhaustedError):
            ended = answer(self.env, self.duel.make(Move(int(action)))) is not None
        if action == Move.PROMOTE:
            self._gain = min(max(self._standing() - self._default, -_LARGEST_GAIN), _LARGEST_GAIN)
        info = {"gain": self._gain} if ended else {}
        return self._observe(), self._gain - before, ended, False, info

    def action_masks(self) -> Array:
        """Which moves are legal."""
        return self.duel.legal()

    def _standing(self) -> float:
        return self.env.episode_return(self.env.outcome()["objective"])

    def _observe(self) -> Array:
        return np.concatenate([situation(self.duel), [self._gain], self._which], dtype=np.float32)
