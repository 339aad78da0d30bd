"""Training a ``LearnedConfigurator`` by PPO (Schulman et al., 2017), with sb3-contrib's masks."""

from functools import partial
from typing import Annotated, Self

from pydantic import Field, model_validator

from l2o_envs.core.errors import require

# ruff: noqa: E402
require("sb3_contrib", extra="agents")

from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv

from l2o_agents.ppo_settings import RolloutSettings
from l2o_agents.sb3.actor_training import ActorTrainer
from l2o_agents.tuning.model import LearnedConfigurator
from l2o_agents.tuning.practice import Practice
from l2o_envs.scenarios.tuning.catalog import load_target
from l2o_envs.solvers.parameters import preset

_Share = Annotated[float, Field(gt=0)]


@preset(ent_coef=0.002)
class ConfiguratorPPOSettings(RolloutSettings):
    """What to train on, and MaskablePPO's under their own names.

    Attributes
    ----------
    targets
        Names or TOML files. With none, all episodes are synthetic.
    synthetic
        The share of the environments that play random targets instead.
    budgets
        The least and the most of a target's own budget that an episode has.
    """

    targets: tuple[str, ...] = ("tsp-lk-surrogate", "sat-cadical-surrogate")
    synthetic: float = Field(0.25, ge=0, le=1)
    budgets: tuple[_Share, _Share] = (0.25, 1.25)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.budgets[0] > self.budgets[1]:
            raise ValueError("budgets has the least share first, and then the most")
        return self


class ConfiguratorPPO(ActorTrainer):
    """Moves differ in the work that they take, so rewards are not discounted by the step."""

    settings_type = ConfiguratorPPOSettings
    model_type = LearnedConfigurator
    metric = "gain"

    def __init__(
        self, model: LearnedConfigurator, settings: ConfiguratorPPOSettings, seed: int
    ) -> None:
        super().__init__(model, settings, seed)
        targets = [load_target(name) for name in settings.targets]
        # Episodes differ tenfold in length. Shares of the environments are shares of the steps.
        real = settings.n_envs - round(settings.synthetic * settings.n_envs) if targets else 0
        places = [k % len(targets) if k < real else None for k in range(settings.n_envs)]
        venv = DummyVecEnv([partial(Practice, targets, k, settings.budgets) for k in places])
        self.prepare(MaskablePPO, venv, seed, [64, 64], gamma=1.0)
