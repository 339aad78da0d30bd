"""Proximal policy optimisation (Schulman et al., 2017) with masks, by sb3-contrib."""

import math
from collections.abc import Mapping
from statistics import fmean
from typing import Self

from pydantic import Field, model_validator
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from l2o_agents.ppo_settings import check_batches
from l2o_agents.sb3.model import SetPolicyModel
from l2o_agents.sb3.policy import SetPolicy
from l2o_agents.sb3.vec_env import make_vec_env
from l2o_agents.torch_state import load_optimizer, optimizer_arrays
from l2o_agents.trainers import Trainer
from l2o_envs.core.arrays import Array
from l2o_envs.core.settings import Settings

_LOGGED = ("value_loss", "entropy_loss", "approx_kl", "clip_fraction")


class MaskablePPOSettings(Settings):
    """The instances to train on, and MaskablePPO's arguments under their own names.

    Attributes
    ----------
    n, distribution
        The environment's. A rollout has ``n`` steps, so each environment ends an episode in it.
    learning_rate
        At the start. It falls linearly to zero.
    gamma
        Below 1, the last edges count less than the first, which favours greedy choices.
    """

    n: int = 20
    distribution: str | None = None
    n_envs: int = 128
    batch_size: int = Field(256, ge=2, le=10**6)
    n_epochs: int = Field(1, ge=1)
    learning_rate: float = Field(2e-3, gt=0)
    gamma: float = Field(1.0, ge=0, le=1)
    gae_lambda: float = Field(0.9, ge=0, le=1)
    clip_range: float = Field(0.2, gt=0)
    ent_coef: float = Field(0.05, ge=0)

    @model_validator(mode="after")
    def _check_batches(self) -> Self:
        check_batches(self.n_envs, self.n, self.batch_size)
        return self


class MaskablePPOTrainer(Trainer):
    """One update is one rollout and its gradient steps.

    SB3 draws from the global generators of torch, NumPy and Python, so this seeds them.
    """

    settings_type = MaskablePPOSettings
    model_type = SetPolicyModel

    def __init__(self, model: SetPolicyModel, settings: MaskablePPOSettings, seed: int) -> None:
        super().__init__(model, settings, seed)
        source = {"n", "distribution", "n_envs"}
        self.ppo = MaskablePPO(
            SetPolicy,
            make_vec_env(model.environment, **settings.model_dump(include=source)),
            n_steps=settings.n,
            policy_kwargs={
                "features": model.network.features,
                **model.settings.model_dump(include={"width", "layers"}),
            },
            seed=seed % 2**32,
            device=model.device,
            **settings.model_dump(exclude=source),
        )
        self.ppo.set_logger(Logger(folder=None, output_formats=[]))
        policy = self.ppo.policy
        assert isinstance(policy, SetPolicy)
        policy.network.load_state_dict(model.network.state_dict())
        model.network = policy.network

    def update(self, progress: float) -> dict[str, float]:
        return ppo_update(self.ppo, self.settings.learning_rate, progress, "objective")

    def state(self) -> dict[str, Array]:
        return optimizer_arrays(self.ppo.policy.optimizer)

    def restore(self, state: Mapping[str, Array]) -> None:
        load_optimizer(self.ppo.policy.optimizer, state)


def ppo_update(
    ppo: PPO | MaskablePPO, first_rate: float, progress: float, key: str
) -> dict[str, float]:
    """Learn from one rollout. The first metric is the mean of a key of the infos."""
    episodes, rate = _Collector(key), first_rate * max(0.0, 1 - progress)
    ppo.lr_schedule = ConstantSchedule(rate)
    ppo.learn(ppo.n_steps * ppo.n_envs, episodes, reset_num_timesteps=False)
    logged = {name: float(ppo.logger.name_to_value[f"train/{name}"]) for name in _LOGGED}
    return {key: fmean(episodes.values or [math.nan]), **logged, "learning_rate": rate}


class _Collector(BaseCallback):
    """Collects a value from each info that has it."""

    def __init__(self, key: str) -> None:
        super().__init__()
        self.key, self.values = key, list[float]()

    def _on_step(self) -> bool:
        self.values += [info[self.key] for info in self.locals["infos"] if self.key in info]
        return True
