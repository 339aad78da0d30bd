"""Neural Integer Optimization (Khalil, Trivedi and Dilkina, 2019).

One recurrent network serves all variables, each with a state of its own, so a model plays programs
of any size. It says how much each variable's move should cost in the next projection.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field

from l2o_envs.core.errors import require

# ruff: noqa: E402
require("torch", extra="agents")

import torch
from torch import Tensor, nn

from l2o_agents.network_model import NetworkModel
from l2o_envs.core.arrays import Floats, Observation
from l2o_envs.core.errors import AgentNotResetError
from l2o_envs.core.settings import Settings
from l2o_envs.envs.feasibility_pump import Brief
from l2o_envs.solvers.mip.pump_features import FEATURES

DIRECTION, INTEGER = map(list(FEATURES).index, ("direction", "integer"))
#: Factors that bring the features to a size near 1; all others get 2. Blind to the direction, the
#: network treats a binary and its complement alike.
_GAINS = {"direction": 0.0, "violated_load": 6.0, "chronic_load": 12.0}


class PumpSettings(Settings):
    """The network and its noise.

    Attributes
    ----------
    width
        The size of each variable's state.
    noise
        The deviation of the noise on the moves' costs, whose root mean square is 1.
    gusts
        Outside training, each step multiplies the noise by a log-normal factor with this deviation.
        The strong steps serve as restarts.
    """

    width: int = Field(24, ge=1, le=1024)
    noise: float = Field(0.3, ge=0)
    gusts: float = Field(0.8, ge=0, le=10)


class PumpNetwork(nn.Module):
    """A linear rule plus a GRU. Untrained, it gives all moves about the same cost."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.encoder = nn.Linear(len(FEATURES), width)
        self.memory = nn.GRUCell(width, width)
        self.head = nn.Linear(width, 1)
        self.rule = nn.Linear(len(FEATURES), 1, bias=False)
        nn.init.zeros_(self.rule.weight)
        nn.init.ones_(self.head.bias)
        self.gains: Tensor
        self.register_buffer("gains", torch.tensor([_GAINS.get(name, 2.0) for name in FEATURES]))

    def forward(self, features: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The integers' costs and the next states. All axes but the last two are a batch."""
        seen, integer = features * self.gains, features[..., INTEGER]
        encoded = torch.relu(self.encoder(seen)).flatten(0, -2)
        state = self.memory(encoded, state.flatten(0, -2)).view_as(state)
        costs = (self.head(state) + self.rule(seen))[..., 0] * integer
        # The LP ignores the scale, so the network could otherwise grow until it drowns the noise.
        mean_square = costs.square().sum(-1, keepdim=True) / integer.sum(-1, keepdim=True).clamp(1)
        return costs * (mean_square + 1e-12).rsqrt(), state


class NeuralPump(NetworkModel[PumpNetwork]):
    """A positive cost holds an integer at its rounded value, and a negative one draws it away."""

    settings_type = PumpSettings
    environment = "l2o/FeasibilityPump-v0"

    def __init__(self, settings: PumpSettings, seed: int = 0, device: str = "cpu") -> None:
        super().__init__(settings, seed, device)
        self._brief: Brief | None = None

    def reset(self, info: Mapping[str, Any]) -> None:
        """Begin an episode, with ``info["seed"]`` for the noise."""
        self._brief, self._rng = info["brief"], np.random.default_rng(info.get("seed", 0))
        self._state = torch.zeros(info["instance"].n, self.settings.width, device=self.device)

    @torch.inference_mode()
    def __call__(self, observation: Observation, /) -> Floats:
        if self._brief is None:
            raise AgentNotResetError
        n = len(self._state)
        point, features = observation["point"][:n], observation["features"][:n]
        costs, self._state = self.network(torch.tensor(features, device=self.device), self._state)
        deviation = self.settings.noise * self._rng.lognormal(0, self.settings.gusts)
        weights = costs.numpy(force=True) + self._rng.normal(0, deviation, n)
        targets = self._brief.domains.rounded(point) + features[:, DIRECTION] * (weights < 0)
        return self._brief.towards(point, targets, np.abs(weights))

    def new_network(self) -> PumpNetwork:
        return PumpNetwork(self.settings.width)
