"""A small network that chooses among some methods: primal heuristics, or neighbourhoods."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from l2o_agents.network_model import seeded
from l2o_agents.record_model import RecordModel
from l2o_agents.torch_state import load_module, module_arrays
from l2o_baselines.random_policy import RandomPolicy
from l2o_envs.core.arrays import Array, Observation
from l2o_envs.core.settings import Settings

#: An update moves a weight by about the learning rate, which is slow for a logit's own constant.
_CONSTANT_GAIN = 5.0


class Chooser(nn.Module):
    """Each action's logit: a constant, a term of the situation, and a term of its own record.

    The record's term is one function for all. Actions without a record come first. All three terms
    start at zero.
    """

    def __init__(self, context: int, records: tuple[int, int], actions: int, width: int) -> None:
        super().__init__()
        self.sizes, self.records = [context, math.prod(records)], records
        self.constant = nn.Parameter(torch.zeros(actions))
        self.node, self.record = (
            nn.Sequential(nn.Linear(size, width), nn.Tanh(), nn.Linear(width, logits, bias=False))
            for size, logits in ((context, actions), (records[1], 1))
        )
        for term in self.node, self.record:
            nn.init.zeros_(term.get_parameter("2.weight"))

    def forward(self, inputs: Tensor) -> Tensor:
        """In training, more follows the table for the critic alone."""
        context, table = torch.split(inputs[..., : sum(self.sizes)], self.sizes, -1)
        own = self.record(torch.unflatten(table, -1, self.records))[..., 0]
        own = nn.functional.pad(own, (len(self.constant) - self.records[0], 0))
        logits: Tensor = _CONSTANT_GAIN * self.constant + self.node(context) + own
        return logits


class ChooserSettings(Settings):
    """The network's width, and how freely it acts: at 1 as in training, at 0 greedily."""

    width: int = Field(16, ge=1, le=1024)
    temperature: float = Field(1.0, ge=0)


class NetworkChooser(RecordModel):
    """Draws an action from its network's logits. The network is so small that it stays on a CPU."""

    settings_type = ChooserSettings
    actions: ClassVar[int]

    def __init__(self, settings: ChooserSettings, seed: int = 0, device: str = "cpu") -> None:
        super().__init__(settings, seed, device)
        with seeded(seed):
            self.network = Chooser(self.context, self.records, self.actions, settings.width)
        self.reset({})

    @staticmethod
    @abstractmethod
    def inputs_of(observation: Observation) -> Array:
        """An observation as one raw input."""

    def calibrate_in(self, env: Any, steps: int, seed: int) -> None:
        """Standardise as suits what a random policy sees."""
        policy, inputs = RandomPolicy(), []
        observation, _ = env.reset(seed=seed)
        for _ in range(steps):
            inputs.append(self.inputs_of(observation))
            observation, _, ended, _, _ = env.step(policy(observation))
            if ended:
                observation, _ = env.reset()
        self.calibrate(inputs)

    def reset(self, info: Mapping[str, Any]) -> None:
        """Start from ``info["seed"]``."""
        self._rng = np.random.default_rng(info.get("seed", 0))

    @torch.inference_mode()
    def __call__(self, observation: Observation, /) -> int:
        inputs = torch.from_numpy(self.standardised(self.inputs_of(observation))).float()
        logits = self.network(inputs).numpy()
        drawn = logits + self.settings.temperature * self._rng.gumbel(size=len(logits))
        return int(np.where(observation["action_mask"], drawn, -np.inf).argmax())

    def weights(self) -> dict[str, Array]:
        return super().weights() | module_arrays(self.network)

    def load_weights(self, weights: Mapping[str, Array]) -> None:
        super().load_weights({k: v for k, v in weights.items() if k in self.arrays})
        load_module(self.network, {k: v for k, v in weights.items() if k not in self.arrays})
