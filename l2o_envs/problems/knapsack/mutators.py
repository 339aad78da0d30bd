"""Edits of items that keep their number and the capacity, so that no knapsack is hard by size.

The first four draw items from a generator whose parameters the stroke encodes. The others change a
band of items of similar weight, and so refine what a generator's parameters set: the levels of
groups, their sizes and their noise. All arithmetic is of the kinds that every machine rounds alike.
"""

import math
from collections.abc import Callable
from decimal import Context, Decimal
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from l2o_envs.core.arrays import Floats, Ints, Seeds
from l2o_envs.core.edit import Stroke
from l2o_envs.problems.knapsack.generators import CLASSES, MultiGroup, Pisinger
from l2o_envs.problems.knapsack.instance import MAX_TOTAL, KnapsackInstance

#: The columns of the items.
PROFIT, WEIGHT = 0, 1
#: No edit raises a profit above so many capacities.
RICHEST = 4
_MOST_GROUPS, _MOST_NOISE, _WIDEST_RANGE = 25, 10**6, 10**10
_EXACT = Context(prec=20)


class Patch(NamedTuple):
    """A knapsack's items to change in place, from the lightest to the heaviest, and the stroke."""

    items: Floats
    capacity: int
    stroke: Stroke
    rng: RandomState

    @property
    def reach(self) -> int:
        """How many items the stroke covers: one, or at full strength all."""
        return max(round(math.sqrt(self.stroke.strength) * len(self.items)), 1)

    def band(self, place: float | None = None) -> Floats:
        """That many neighbours, which are the lightest at place 0 and the heaviest at 1."""
        first = round((self.stroke.x if place is None else place) * (len(self.items) - self.reach))
        return self.items[first : first + self.reach]

    def sample(self) -> Ints:
        """The places of that many items, at random."""
        return self.rng.permutation(len(self.items))[: self.reach]

    def seeds(self) -> Seeds:
        """For a generator to draw one instance."""
        return self.rng.randint(2**63, size=1, dtype=np.uint64)


def multi_group(patch: Patch) -> None:
    """Draw all items from the multi-group family: g by x, eps by y, f by strength, s by shape."""
    x, y, strength, shape = patch.stroke
    generator = MultiGroup(
        c=patch.capacity,
        g=2 + _place(x, _MOST_GROUPS - 1),
        f=strength / 2,
        eps=0.0 if y < 0.1 else geometric(1e-8, 0.1, (y - 0.1) / 0.9),
        s=round(geometric(1, min(max(patch.capacity / 100, 300), _MOST_NOISE), shape)),
    )
    patch.items[:] = _drawn(generator, patch)


def ladder(patch: Patch) -> None:
    """Put some items into groups at the capacity over b, b squared, ...: g by x, b by y."""
    x, y, _, shape = patch.stroke
    base = 1 + _factor(y)
    levels = patch.capacity / np.full(1 + _place(x, _MOST_GROUPS - 1), base).cumprod()
    noise = geometric(1, patch.capacity, shape) * patch.rng.random_sample((patch.reach, 2))
    patch.items[patch.sample()] = np.resize(levels, patch.reach)[:, None] + noise


def pisinger(patch: Patch) -> None:
    """Draw all items from a class of Pisinger's: by x, its range by shape, their weight by y."""
    patch.items[:] = _classic(patch)


def blend(patch: Patch) -> None:
    """Draw some items as ``pisinger`` would."""
    patch.items[patch.sample()] = _classic(patch)[: patch.reach]


def jitter(patch: Patch) -> None:
    """Add noise as large as y. A profit's is its weight's, or by shape its own."""
    noise = patch.rng.random_sample((patch.reach, 2)) - 0.5
    noise[:, PROFIT] += (1 - patch.stroke.shape) * (noise[:, WEIGHT] - noise[:, PROFIT])
    patch.band()[:] += noise * geometric(2, patch.capacity, patch.stroke.y)


def shift(patch: Patch) -> None:
    """Add one amount to profits and weights."""
    patch.band()[:] += _amount(patch)


def premium(patch: Patch) -> None:
    """Add one amount to the profits alone."""
    patch.band()[:, PROFIT] += _amount(patch)


def rescale(patch: Patch) -> None:
    """Multiply profits and weights by y, from 1/8 to 8. With shape above a half, only weights."""
    patch.band()[:, WEIGHT if patch.stroke.shape > 0.5 else PROFIT :] *= _factor(patch.stroke.y)


def correlate(patch: Patch) -> None:
    """Pull profits towards a line through the origin, or by y push them away from it."""
    profits, weights = patch.band().T
    line = weights * (math.fsum(profits) / max(math.fsum(weights), 1))
    profits[:] = line + (profits - line) * geometric(1 / 64, 8, patch.stroke.y)


