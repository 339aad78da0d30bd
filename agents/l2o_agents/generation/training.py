"""Training a ``LearnedGenerator`` by Stable-Baselines3's PPO (Schulman et al., 2017)."""

from functools import partial
from itertools import cycle, islice

from pydantic import Field

from l2o_envs.core.errors import InputError, require

# ruff: noqa: E402
require("sb3_contrib", extra="agents")

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import Tensor, nn

from l2o_agents.generation.climb import FACTS, MUTATORS, PICTURE
from l2o_agents.generation.model import LearnedGenerator
from l2o_agents.generation.practice import Practice
from l2o_agents.ppo_settings import RolloutSettings
from l2o_agents.sb3.actor_training import ActorTrainer
from l2o_envs.envs.instance_generation import InstanceGeneration
from l2o_envs.scenarios.hardening.setup import load_yardstick
from l2o_envs.solvers.parameters import preset


@preset(n_envs=12, n_steps=48, batch_size=192, gae_lambda=0.6)
class GeneratorPPOSettings(RolloutSettings):
    """What to train on, and PPO's arguments under their own names.

    Attributes
    ----------
    opponent, budget, cutoff
        The environment's. The opponent is a tuning target on the TSP.
    sizes
        The environments take these numbers of cities in turn.
    """

    opponent: str = "tsp-lk"
    sizes: tuple[int, ...] = Field((40, 50, 60), min_length=1)
    budget: int = 200
    cutoff: float = 4e7
    gamma: float = Field(0.95, ge=0, le=1)


class Critic(nn.Module):
    """Sees all but the cells, by which it would learn each episode by heart."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Linear(FACTS + 1, width), nn.Tanh())
        self.head = nn.Linear(width, 1)
        # Most rewards are 0, and the noise of a critic that starts at random would hide the rest.
        nn.init.zeros_(self.head.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        value: Tensor = self.head(self.body(torch.cat([inputs[:, :FACTS], inputs[:, PICTURE:]], 1)))
        return value


class GeneratorPPO(ActorTrainer):
    """PPO on several sizes of instance at once, with a critic that does not see the cells."""

    settings_type = GeneratorPPOSettings
    model_type = LearnedGenerator
    metric = "gain"

    def __init__(self, model: LearnedGenerator, settings: GeneratorPPOSettings, seed: int) -> None:
        super().__init__(model, settings, seed)
        yardstick = load_yardstick(settings.opponent, cutoff=settings.cutoff, test_seeds=1)
        if tuple(yardstick.editor.mutators) != MUTATORS:
            raise InputError(
                f"the model edits TSP instances, which {settings.opponent} does not solve"
            )
        sizes = islice(cycle(settings.sizes), settings.n_envs)
        games = [InstanceGeneration(yardstick, n=n, budget=settings.budget) for n in sizes]
        venv = DummyVecEnv([partial(Practice, game) for game in games])
        self.prepare(PPO, venv, seed, Critic, gamma=settings.gamma)
