"""What REINFORCE compares a sampled tour's length with."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np
import torch
from scipy.stats import ttest_1samp
from torch import nn

from l2o_agents.network_model import seeded
from l2o_agents.routing.constructive.decoding import roll_out
from l2o_agents.routing.constructive.network import ConstructiveNetwork, Encoding
from l2o_agents.routing.encoders import Backbone, EncoderSettings
from l2o_agents.routing.graph import Graph
from l2o_agents.torch_state import load_module, load_optimizer, module_arrays, optimizer_arrays
from l2o_envs.core.arrays import Array, Floats, Ints

_PREFIX = "baseline."


class Baseline(ABC):
    """Expects a length of each instance, and learns from the tours that were sampled."""

    @abstractmethod
    def __call__(self, encoding: Encoding, starts: Ints, lengths: Floats) -> Floats:
        """What to subtract from the ``lengths`` (batch, tours) of tours from these starts."""

    def state(self) -> dict[str, Array]:
        """What it has learned."""
        return {}

    def restore(self, state: Mapping[str, Array]) -> None:  # noqa: B027
        """Take that back."""


class Shared(Baseline):
    """The mean over the instance's tours (Kwon et al., 2020)."""

    def __call__(self, encoding: Encoding, starts: Ints, lengths: Floats) -> Floats:
        return np.asarray(lengths.mean(axis=1, keepdims=True))


class GreedyRollout(Baseline):
    """The greedy tour of the best network so far (Kool, van Hoof and Welling, 2019).

    Every so often the network in training plays the same instances, and takes that one's place if
    a one-sided paired t-test finds it better.
    """

    #: The instances of one test, and the share of the batches that go into tests.
    TRIALS, EVERY = 64, 4

    def __init__(self, network: ConstructiveNetwork) -> None:
        self.network, self.champion = network, copy.deepcopy(network).requires_grad_(False).eval()
        self.calls, self.leads = 0, list[float]()

    def __call__(self, encoding: Encoding, starts: Ints, lengths: Floats) -> Floats:
        expected, _ = roll_out(self.champion, self.champion.encode(encoding.points), starts)
        self.calls += 1
        if self.calls % self.EVERY == 0:
            found, _ = roll_out(self.network, encoding, starts)
            self.leads += (expected - found).mean(axis=1).tolist()
        if len(self.leads) >= self.TRIALS:
            if any(self.leads) and ttest_1samp(self.leads, 0, alternative="greater").pvalue < 0.05:
                self.champion.load_state_dict(self.network.state_dict())
            self.leads.clear()
        return expected

    def state(self) -> dict[str, Array]:
        return module_arrays(self.champion, _PREFIX)

    def restore(self, state: Mapping[str, Array]) -> None:
        load_module(self.champion, state, _PREFIX)


class Critic(Baseline):
    """The estimate of a second network, with an encoder of its own (Bello et al., 2017)."""

    def __init__(self, settings: EncoderSettings, seed: int, device: torch.device) -> None:
        with seeded(seed):
            self.network = _CriticNetwork(settings).to(device)
        self.optimizer = torch.optim.Adam(self.network.parameters(), 2e-3, fused=True)

    def __call__(self, encoding: Encoding, starts: Ints, lengths: Floats) -> Floats:
        expected = self.network(encoding.places.new_tensor(encoding.points, dtype=torch.float32))
        self.optimizer.zero_grad()
        torch.autograd.backward((expected - expected.new_tensor(lengths)).square().mean())
        self.optimizer.step()
        return np.asarray(expected.numpy(force=True), np.float64)

    def state(self) -> dict[str, Array]:
        return module_arrays(self.network, _PREFIX) | optimizer_arrays(self.optimizer, "critic")

    def restore(self, state: Mapping[str, Array]) -> None:
        load_module(self.network, state, _PREFIX)
        load_optimizer(self.optimizer, state, "critic")


class _CriticNetwork(nn.Module):
    """Sums what each city adds to the tour, in units of the typical distance to a near city."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        self.settings, self.backbone = settings, Backbone(settings)
        self.share = nn.Linear(settings.width, 1)
        nn.init.zeros_(self.share.weight)
        nn.init.constant_(self.share.bias, 0.7)

    def forward(self, points: torch.Tensor) -> torch.Tensor:
        graph = Graph(points, self.settings)
        cities = self.backbone(graph).cities.float()
        with torch.autocast(points.device.type, enabled=False):
            length: torch.Tensor = (self.share(cities) * graph.unit).sum(1)
        return length