def spread(patch: Patch) -> None:
    """Within each group, multiply the noise of weights by y and that of profits by shape."""
    band = patch.band()
    magnitudes = np.frexp(1.5 * band[:, WEIGHT] / patch.capacity)[1]
    factors = _factor(patch.stroke.shape), _factor(patch.stroke.y)
    for group in np.split(band, np.flatnonzero(np.diff(magnitudes)) + 1):
        group[:] = (floor := group.min(axis=0)) + (group - floor) * factors


def merge(patch: Patch) -> None:
    """Pull items into one group, as close as y, around the one that shape names."""
    band = patch.band()
    centre = band[_place(patch.stroke.shape, len(band))].copy()
    band[:] = centre + (band - centre) * geometric(1 / patch.capacity, 1, patch.stroke.y)


def split(patch: Patch) -> None:
    """Make a new group of every other item, by taking away a half, two thirds or three quarters."""
    moved = patch.band()[::2]
    moved -= np.floor(moved[:, WEIGHT:] * (1 - 1 / (2 + _place(patch.stroke.y, 3))))


def copy(patch: Patch) -> None:
    """Replace items by copies of those at y, with noise as large as shape."""
    models = patch.band(patch.stroke.y)[patch.rng.randint(patch.reach, size=patch.reach)]
    noise = patch.rng.random_sample(models.shape) - 0.5
    patch.band()[:] = models + noise * geometric(1, math.sqrt(patch.capacity), patch.stroke.shape)


def quantize(patch: Patch) -> None:
    """Round weights to multiples of y, from 2 to 1,000. With shape above a half, profits."""
    amounts = patch.band()[:, PROFIT if patch.stroke.shape > 0.5 else WEIGHT]
    unit = round(geometric(2, 1000, patch.stroke.y))
    amounts[:] = np.ceil(amounts / unit) * unit


MUTATORS = {
    mutator.__name__.replace("_", "-"): mutator
    for mutator in (
        *(multi_group, ladder, pisinger, blend, jitter, shift, premium),
        *(rescale, correlate, spread, merge, split, copy, quantize),
    )
}


def mutate(
    mutator: Callable[[Patch], None], knapsack: KnapsackInstance, stroke: Stroke, seed: int
) -> KnapsackInstance:
    """Apply a mutator. What it changes is rounded, and kept positive and light enough to fit."""
    order = np.argsort(knapsack.weights, kind="stable")
    old = np.column_stack([knapsack.profits, knapsack.weights])
    items, capacity = old[order].astype(float), knapsack.capacity
    mutator(Patch(items, capacity, stroke, RandomState(seed)))
    items[order] = items.copy()
    tops = np.minimum(
        [max(RICHEST * capacity, int(old[:, PROFIT].max())), capacity], largest(len(old))
    )
    new = np.where(items == old, old, np.rint(items).clip(1, tops).astype(np.int64))
    return KnapsackInstance(new[:, PROFIT], new[:, WEIGHT], capacity)


def largest(n: int) -> int:
    """The largest number among n items that edits can work with: exact as a float, and in sums."""
    return min(2**52, MAX_TOTAL // (2 * n))


def geometric(low: float, high: float, share: float) -> float:
    """A point on a logarithmic scale. The last bit of a float's power differs between machines."""
    return low * float(_EXACT.power(Decimal(high / low), Decimal(share)))


def _place(share: float, count: int) -> int:
    return min(int(share * count), count - 1)


def _factor(share: float) -> float:
    """From 1/8 to 8, and often near 1."""
    off = 2 * share - 1
    return geometric(1, 8, off * abs(off))


def _amount(patch: Patch) -> int:
    """From 1 to a quarter of the capacity by y, and negative if the shape is below a half."""
    size = round(geometric(1, max(patch.capacity / 4, 1), patch.stroke.y))
    return -size if patch.stroke.shape < 0.5 else size


def _drawn(generator: MultiGroup | Pisinger, patch: Patch) -> Floats:
    sets = generator.draw(len(patch.items), patch.seeds())
    return np.column_stack([sets.profits[0], sets.weights[0]]).astype(float)


def _classic(patch: Patch) -> Floats:
    """Items of one class, in units that make the capacity about a share y of their weight."""
    x, y, _, shape = patch.stroke
    total = patch.capacity * 101 / (1 + 99 * y)
    widest = min(max(2 * total / len(patch.items), 10), max(patch.capacity, 10), _WIDEST_RANGE)
    top = round(geometric(10, widest, min(1.5 * shape, 1)))
    items = _drawn(Pisinger([*CLASSES][_place(x, len(CLASSES))], top), patch)
    unit = total / math.fsum(items[:, WEIGHT])
    return items * (round(unit) if unit > 0.5 else unit)
