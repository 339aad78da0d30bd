"""Random instances: the neural literature's, Pisinger's classes, and Jooken et al.'s hard family.

A generator is a frozen class whose fields are its parameters. ``draw(n, seeds)`` makes many
instances in one compiled call, and an environment takes the generator as its ``distribution``.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np

from l2o_envs.core.arrays import Ints, Seeds
from l2o_envs.core.errors import InputError, choose, whole_number
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.problem import Distribution
from l2o_envs.core.random import Stream, below, word
from l2o_envs.problems.knapsack.instance import MAX_ITEMS, MAX_TOTAL, KnapsackInstance

(
    _UNCORRELATED,
    _WEAKLY,
    _STRONGLY,
    _INVERSE,
    _ALMOST,
    _SUBSET_SUM,
    _SIMILAR,
    _MULTIPLE,
    _CEILING,
    _CIRCLE,
) = range(10)
#: Pisinger's classes: how an item is drawn, and whether items are multiples of two such.
CLASSES = {
    "uncorrelated": (_UNCORRELATED, False),
    "weakly-correlated": (_WEAKLY, False),
    "strongly-correlated": (_STRONGLY, False),
    "inverse-strongly-correlated": (_INVERSE, False),
    "almost-strongly-correlated": (_ALMOST, False),
    "subset-sum": (_SUBSET_SUM, False),
    "similar-weights": (_SIMILAR, False),
    "spanner-uncorrelated": (_UNCORRELATED, True),
    "spanner-weakly-correlated": (_WEAKLY, True),
    "spanner-strongly-correlated": (_STRONGLY, True),
    "multiple-strongly-correlated": (_MULTIPLE, False),
    "profit-ceiling": (_CEILING, False),
    "circle": (_CIRCLE, False),
}
#: The classes on which packing by profit per weight falls furthest short.
MIXED = (
    "strongly-correlated",
    "almost-strongly-correlated",
    "multiple-strongly-correlated",
    "profit-ceiling",
    "circle",
)
#: The 3,240 published instances of Jooken et al.: each ``n`` with each ``MultiGroup``.
GRID = {
    "n": (400, 600, 800, 1000, 1200),
    "c": (10**6, 10**8, 10**10),
    "g": (2, 6, 10, 14),
    "f": (0.1, 0.2, 0.3),
    "eps": (0.0, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1),
    "s": (100, 200, 300),
    "b": (2,),
}
_DECIMALS = 6
_ONE: int = 10**_DECIMALS
_MULTIPLIERS = 10


@dataclass(frozen=True, eq=False)
class ItemSets(Sequence[KnapsackInstance]):
    """Instances of one size, kept as the rows of arrays until one is asked for."""

    profits: Ints
    weights: Ints
    capacities: Ints
    decimals: int = 0

    def __len__(self) -> int:
        return len(self.capacities)

    def __getitem__(self, index: Any) -> Any:
        kind = ItemSets if isinstance(index, slice) else KnapsackInstance
        parts = self.profits[index], self.weights[index], self.capacities[index]
        return kind(*parts, decimals=self.decimals)


class Generator(ABC):
    """A distribution of instances of any size."""

    decimals = 0

    def draw(self, n: int, seeds: Seeds) -> ItemSets:
        """One instance for each seed."""
        profits, weights = np.empty((2, len(seeds), whole_number("n", n, 1, MAX_ITEMS)), np.int64)
        sets = ItemSets(profits, weights, np.empty(len(seeds), np.int64), self.decimals)
        self._fill(sets, np.array(seeds, np.uint64).reshape(-1, 1))
        return sets

    def __call__(self, rng: np.random.Generator, n: int) -> KnapsackInstance:
        return next(iter(self.draw(n, rng.integers(2**64, size=1, dtype=np.uint64))))

    @abstractmethod
    def _fill(self, sets: ItemSets, streams: Seeds) -> None: ...


@dataclass(frozen=True)
class Uniform(Generator):
    """Profits and weights from 0 to 1, with six decimals (Bello et al., 2016).

    The ``capacity`` is by default n / 4, but from 3 to 25. That gives the literature's 12.5, 25
    and 25 for 50, 100 and 200 items.
    """

    capacity: float | None = None
    decimals = _DECIMALS

    def __post_init__(self) -> None:
        if self.capacity is not None:
            _check("capacity", self.capacity, MAX_ITEMS)

    def _fill(self, sets: ItemSets, streams: Seeds) -> None:
        usual = min(max(sets.weights.shape[1] / 4, 3), 25)
        sets.capacities[:] = round(_ONE * (usual if self.capacity is None else self.capacity))
        _scatter(sets.profits, sets.weights, _ONE, streams)


@dataclass(frozen=True)
class Pisinger(Generator):
    """The classes of "Where are the hard knapsack problems?" (Pisinger, 2005).

    Parameters
    ----------
    classes
        A name in ``CLASSES``, or several, of which each instance draws one.
    range
        The paper's R: weights go from 1 to this. ``similar-weights`` has ranges of its own.
    share
        The capacity as a share of all weights. By default each instance draws one of the paper's
        series, 1/101 to 100/101. The capacity is never below the largest weight.
    """

    classes: str | tuple[str, ...] = "uncorrelated"
    range: int = 1000
    share: float | None = None

    def __post_init__(self) -> None:
        whole_number("range", self.range, 1, 10**10)
        if self.share is not None:
            _check("share", self.share, 1)
        if not len(self._rules):
            raise InputError(f"name at least one class of {', '.join(CLASSES)}")

    @cached_property
    def _rules(self) -> Ints:
        names = [self.classes] if isinstance(self.classes, str) else self.classes
        return np.array([choose("class", name, CLASSES) for name in names], np.int64)

    def _fill(self, sets: ItemSets, streams: Seeds) -> None:
        share = math.nan if self.share is None else float(self.share)
        _correlate(sets.profits, sets.weights, self._rules, int(self.range), streams)
        _share_out(sets.capacities, sets.weights, share, streams)


@dataclass(frozen=True)
class MultiGroup(Generator):
    """The noisy multi-group exponential family (Jooken, Leyman and De Causmaecker, 2022).

    In group i of the first ``g - 1``, which are equally large, each profit and each weight is
    ``floor((b**-i + eps) * c)`` and a noise of 1 to ``s``. The last group, about a share ``f`` of
    the items, has the noise alone. The capacity is ``c``.
    """

    c: int = 10**10
    g: int = 11
    f: float = 0.1
    eps: float = 1e-5
    s: int = 300
    b: int = 2

    def __post_init__(self) -> None:
        whole_number("c", self.c, 1, MAX_TOTAL)
        whole_number("g", self.g, 2, 1000)
        whole_number("s", self.s, 1, _ONE)
        whole_number("b", self.b, 1, 10**6)
        _check("f", self.f, 1)
        _check("eps", self.eps, 1)

    @classmethod
    def from_grid(cls, rng: np.random.Generator) -> Self:
        """One of the published settings, each as likely as the others."""
        values: dict[str, Any] = {x.name: rng.choice(GRID[x.name]).item() for x in fields(cls)}
        return cls(**values)

    @cached_property
    def levels(self) -> list[int]:
        """What the items of each group but the last have beside their noise.

        Worked out in doubles, as the published instances were. Exact fractions may give one more.
        """
        return [int((1 / int(self.b) ** i + float(self.eps)) * self.c) for i in range(1, self.g)]

    def group_size(self, n: int) -> int:
        """How many of n items are in each group but the last."""
        return (n - int(n * self.f)) // (int(self.g) - 1)

    def _fill(self, sets: ItemSets, streams: Seeds) -> None:
        size = self.group_size(n := sets.weights.shape[1])
        if size * sum(self.levels) + n * int(self.s) > MAX_TOTAL:
            raise InputError(f"with c={self.c:,} and n={n:,}, the weights sum to more than 2**61")
        _scatter(sets.profits, sets.weights, int(self.s), streams)
        levels = np.repeat(self.levels, size)
        sets.profits[:, : len(levels)] += levels
        sets.weights[:, : len(levels)] += levels
        sets.capacities[:] = self.c


def _check(name: str, value: object, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= most:
        raise InputError(f"{name} must be a number from 0 to {most:,}, not {value!r}")


@inline
def _between(rng: Stream, low: int, high: int) -> int:
    return low + below(rng, high - low + 1)


@kernel
def _scatter(profits: Ints, weights: Ints, top: int, streams: Seeds) -> None:
    """Draw from 1 to ``top``, which is so small that half a random word does for a number."""
    for row in range(len(profits)):
        rng = streams[row]
        for item in range(profits.shape[1]):
            bits = word(rng)
            profits[row, item] = 1 + (np.int64(bits >> np.uint64(32)) * top >> 32)
            weights[row, item] = 1 + (np.int64(np.uint32(bits)) * top >> 32)


@kernel
def _correlate(profits: Ints, weights: Ints, rules: Ints, top: int, streams: Seeds) -> None:
    for row in range(len(profits)):
        rng = streams[row]
        chosen = below(rng, len(rules))
        rule, spanned = rules[chosen, 0], rules[chosen, 1]
        spanners = _spanner(rng, rule, top), _spanner(rng, rule, top)
        for item in range(profits.shape[1]):
            if spanned:
                (profit, weight), times = spanners[below(rng, 2)], _between(rng, 1, _MULTIPLIERS)
                profits[row, item], weights[row, item] = times * profit, times * weight
            else:
                profits[row, item], weights[row, item] = _item(rng, rule, top)


@kernel
def _item(rng: Stream, rule: int, top: int) -> tuple[int, int]:
    """A profit and a weight."""
    weight, tenth = _between(rng, 1, top), top // 10
    if rule == _UNCORRELATED:
        return _between(rng, 1, top), weight
    if rule == _WEAKLY:
        return max(1, weight + _between(rng, -tenth, tenth)), weight
    if rule == _STRONGLY:
        return weight + tenth, weight
    if rule == _INVERSE:
        return weight, weight + tenth
    if rule == _ALMOST:
        return weight + tenth + _between(rng, -(top // 500), top // 500), weight
    if rule == _SIMILAR:
        return _between(rng, 1, 1000), _between(rng, 100_000, 100_100)
    if rule == _MULTIPLE:
        return weight + (3 if weight % 6 == 0 else 2) * top // 10, weight
    if rule == _CEILING:
        return 3 * ((weight + 2) // 3), weight
    if rule == _CIRCLE:
        return int(2 * math.sqrt(weight * (4.0 * top - weight)) / 3), weight
    return weight, weight


@inline
def _spanner(rng: Stream, rule: int, top: int) -> tuple[int, int]:
    """An item, shrunk so that its multiples stay within twice the range."""
    profit, weight = _item(rng, rule, top)
    return -(-2 * profit // _MULTIPLIERS), -(-2 * weight // _MULTIPLIERS)


@kernel
def _share_out(capacities: Ints, weights: Ints, share: float, streams: Seeds) -> None:
    for row in range(len(weights)):
        total = heaviest = 0
        for weight in weights[row]:
            total, heaviest = total + weight, max(heaviest, weight)
        part = _between(streams[row], 1, 100) / 101 if math.isnan(share) else share
        capacities[row] = max(int(part * total), heaviest)


GENERATORS: dict[str, Generator] = {
    "uniform": Uniform(),
    **{name: Pisinger(name) for name in CLASSES},
    "mixed": Pisinger(MIXED),
    "multi-group": MultiGroup(),
}
DISTRIBUTIONS: dict[str, Distribution[KnapsackInstance]] = {
    name: generator.draw for name, generator in GENERATORS.items()
}
