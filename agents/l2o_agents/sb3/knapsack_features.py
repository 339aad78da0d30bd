"""What a set network sees of a knapsack that is being filled.

All that matters is the room and the items that still fit. Packing those by profit per weight
until one does not fit gives a profit that is sure, and a fraction of that item on top gives
Dantzig's bound (1957). An item is described by what packing it next would do to both, in units of
the mean item. So a step among 1,000 items looks like one among 50.
"""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from l2o_agents.sb3.network import Candidates
from l2o_envs.core.errors import whole_number

_TINY = 1e-12
#: About by how many mean profits a good packing falls short of the bound.
_SHORTFALL = 0.3


class KnapsackFeatures:
    """The ``Features`` of ``l2o/Knapsack-v0``.

    Parameters
    ----------
    shortlist
        How many items are candidates: those that lower the bound least, and among equals those
        with most profit per weight.
    """

    size = 16
    keys: tuple[str, ...] = ("profits", "weights", "room", "action_mask")

    def __init__(self, shortlist: int = 20) -> None:
        self.shortlist = whole_number("shortlist", shortlist, 1, 1000)

    def __repr__(self) -> str:
        return f"KnapsackFeatures(shortlist={self.shortlist})"

    def __call__(self, observations: Mapping[str, Tensor], /) -> Candidates:
        fits, room = observations["action_mask"] > 0, observations["room"].double()
        profits, weights = (observations[key].double() * fits for key in ("profits", "weights"))
        ratios = (profits / weights.clamp(min=_TINY)).masked_fill(~fits, -1)
        ratios, items = ratios.sort(descending=True, stable=True)
        fits, profits, weights = (x.gather(1, items) for x in (fits, profits, weights))
        counts = fits.sum(1, True)
        unit_profit, unit_weight = (x.sum(1, True) / counts + _TINY for x in (profits, weights))
        profits, weights, room = profits / unit_profit, weights / unit_weight, room / unit_weight
        ratios = ratios.clamp(min=0) * unit_weight / unit_profit

        now = _fill(profits, weights, ratios, room)
        rest = _fill(profits, weights, ratios, (room - weights).clamp(min=0))
        early = weights.cumsum(1) <= room  # packing such an item changes neither figure
        loss = torch.where(early, 0, now.bound - profits - rest.bound).clamp(min=0)
        sure = torch.where(early, now.sure, profits + rest.sure).masked_fill(~fits, 0)
        last = ~early & (room - weights < weights.masked_fill(~fits, torch.inf).amin(1, True))
        amounts = [
            10 * loss,
            10 * (now.bound - sure),
            100 * (sure.amax(1, True) - sure),
            10 * torch.where(early, now.slack, rest.slack),
            10 * (profits - now.ratio * weights),
            10 * (ratios - now.ratio),
            10 * (ratios[:, :1] - ratios),
            profits,
            weights,
            3 * (room - weights),
            room - weights.cumsum(1),
            rest.taken,
            now.taken,
            counts,
        ]
        squeezed = [x.asinh().clamp(-6, 6) / 2 for x in amounts]
        features = torch.stack([x.expand_as(loss) for x in (*squeezed, early, last)], 2)

        best = loss.masked_fill(~fits, torch.inf).argsort(stable=True)[:, : self.shortlist]
        rows, places = fits.gather(1, best).nonzero(as_tuple=True)
        places = best[rows, places]
        base, scale = (now.bound * unit_profit)[:, 0], _SHORTFALL * unit_profit[:, 0]
        described = features[rows, places].float()
        return Candidates(rows, items[rows, places], described, base.float(), scale.float())


class _Filling(NamedTuple):
    """The items ``taken`` give ``sure`` and leave ``slack``. The next has that ``ratio``."""

    taken: Tensor
    sure: Tensor
    slack: Tensor
    ratio: Tensor
    bound: Tensor


def _fill(profits: Tensor, weights: Tensor, ratios: Tensor, rooms: Tensor) -> _Filling:
    """Fill each of some rooms with the sorted items, until one does not fit."""
    count = torch.searchsorted(weights.cumsum(1), rooms, right=True)
    sure, load = (pad(x.cumsum(1), (1, 0)).gather(1, count) for x in (profits, weights))
    slack, ratio = rooms - load, pad(ratios, (0, 1)).gather(1, count)
    count = count.minimum((weights > 0).sum(1, True))
    return _Filling(count, sure, slack, ratio, sure + slack * ratio)
