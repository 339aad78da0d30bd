"""The attention model (Kool, van Hoof and Welling, 2019), with POMO's decoder (Kwon et al., 2020).

It departs from both so that it learns in minutes on a CPU and carries over to other sizes:

- It sees only offsets between cities, in units of the typical distance to a neighbour.
- Every attention head, and the pointer, subtracts a multiple of the distance from its logits.
- Layers are normalised first, the decoder has a feed-forward block, and logits are not clipped.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

NEIGHBORS = 6
#: The distance added to a visited city, which takes it out of every softmax.
_FAR = 1e30


class Encoding(NamedTuple):
    """What the decoder needs of a batch of instances, computed once for all steps."""

    places: Tensor  # (batch, n, 2)
    distances: Tensor  # (batch, n, n)
    as_first: Tensor  # (batch, n, width)
    as_current: Tensor
    pointer_keys: Tensor
    glimpse_keys: Tensor  # (batch, heads, n, width / heads)
    glimpse_values: Tensor


class Attention(nn.Module):
    """Multi-head attention that prefers near cities, and knows in which direction they lie.

    Keys and values get a linear function of their city's place. The softmax ignores a shift of
    all keys, and the asker's own place is taken out of the result, so only offsets remain.
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width, bias=False)
        self.key_place = nn.Linear(2, width, bias=False)
        self.value_place = nn.Linear(2, width, bias=False)
        self.out = nn.Linear(width, width)

    def memory(self, cities: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """The keys and values of the cities."""
        keys, values = self.key_value(cities).chunk(2, dim=-1)
        keys, values = keys + self.key_place(places), values + self.value_place(places)
        return self._split(keys).contiguous(), self._split(values).contiguous()

    def forward(
        self, askers: Tensor, places: Tensor, bias: Tensor, keys: Tensor, values: Tensor
    ) -> Tensor:
        """What each asker finds from its place, with ``bias`` added to the logits."""
        queries = self._split(self.query(askers))
        if queries.is_cpu and queries.dtype == torch.bfloat16:  # the fused gradient is 8x slower
            found = (queries * keys.shape[-1] ** -0.5 @ keys.mT + bias).softmax(-1) @ values
        else:
            found = functional.scaled_dot_product_attention(queries, keys, values, bias)
        out: Tensor = self.out(found.transpose(1, 2).flatten(2) - self.value_place(places))
        return out

    def _split(self, vectors: Tensor) -> Tensor:
        return torch.unflatten(vectors, -1, (self.heads, -1)).transpose(1, 2)


def feed_forward(width: int, hidden: int) -> nn.Sequential:
    """A transformer's second block, without its residual."""
    return nn.Sequential(
        nn.LayerNorm(width), nn.Linear(width, hidden), nn.ReLU(True), nn.Linear(hidden, width)
    )


class EncoderLayer(nn.Module):
    """One round in which every city looks at the others."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.norm, self.attention = nn.LayerNorm(width), Attention(width, heads)
        self.feed_forward = feed_forward(width, 2 * width)

    def forward(self, cities: Tensor, places: Tensor, bias: Tensor) -> Tensor:
        normed = self.norm(cities)
        memory = self.attention.memory(normed, places)
        cities = cities + self.attention(normed, places, bias, *memory)
        out: Tensor = cities + self.feed_forward(cities)
        return out


class AttentionNetwork(nn.Module):
    """Encodes the cities once, then scores the next city of any number of partial tours."""

    slopes: Tensor

    def __init__(self, layers: int, width: int, heads: int) -> None:
        super().__init__()
        # From heads that see a city's neighbours to heads that see its region.
        self.register_buffer("slopes", -torch.logspace(2, -1, heads, base=2).view(-1, 1, 1))
        self.embed = nn.Linear(3 * NEIGHBORS, width)
        self.layers = nn.ModuleList(EncoderLayer(width, heads) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.roles = nn.Linear(width, 3 * width)
        self.way_home = nn.Linear(2, width, bias=False)
        self.glimpse = Attention(width, heads)
        self.feed_forward = feed_forward(width, 2 * width)
        self.pointer_place = nn.Linear(2, width, bias=False)
        self.pointer_slope = nn.Parameter(torch.tensor(2.0))

    def encode(self, points: Tensor) -> Encoding:
        """Look at a batch of point sets of one size."""
        places, distances, surroundings = _local_view(points)
        cities = self.embed(surroundings)
        bias = self._bias(distances.to(cities.dtype))
        for layer in self.layers:
            cities = layer(cities.float(), places, bias)
        cities = self.norm(cities)
        as_first, as_current, keys = self.roles(cities).float().chunk(3, dim=-1)
        keys = (keys + self.pointer_place(places)) / keys.shape[-1] ** 0.5
        memory = self.glimpse.memory(cities, places)
        return Encoding(places, distances, as_first, as_current, keys, *memory)

    def logits(self, encoding: Encoding, first: Tensor, current: Tensor, visited: Tensor) -> Tensor:
        """Score every next city for partial tours, of which each instance has the same number.

        ``first`` and ``current`` have shape (batch, tours), ``visited`` (batch, tours, n).
        """
        here, distances = _pick(encoding.places, current), _pick(encoding.distances, current)
        home = _pick(encoding.places, first) - here
        state = _pick(encoding.as_first, first) + _pick(encoding.as_current, current)
        state = state + self.way_home(home * (4.0 + home.square().sum(-1, keepdim=True)).rsqrt())
        barred = visited.view(torch.uint8) * _FAR
        keys, values = encoding.glimpse_keys, encoding.glimpse_values
        bias = self._bias((distances + barred).to(keys.dtype))
        state = state + self.glimpse(state, here, bias, keys, values)
        state = state + self.feed_forward(state)
        bias = torch.addcmul(barred, self.pointer_slope, distances)
        with torch.autocast(bias.device.type, enabled=False):  # close logits need all their digits
            return torch.baddbmm(bias, state.float(), encoding.pointer_keys.float().mT, beta=-1)

    def _bias(self, distances: Tensor) -> Tensor:
        return self.slopes.to(distances.dtype) * distances[:, None]


def _local_view(points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Places and distances in units of a neighbour's distance, and each city's surroundings."""
    n = points.shape[1]
    distances = torch.cdist(points, points, compute_mode="donot_use_mm_for_euclid_dist")
    near, neighbors = distances.topk(min(n, NEIGHBORS + 1), largest=False)
    ranks = torch.arange(1, NEIGHBORS + 1, device=points.device).clamp(max=n - 1)
    near, neighbors = near[..., ranks], neighbors[..., ranks]
    unit = near.mean((1, 2), keepdim=True).clamp(min=1e-4)  # cities may all coincide
    places = (points - points.mean(1, keepdim=True)) / unit
    offsets = _pick(places, neighbors.flatten(1)).view(*neighbors.shape, 2) - places[:, :, None]
    return places, distances / unit, torch.cat([offsets.flatten(2), near / unit - 1], dim=-1)


def _pick(rows: Tensor, index: Tensor) -> Tensor:
    """``rows[b, index[b, k]]`` for every b and k. Selecting whole rows is far the fastest."""
    batch, n, _ = rows.shape
    flat = index + n * torch.arange(batch, device=index.device)[:, None]
    return rows.flatten(0, 1).index_select(0, flat.flatten()).view(*index.shape, -1)
