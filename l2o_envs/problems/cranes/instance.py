"""The bays of a ship, and the cranes that share its quay."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from l2o_envs.core.arrays import Ints, as_floats
from l2o_envs.core.errors import InputError, whole_number
from l2o_envs.core.instance import Digested

MAX_BAYS, MAX_CRANES = 1_000_000, 100
#: The most that the times may sum to. The clocks of all cranes then add up exactly in a double.
MAX_WORK = 10**13


@dataclass(frozen=True, init=False, eq=False, repr=False)
class CraneInstance(Digested):
    """Give each bay to a crane, so that the last one is done as early as possible.

    Parameters
    ----------
    times
        How long a crane needs for each bay, from left to right: whole numbers, none negative.
    cranes
        How many there are. Each is a bay wide, so there are no more of them than bays.
    name
        A label for reports.
    """

    times: Ints
    cranes: int
    name: str

    def __init__(self, times: ArrayLike, cranes: int, name: str = "") -> None:
        given = as_floats(times, "times")
        if given.ndim != 1 or not 0 < len(given) <= MAX_BAYS:
            raise InputError(f"the times must be a list of 1 to {MAX_BAYS:,} numbers")
        if not ((given >= 0) & (given == np.rint(given))).all():
            raise InputError("the times must be whole numbers, none of them negative")
        if given.sum() > MAX_WORK:
            raise InputError(f"the times sum to more than the limit of {MAX_WORK:,}")
        if (cranes := whole_number("cranes", cranes, 1, MAX_CRANES)) > len(given):
            raise InputError(f"{cranes} cranes have no room on a quay of {len(given)} bays")
        whole = given.astype(np.int64)
        whole.flags.writeable = False
        vars(self).update(times=whole, cranes=cranes, name=name)

    @property
    def n(self) -> int:
        """The number of bays."""
        return len(self.times)

    @cached_property
    def bound(self) -> int:
        """No schedule ends before the longest bay, or before an equal share of all work."""
        return max(int(self.times.max()), -(-int(self.times.sum()) // self.cranes))

    @property
    def summary(self) -> str:
        """The sizes."""
        return f"{self.n:,} bays, {self.cranes} cranes"

    @cached_property
    def digest(self) -> str:
        """A hash of the numbers."""
        numbers = np.append(self.cranes, self.times)
        return hashlib.sha256(numbers.astype("<i8").tobytes()).hexdigest()

    def __repr__(self) -> str:
        return f"CraneInstance({self.name!r}, {self.summary})"


def from_mapping(source: Any) -> CraneInstance:
    """Take ``{"times": ..., "cranes": ...}``."""
    if not isinstance(source, dict) or source.keys() - {"name"} != {"times", "cranes"}:
        raise InputError("give a CraneInstance(times, cranes), a dict with those keys, or a file")
    return CraneInstance(**source)
