"""A generator whose network chooses each edit of a hill climb, for any number of cities."""

from collections.abc import Generator, Mapping
from typing import Any

import numpy as np
from pydantic import Field

from l2o_envs.core.errors import InputError, require

# ruff: noqa: E402
require("torch", extra="agents")

import torch
from torch import Tensor, nn

from l2o_agents.generation.climb import (
    CHANNELS,
    CHOICES,
    FACTS,
    FORCES,
    MUTATORS,
    PICTURE,
    SHAPES,
    SIDE,
    attempt,
    edit_of,
    picture,
)
from l2o_agents.network_model import NetworkModel
from l2o_envs.core.arrays import Array, Floats, Observation
from l2o_envs.core.errors import AgentNotResetError
from l2o_envs.core.settings import Settings
from l2o_envs.scenarios.hardening.actions import Brief

_FILTERS = 8


class EditNetwork(nn.Module):
    """The logits of the three choices, side by side. They start at zero.

    A mutator and a force each have a logit of their own beside that of the pair, so that what is
    learned of one pair carries over to the others. The cells' logits come from convolutions.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.sizes = [len(MUTATORS), FORCES, CHOICES[0], SHAPES]
        self.body = nn.Sequential(nn.Linear(FACTS, width), nn.Tanh())
        self.head = nn.Linear(width, sum(self.sizes))
        self.local = nn.Conv2d(CHANNELS, _FILTERS, 3, padding=1)
        self.context = nn.Linear(width, _FILTERS)
        self.place = nn.Conv2d(_FILTERS, 1, 3, padding=1, bias=False)
        for parameter in *self.head.parameters(), *self.place.parameters():
            nn.init.zeros_(parameter)

    def forward(self, inputs: Tensor) -> Tensor:
        whole = self.body(inputs[:, :FACTS])
        # In training, more follows the picture for the critic alone.
        cells = inputs[:, FACTS:PICTURE].unflatten(1, (CHANNELS, SIDE, SIDE))  # type: ignore[no-untyped-call]
        places = self.place(torch.tanh(self.local(cells) + self.context(whole)[..., None, None]))
        mutators, forces, pairs, shapes = self.head(whole).split(self.sizes, dim=1)
        moves = pairs + (mutators[:, :, None] + forces[:, None]).flatten(1)
        return torch.cat([moves, places.flatten(1), shapes], dim=1)


class GeneratorSettings(Settings):
    """The size of the network."""

    width: int = Field(32, ge=1, le=1024)


class LearnedGenerator(NetworkModel[EditNetwork]):
    """Draws each edit with the probabilities that its network gives, as it did in training."""

    settings_type = GeneratorSettings
    environment = "l2o/InstanceGeneration-v0"

    def __init__(self, settings: GeneratorSettings, seed: int = 0, device: str = "cpu") -> None:
        super().__init__(settings, seed, device)
        self._climb: Generator[Floats | None, Observation] | None = None

    def new_network(self) -> EditNetwork:
        return EditNetwork(self.settings.width)

    def reset(self, info: Mapping[str, Any]) -> None:
        """Begin an episode, with ``info["seed"]`` for the draws."""
        if info["brief"].mutators != MUTATORS:
            raise InputError("this model edits TSP instances, and the episode has other mutators")
        self._climb = self._actions(info["brief"], np.random.default_rng(info.get("seed", 0)))
        next(self._climb)

    def __call__(self, observation: Observation, /) -> Any:
        if self._climb is None:
            raise AgentNotResetError
        return self._climb.send(observation)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_climb": None}  # a generator cannot be copied

    @torch.inference_mode()
    def logits(self, observation: Observation) -> list[Array]:
        """Those of the pairs of a mutator and a force, of the cells, and of the shapes."""
        row = self.network(torch.from_numpy(picture(observation))[None].to(self.device))[0]
        return [part.numpy(force=True) for part in row.split(CHOICES)]

    def _actions(
        self, brief: Brief, rng: np.random.Generator
    ) -> Generator[Floats | None, Observation]:
        observation = yield None
        while True:
            choice = np.array(
                [np.argmax(x + rng.gumbel(size=len(x))) for x in self.logits(observation)]
            )
            observation = yield from attempt(brief, observation, edit_of(choice, rng))
