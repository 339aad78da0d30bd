"""A benchmark: pinned instances, their references, and the rules for playing them."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal, NamedTuple

from l2o_envs.core.errors import InputError, blame, choose, whole_number
from l2o_envs.core.problem import Instance, Problem
from l2o_envs.problems import problem_named
from l2o_leaderboards.references import read_references

#: Objectives this close are the same, summed in another order.
ROUNDING = 1e-9
Metric = Literal["gap", "objective"]


class Case(NamedTuple):
    """One instance of a benchmark, with its reference if it has one."""

    name: str
    instance: Instance
    reference: float | None = None
    proven: bool = False


#: Loads the first so many cases of a split, or with ``None`` all.
Split = Callable[[int | None], list[Case]]


@dataclass(frozen=True)
class PinnedSet:
    """A split whose instances are pinned, by hash, in the references file of that name."""

    name: str
    count: int
    instances: Callable[[int], Sequence[Instance]]

    def __call__(self, limit: int | None) -> list[Case]:
        count, cases = min(limit or self.count, self.count), []
        for row, instance in zip(
            read_references(self.name)[:count], self.instances(count), strict=True
        ):
            if not instance.digest.startswith(row.digest):
                raise InputError(f"{row.name} is not the instance that {self.name} pins")
            cases.append(Case(row.name, instance, row.objective, row.proven))
        return cases


@dataclass(frozen=True)
class Benchmark:
    """What agents are compared on.

    Attributes
    ----------
    splits
        ``test`` is what the board ranks. ``validation`` is for tuning, and ``full`` is the
        larger set that papers use.
    environment, arguments
        If given, only policies for this environment enter, made with these arguments. A solution
        cannot show that they were kept to, so the board ranks only rows that were run again.
    """

    name: str
    summary: str
    problem_name: str
    splits: Mapping[str, Split]
    version: int = 1
    environment: str | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)

    @property
    def problem(self) -> Problem[Any]:
        """The problem that its instances belong to."""
        return problem_named(self.problem_name)

    def cases(self, split: str = "test", limit: int | None = None) -> list[Case]:
        """Load a split, or its first ``limit`` cases."""
        if limit is not None:
            whole_number("limit", limit, 1, 10**9)
        with blame(self.name):
            load = choose("split", split, self.splits)
        return load(limit)

    def gap(self, case: Case, objective: float) -> float | None:
        """By how many percent an objective misses the reference."""
        if not case.reference:
            return None
        excess = (objective - case.reference) / abs(case.reference)
        excess = 0.0 if abs(excess) < ROUNDING else -excess if self.problem.maximize else excess
        if excess < 0 and case.proven:
            raise InputError(f"{objective} is better than the proven optimum {case.reference}")
        return 100 * excess

    def score(self, cases: Sequence[Case], objectives: Sequence[float]) -> tuple[Metric, float]:
        """The metric's name and value: the mean gap, or without references the mean objective."""
        gaps = []
        for case, objective in zip(cases, objectives, strict=True):
            with blame(case.name):
                gap = self.gap(case, objective)
            if gap is None:
                return "objective", fmean(objectives)
            gaps.append(gap)
        return "gap", fmean(gaps)


def digest_of(cases: Sequence[Case]) -> str:
    """One hash for a list of instances."""
    return hashlib.sha256("".join(case.instance.digest for case in cases).encode()).hexdigest()
