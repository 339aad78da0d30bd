"""A network that picks the heuristic, trained by PPO (Schulman et al., 2017) with masks."""

from functools import partial
from typing import Any

import gymnasium
import numpy as np

from l2o_envs.core.errors import require

# ruff: noqa: E402
require("sb3_contrib", extra="agents")

from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv

from l2o_agents.chooser import NetworkChooser
from l2o_agents.heuristics.model import INPUTS, RECORDS, EpisodeSettings, HeuristicModel, raw_inputs
from l2o_agents.ppo_settings import RolloutSettings
from l2o_agents.sb3.actor_training import ActorTrainer
from l2o_envs.core.arrays import Array, Observation
from l2o_envs.envs.bnb_heuristic import BnBHeuristic
from l2o_envs.solvers.parameters import preset

#: So many steps of a random policy show the sizes of the inputs.
_CALIBRATION_STEPS = 200


class LearnedChooser(HeuristicModel, NetworkChooser):
    """Chooses a heuristic, or none."""

    actions = 1 + RECORDS[0]
    inputs_of = staticmethod(raw_inputs)


class _Standardised(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Gives the model's inputs and the budget used, and pays only for what the actions gain."""

    def __init__(self, settings: EpisodeSettings, model: LearnedChooser) -> None:
        self.rules: BnBHeuristic = settings.environment()
        super().__init__(self.rules)
        self.model = model
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (INPUTS + 1,))

    def reset(self, **arguments: Any) -> tuple[Array, dict[str, Any]]:
        observation, info = self.rules.reset(**arguments)
        self._given = self.rules.forecast()
        return self._inputs(observation), info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        observation, reward, ended, truncated, info = self.rules.step(action)
        gain, self._given = reward - self._given, 0.0
        return self._inputs(observation), gain, ended, truncated, info

    def _inputs(self, observation: Observation) -> Array:
        inputs = self.model.standardised(raw_inputs(observation))
        return np.append(inputs, 4 * observation["budget_used"] - 2).astype(np.float32)


@preset(n_envs=8, n_steps=48, batch_size=128, n_epochs=4, gae_lambda=0.7)
class HeuristicPPOSettings(EpisodeSettings, RolloutSettings):
    """The programs to train on, and MaskablePPO's arguments."""


class HeuristicPPO(ActorTrainer):
    """Steps differ in their work, so rewards are not discounted by the step."""

    settings_type = HeuristicPPOSettings
    model_type = LearnedChooser
    metric = "objective"

    def __init__(self, model: LearnedChooser, settings: HeuristicPPOSettings, seed: int) -> None:
        super().__init__(model, settings, seed)
        if not model.calibrated:
            with settings.environment() as env:
                model.calibrate_in(env, _CALIBRATION_STEPS, seed)
        venv = DummyVecEnv([partial(_Standardised, settings, model)] * settings.n_envs)
        self.prepare(MaskablePPO, venv, seed, [64], gamma=1.0)
