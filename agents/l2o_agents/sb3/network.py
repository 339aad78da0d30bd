"""A network that chooses one item of a set, after Deep Sets (Zaheer et al., 2017).

Every item goes through the same layers and learns of the others only by their mean. So the
logits follow any renumbering of the items, no weight depends on their number, and the time is
linear in it. The candidates of a whole batch are packed into one list, in which items that are
taken or are padding have no place and cost nothing.
"""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn

#: The logit of an item that is no candidate. It is finite, so that the entropy is defined.
PASSED_OVER = -1e4


class Candidates(NamedTuple):
    """The items worth choosing in a batch of states, at least one for each state.

    Attributes
    ----------
    rows, actions, features
        For each candidate: its state, the action that chooses it, and a vector that describes it.
    base, scale
        For each state: its value is ``base + scale * output``, which keeps what the network
        must learn near 1 at every size.
    """

    rows: Tensor
    actions: Tensor
    features: Tensor
    base: Tensor
    scale: Tensor


class Features(Protocol):
    """All that the network knows of an environment.

    Attributes
    ----------
    size
        The length of a candidate's vector.
    keys
        The parts of the observation that it reads.
    """

    size: int
    keys: tuple[str, ...]

    def __call__(self, observations: Mapping[str, Tensor], /) -> Candidates: ...


class SetNetwork(nn.Module):
    """Maps a batch of observations to a logit for each item and a value for each state."""

    def __init__(self, features: Features, width: int, layers: int) -> None:
        super().__init__()
        self.features = features
        self.embed = nn.Linear(features.size, width)
        self.layers = nn.ModuleList(_Layer(width) for _ in range(layers))
        self.actor = nn.Linear(width, 1)
        self.critic = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, observations: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        rows, actions, features, base, scale = self.features(observations)
        counts = torch.bincount(rows)[:, None]
        items = self.embed(features).relu()
        for layer in self.layers:
            items = layer(items, rows, counts)
        logits = items.new_full(observations["action_mask"].shape, PASSED_OVER)
        logits[rows, actions] = self.actor(items)[:, 0]
        return logits, base + scale * self.critic(_means(items, rows, counts))[:, 0]


class _Layer(nn.Module):
    """Updates each item from itself and from the mean of its set."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.own, self.others = nn.Linear(width, width, bias=False), nn.Linear(width, width)

    def forward(self, items: Tensor, rows: Tensor, counts: Tensor) -> Tensor:
        context = self.others(_means(items, rows, counts)).index_select(0, rows)
        return items + torch.relu(self.own(items) + context)


def _means(items: Tensor, rows: Tensor, counts: Tensor) -> Tensor:
    return items.new_zeros(len(counts), items.shape[1]).index_add(0, rows, items) / counts
