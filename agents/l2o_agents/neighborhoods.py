"""A network that picks the neighbourhood, trained by PPO (Schulman et al., 2017).

What an episode gains is mostly decided by its instance. So several rivals play each instance side
by side, and each is paid for how far it ends ahead of their mean, as in POMO (Kwon et al., 2020).
"""

import math
from functools import partial
from typing import Any, Self

import gymnasium
import numpy as np
from pydantic import Field, model_validator

from l2o_envs.core.errors import require

# ruff: noqa: E402
require("sb3_contrib", extra="agents")

from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnvWrapper
from torch import Tensor, nn

from l2o_agents.chooser import NetworkChooser
from l2o_agents.ppo_settings import RolloutSettings
from l2o_agents.sb3.actor_training import ActorTrainer
from l2o_envs.core.arrays import Array, Observation
from l2o_envs.envs.guidance import INSTANCE, RECORD, SEARCH
from l2o_envs.envs.vrp_neighborhood import VRPNeighborhood
from l2o_envs.problems.vrp.instance import VRPInstance
from l2o_envs.problems.vrp.problem import VRP
from l2o_envs.solvers.parameters import preset
from l2o_envs.solvers.vrp.neighborhoods import NEIGHBORHOODS

#: These never vary in training, so the network could make no sense of them.
_UNREAD = "horizon", "unserved", "solved", "fleet", "charge"
_READ = np.flatnonzero([name not in _UNREAD for name in (*SEARCH, *INSTANCE)])
_CALIBRATION_STEPS = 2000
#: The gains in vehicles, current cost and best cost follow the inputs, for the critic alone. A
#: vehicle saved pays off much later, and a critic that sees only costs gives up merging routes.
_GAINS, _FILL = 3, SEARCH.index("fill")


class NeighborhoodChooser(NetworkChooser):
    """Chooses a neighbourhood, on instances of any size and under any budget."""

    environment = "l2o/VRPNeighborhood-v0"
    context, actions = len(_READ), len(NEIGHBORHOODS)
    records = actions, len(RECORD)

    @staticmethod
    def inputs_of(observation: Observation) -> Array:
        context = np.concatenate([observation["search"], observation["instance"]])[_READ]
        return np.concatenate([context, observation["record"].ravel()])


@preset(n_envs=24, n_steps=30, batch_size=360, learning_rate=8e-3, gae_lambda=0.7, ent_coef=0.005)
class NeighborhoodPPOSettings(RolloutSettings):
    """What to train on, and PPO's arguments.

    Attributes
    ----------
    distributions, sizes
        Each instance has one of either, drawn at random.
    rivals
        How many of the environments play each instance.
    n_steps, hold
        An episode has so many choices, each held for so many slices to lift its effect above the
        noise. The search cools in about 120 slices.
    """

    distributions: tuple[str, ...] = Field(("uchoa", "solomon", "pickup-delivery"), min_length=1)
    sizes: tuple[int, ...] = Field((100, 200), min_length=1)
    rivals: int = Field(4, ge=2)
    hold: int = Field(4, ge=1)

    @model_validator(mode="after")
    def _check_rivals(self) -> Self:
        if self.n_envs % self.rivals:
            raise ValueError("n_envs must be a multiple of rivals")
        return self

    def draw(self, rng: np.random.Generator, _: int = 0) -> VRPInstance:
        """An instance to train on."""
        n, family = int(rng.choice(self.sizes)), str(rng.choice(self.distributions))
        return VRP.generate(n, 1, family, int(rng.integers(2**63)))[0]


class Rival(gymnasium.Env[Array, Any]):
    """Episodes of equal length, which pay at the end. Those of one ``team`` share instances."""

    def __init__(
        self, model: NeighborhoodChooser, settings: NeighborhoodPPOSettings, team: tuple[int, int]
    ) -> None:
        self.model, self.settings, self.env = model, settings, VRPNeighborhood(budget=None)
        self.action_space, self._instances = self.env.action_space, np.random.default_rng(team)
        size = len(model.arrays["mean"]) + _GAINS
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (size,))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._steps, instance = 0, self.settings.draw(self._instances)
        return self._inputs(self.env.reset(seed=seed, options={"instance": instance})[0]), {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        for _ in range(self.settings.hold):
            observation = self.env.step(action)[0]
        inputs = self._inputs(observation)
        self._steps += 1
        if self._steps < self.settings.n_steps:
            return inputs, 0.0, False, False, {}
        return inputs, float(inputs[-1]), True, False, {"gain": float(inputs[-1])}

    def _inputs(self, observation: Observation) -> Array:
        guidance, inputs = self.env.guidance, self.model.inputs_of(observation)
        gains = [100 * math.log(guidance.start / x) for x in (guidance.search.cost, guidance.best)]
        saved = 20 * math.log(observation["search"][_FILL] or 1)
        return np.concatenate([self.model.standardised(inputs), [saved, *gains]], dtype=np.float32)


class Leads(VecEnvWrapper):
    """Turns gains and rewards into leads over the mean of the rivals."""

    def __init__(self, venv: DummyVecEnv, rivals: int) -> None:
        super().__init__(venv)
        self.rivals = rivals

    def reset(self) -> Any:
        return self._with_leads(self.venv.reset())

    def step_wait(self) -> Any:
        inputs, rewards, *rest = self.venv.step_wait()
        return self._with_leads(inputs), self._centred(rewards), *rest

    def _with_leads(self, inputs: Any) -> Any:
        inputs[:, -_GAINS:] = self._centred(inputs[:, -_GAINS:])
        return inputs

    def _centred(self, values: Array) -> Array:
        teams = values.reshape(-1, self.rivals, *values.shape[1:])
        centred: Array = (teams - teams.mean(axis=1, keepdims=True)).reshape(values.shape)
        return centred


class Critic(nn.Module):
    """Learns how much of each lead lasts to the end. At first it takes that to be half."""

    def __init__(self, width: int = 16) -> None:
        super().__init__()
        head = nn.Linear(width, _GAINS)
        nn.init.zeros_(head.weight)
        nn.init.zeros_(head.bias)
        self.lasting = nn.Sequential(nn.Linear(len(_READ), width), nn.Tanh(), head, nn.Sigmoid())

    def forward(self, inputs: Tensor) -> Tensor:
        lasting: Tensor = self.lasting(inputs[:, : len(_READ)])
        return (lasting * inputs[:, -_GAINS:]).sum(dim=1, keepdim=True)


class NeighborhoodPPO(ActorTrainer):
    """One update is one episode in each environment."""

    settings_type = NeighborhoodPPOSettings
    model_type = NeighborhoodChooser
    metric = "gain"

    def __init__(
        self, model: NeighborhoodChooser, settings: NeighborhoodPPOSettings, seed: int
    ) -> None:
        super().__init__(model, settings, seed)
        if not model.calibrated:
            env = VRPNeighborhood(max(settings.sizes), settings.draw)
            model.calibrate_in(env, _CALIBRATION_STEPS, seed)
        teams = [(seed, place // settings.rivals) for place in range(settings.n_envs)]
        rivals = DummyVecEnv([partial(Rival, model, settings, team) for team in teams])
        # Standardised advantages and clipped gradients would mute rare, large gains.
        unmuted = {"normalize_advantage": False, "max_grad_norm": 10.0}
        self.prepare(PPO, Leads(rivals, settings.rivals), seed, Critic, gamma=1.0, **unmuted)
