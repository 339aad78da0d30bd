"""``InstanceGeneration`` with one attempt at an edit as its action, for a learner to train on."""

from contextlib import suppress
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from l2o_agents.generation.climb import CHOICES, LEVEL_SCALE, PICTURE, attempt, edit_of, picture
from l2o_envs.core.arrays import Array
from l2o_envs.envs.instance_generation import InstanceGeneration
from l2o_envs.scenarios.tuning.target import TRAINING_SEEDS

#: The runs on new seeds that say what a kept instance is worth.
_AUDIT = 8


class Practice(gymnasium.Env[Array, Any]):
    """Pays for each mutant that is kept what it gains on new seeds.

    The environment takes luck back only at the end. A learner that discounts would come to like
    edits that change nothing, because each is another chance of a lucky measurement. After the
    picture, an observation has the gain so far, which is for the critic alone.
    """

    def __init__(self, env: InstanceGeneration) -> None:
        self.env = env
        self.observation_space = spaces.Box(-np.inf, np.inf, (PICTURE + 1,))
        self.action_space = spaces.MultiDiscrete(list(CHOICES))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._seen, _ = self.env.reset(seed=int(self.np_random.integers(2**63)))
        self._origin, self._gain = self._audit(), 0.0
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        kept, before, ended = self._kept(), self._gain, False
        trial = attempt(self.env.brief, self._seen, edit_of(action, self.np_random))
        with suppress(StopIteration):
            probe = next(trial)
            while not ended:
                self._seen, _, ended, _, _ = self.env.step(probe)
                probe = trial.send(self._seen)
        if self._kept() != kept:
            self._gain = self._audit() - self._origin
        info = {"gain": self._gain} if ended else {}
        return self._observe(), self._gain - before, ended, False, info

    def _kept(self) -> Any:
        assert self.env.pedigree is not None
        return self.env.pedigree.kept[0].instance

    def _audit(self) -> float:
        seeds = self.np_random.integers(TRAINING_SEEDS, size=_AUDIT).tolist()
        return self.env.gauge.level(self.env.gauge.tally(self._kept(), seeds).cost)

    def _observe(self) -> Array:
        return np.concatenate([picture(self._seen), [self._gain / LEVEL_SCALE]], dtype=np.float32)
