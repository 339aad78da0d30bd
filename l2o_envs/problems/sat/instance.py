"""A formula in conjunctive normal form, and the check of a model."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from l2o_envs.core.arrays import Ints
from l2o_envs.core.errors import InputError, InvalidSolutionError, whole_number
from l2o_envs.core.instance import Digested

MAX_VARIABLES = 20_000_000


@dataclass(frozen=True, init=False, eq=False, repr=False)
class SATInstance(Digested):
    """Clauses over the variables 1 to n. The literal ``-v`` is the negation of ``v``.

    Parameters
    ----------
    literals
        The clauses one after the other, each ended by 0.
    n
        The number of variables. By default, the largest that occurs.
    name
        A label for reports.
    """

    literals: Ints
    n: int
    name: str

    def __init__(self, literals: ArrayLike, n: int | None = None, name: str = "") -> None:
        flat = _whole_numbers(literals, InputError("the literals must be a list of whole numbers"))
        if flat.size and flat[-1]:
            raise InputError("the last clause does not end in 0")
        largest = max(int(flat.max(initial=0)), -int(flat.min(initial=0)))
        n = whole_number("the number of variables", largest if n is None else n, 0, MAX_VARIABLES)
        if largest > n:
            raise InputError(f"variable {largest} is not one of 1 to {n}")
        flat = flat.astype(np.int32)
        flat.flags.writeable = False
        vars(self).update(literals=flat, n=n, name=name)

    @cached_property
    def ends(self) -> Ints:
        """The place of each clause's 0."""
        return np.flatnonzero(self.literals == 0)

    @property
    def lengths(self) -> Ints:
        """How many literals each clause has."""
        return np.diff(self.ends, prepend=-1) - 1

    @property
    def occurrences(self) -> Ints:
        """For each variable, how often it occurs plain and how often negated."""
        counts = np.bincount(self.literals + self.n, minlength=2 * self.n + 1)
        return np.column_stack([counts[self.n + 1 :], counts[: self.n][::-1]])

    def clauses(self) -> list[list[int]]:
        """The clauses as new lists."""
        literals = self.literals.tolist()
        return [literals[last + 1 : end] for last, end in pairwise([-1, *self.ends.tolist()])]

    @property
    def summary(self) -> str:
        """The numbers of variables and clauses."""
        return f"{self.n:,} variables, {len(self.ends):,} clauses"

    @cached_property
    def digest(self) -> str:
        """A hash of the clauses."""
        return hashlib.sha256(b"%d " % self.n + self.literals.astype("<i4").tobytes()).hexdigest()

    def __repr__(self) -> str:
        return f"SATInstance(name={self.name!r}, n={self.n}, clauses={len(self.ends)})"


def from_clauses(
    clauses: Iterable[Sequence[int]], n: int | None = None, name: str = ""
) -> SATInstance:
    """Take lists of literals."""
    clauses = list(clauses)
    if any(0 in clause for clause in clauses):
        raise InputError("0 is not a literal: variables are numbered from 1")
    return SATInstance([literal for clause in clauses for literal in (*clause, 0)], n, name)


def check_model(instance: SATInstance, model: ArrayLike) -> None:
    """Say why some literals do not satisfy the formula, if they do not."""
    chosen = _whole_numbers(model, InvalidSolutionError("a model must be a list of literals"))
    if len(outside := chosen[(chosen == 0) | (chosen > instance.n) | (chosen < -instance.n)]):
        raise InvalidSolutionError(f"{outside[0]} is not a literal of the formula")
    true = np.zeros(2 * instance.n + 1, bool)  # a negative literal counts from the end
    true[chosen] = True
    if len(both := chosen[true[-chosen]]):
        raise InvalidSolutionError(f"variable {abs(both[0])} is both true and false")
    support = np.diff(np.cumsum(true[instance.literals])[instance.ends], prepend=0)
    if not support.all():
        raise InvalidSolutionError(f"clause {support.argmin() + 1} is not satisfied")


def _whole_numbers(values: ArrayLike, complaint: InputError) -> Ints:
    try:
        array = np.asarray(values)
    except ValueError:
        raise complaint from None
    if array.ndim != 1 or (array.size and not np.can_cast(array.dtype, np.int64)):
        raise complaint
    return array.astype(np.int64)
