"""A set network that can be stored, and that plays instances of any size."""

from collections.abc import Callable

import torch
from pydantic import Field

from l2o_agents.network_model import NetworkModel
from l2o_agents.sb3.knapsack_features import KnapsackFeatures
from l2o_agents.sb3.network import Features, SetNetwork
from l2o_agents.sb3.tsp_features import TSPFeatures
from l2o_envs.core.arrays import Observation
from l2o_envs.core.errors import InputError, choose
from l2o_envs.core.settings import Settings

#: Makes each environment's features, given the length of the shortlist.
FEATURES: dict[str, Callable[[int], Features]] = {
    "l2o/TSPConstruct-v0": TSPFeatures,
    "l2o/Knapsack-v0": KnapsackFeatures,
}


class SetPolicySettings(Settings):
    """What the network plays, how many candidates it weighs at a step, and its size."""

    environment: str = "l2o/TSPConstruct-v0"
    shortlist: int = 20
    width: int = Field(64, ge=1, le=1024)
    layers: int = Field(3, ge=0, le=32)


class SetPolicyModel(NetworkModel[SetNetwork]):
    """A policy that takes the legal action which its network rates highest."""

    settings_type = SetPolicySettings

    def __init__(self, settings: SetPolicySettings, seed: int = 0, device: str = "cpu") -> None:
        self.environment = settings.environment
        super().__init__(settings, seed, device)

    def new_network(self) -> SetNetwork:
        features = choose("environment", self.environment, FEATURES)(self.settings.shortlist)
        return SetNetwork(features, self.settings.width, self.settings.layers)

    def check_observation(self, observation: Observation) -> None:
        super().check_observation(observation)
        if "tour" in observation:
            raise InputError(f"the model is made for {self.environment} without mode='insert'")

    @torch.inference_mode()
    def __call__(self, observation: Observation, /) -> int:
        batch = {
            key: torch.tensor(array[None], device=self.device) for key, array in observation.items()
        }
        logits, _ = self.network(batch)
        return int(logits.masked_fill(batch["action_mask"] == 0, -torch.inf).argmax())
