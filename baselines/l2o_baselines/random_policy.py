"""The floor of every leaderboard."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from pydantic import ConfigDict
from pydantic.dataclasses import dataclass

from l2o_envs.core.arrays import Observation
from l2o_envs.core.errors import InputError


@dataclass(config=ConfigDict(extra="forbid"))
class RandomPolicy:
    """Chooses uniformly among the legal actions, by the mask or else within a ``Box``.

    The mask's last axis is the choice. Each of its rows, if it has several, gets its own draw.
    """

    def __post_init__(self) -> None:
        self._rng = np.random.default_rng(0)
        self._space: object = None

    def reset(self, info: Mapping[str, Any]) -> None:
        """Start from ``info["seed"]``. Without one, the random numbers carry on."""
        self._space = info.get("action_space")
        if info.get("seed") is not None:
            self._rng = np.random.default_rng(info["seed"])

    def __call__(self, observation: Observation, /) -> Any:
        if isinstance(self._space, Box):
            return self._rng.uniform(self._space.low, self._space.high)
        if "action_mask" not in observation:
            raise InputError("the random policy needs an action_mask in the observation")
        legal = observation["action_mask"] != 0
        if not legal.any(axis=-1).all():
            raise InputError("the action_mask allows no action")
        return (self._rng.random(legal.shape) - ~legal).argmax(axis=-1)
