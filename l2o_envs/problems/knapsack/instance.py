"""Items with whole profits and weights, a capacity, and the check of a packing."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from l2o_envs.core.arrays import Ints, as_array
from l2o_envs.core.errors import InputError, InvalidSolutionError, whole_number
from l2o_envs.core.instance import Digested

MAX_ITEMS = 10_000_000
#: The most that the profits, or the weights, may sum to. Solvers add a few such sums in 64 bits.
MAX_TOTAL = 2**61
MAX_DECIMALS = 18


@dataclass(frozen=True, init=False, eq=False, repr=False)
class KnapsackInstance(Digested):
    """Choose the most profitable items whose weights sum to at most the capacity.

    Parameters
    ----------
    profits, weights, capacity
        Whole numbers, none of them negative.
    name
        A label for reports.
    decimals
        For data with fractions: all these numbers are the user's times ``10**decimals``.
    labels
        The items' names, if they have any.
    """

    profits: Ints
    weights: Ints
    capacity: int
    name: str
    decimals: int
    labels: tuple[str, ...]

    def __init__(
        self,
        profits: ArrayLike,
        weights: ArrayLike,
        capacity: int,
        name: str = "",
        decimals: int = 0,
        labels: Sequence[str] = (),
    ) -> None:
        profits, weights = _amounts(profits, "profits"), _amounts(weights, "weights")
        if len(profits) != len(weights):
            raise InputError(f"there are {len(profits)} profits, but {len(weights)} weights")
        if len(labels) not in (0, len(profits)):
            raise InputError(f"there are {len(profits)} items, but {len(labels)} labels")
        vars(self).update(
            profits=profits,
            weights=weights,
            capacity=whole_number("the capacity", capacity, 0, MAX_TOTAL),
            name=name,
            decimals=whole_number("decimals", decimals, 0, MAX_DECIMALS),
            labels=tuple(labels),
        )

    @property
    def n(self) -> int:
        """The number of items."""
        return len(self.profits)

    def in_units(self, amount: int) -> float:
        """A profit or a weight as the user wrote it. It stays an exact ``int`` if it was one."""
        return amount / 10**self.decimals if self.decimals else amount

    @property
    def summary(self) -> str:
        """The number of items, and the capacity."""
        return f"{self.n:,} items, capacity {self.in_units(self.capacity):,}"

    @cached_property
    def digest(self) -> str:
        """A hash of the numbers."""
        numbers = np.concatenate([[self.capacity, self.decimals], self.profits, self.weights])
        return hashlib.sha256(numbers.astype("<i8").tobytes()).hexdigest()

    def __repr__(self) -> str:
        return f"KnapsackInstance({self.name!r}, {self.summary})"


def packed_profit(instance: KnapsackInstance, packing: ArrayLike) -> float:
    """Check a list of items, numbered from 0, and return its profit."""
    items = as_array(packing)
    if items.ndim != 1 or (items.size and items.dtype.kind not in "iu"):
        raise InvalidSolutionError("a packing is a list of items, which are whole numbers")
    if (outside := items[(items < 0) | (items >= instance.n)]).size:
        raise InvalidSolutionError(f"item {outside[0]} is not one of 0 to {instance.n - 1}")
    times = np.bincount(items.astype(np.int64), minlength=instance.n)
    if times.max() > 1:
        raise InvalidSolutionError(f"item {times.argmax()} is packed {times.max()} times")
    if (weight := int(times @ instance.weights)) > instance.capacity:
        load, capacity = map(instance.in_units, (weight, instance.capacity))
        raise InvalidSolutionError(f"the items weigh {load:,}, but the capacity is {capacity:,}")
    return instance.in_units(int(times @ instance.profits))


def _amounts(given: ArrayLike, what: str) -> Ints:
    amounts = np.asarray(given)
    if amounts.ndim != 1 or not 0 < len(amounts) <= MAX_ITEMS:
        raise InputError(f"the {what} must be a list of 1 to {MAX_ITEMS:,} numbers")
    if amounts.dtype.kind not in "iu" or amounts.min() < 0:
        raise InputError(f"the {what} must be whole numbers of 64 bits, none of them negative")
    if amounts.sum(dtype=float) > MAX_TOTAL:
        raise InputError(f"the {what} sum to more than the limit of 2**61")
    amounts = amounts.astype(np.int64)
    amounts.flags.writeable = False
    return amounts
