"""Models that run on torch, and those whose weights are one network's."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch

from l2o_agents.devices import accelerator_name, torch_device
from l2o_agents.models import Model
from l2o_agents.torch_state import load_module, module_arrays
from l2o_envs.core.arrays import Array


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Draw new weights from a seed, without touching torch's own stream."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


class TorchModel(Model):
    """A model on a ``device`` that exists."""

    def __init__(self, settings: Any, seed: int = 0, device: str = "cpu") -> None:
        super().__init__(settings, seed, device)
        self.device = torch_device(device)
        self.hardware = accelerator_name(self.device)


class NetworkModel[NetworkT: torch.nn.Module](TorchModel):
    """Draws its network from the seed, and stores it.

    The network is in evaluation mode, unless a trainer says otherwise during an update.
    """

    def __init__(self, settings: Any, seed: int = 0, device: str = "cpu") -> None:
        super().__init__(settings, seed, device)
        with seeded(seed):
            self.network = self.new_network().to(self.device).eval()

    @abstractmethod
    def new_network(self) -> NetworkT:
        """The untrained network."""

    def weights(self) -> dict[str, Array]:
        return module_arrays(self.network)

    def load_weights(self, weights: Mapping[str, Array]) -> None:
        load_module(self.network, weights)
