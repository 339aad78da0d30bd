"""The decisions that a selection scenario offers, and their numbers."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.settings import Settings, plain_errors

#: The slices that a solver can be tried for, as shares of the cutoff.
SLICES = tuple(1 / d for d in (4096, 2048, 1024, 512, 256, 128, 64, 32, 16, 12, 8, 6, 4, 3, 2, 1.5))
#: No feature is shown as larger than this.
FEATURE_BOUND = 100.0


class FeatureGroup(Settings):
    """Features that are computed, and paid for, together.

    Attributes
    ----------
    requires
        Earlier groups, which are bought along with this one.
    default
        Whether the scenario's authors count it among the groups worth their cost.
    """

    name: str
    features: tuple[str, ...]
    requires: tuple[str, ...] = ()
    default: bool = True


class Decision(NamedTuple):
    """An action, decoded: what to do, with which solver or group, and for how long."""

    kind: Literal["commit", "buy", "try"]
    subject: int
    length: float = 0.0


class Menu(Settings):
    """A scenario's solvers, feature groups and cutoff: all that is known without a run.

    Action ``s`` commits to solver ``s``. Then come one action for each group, and one for each
    solver and slice.

    Attributes
    ----------
    cutoff
        In ``unit``, if that is known. It is ``None`` where solvers are judged by quality, and
        then there are no slices, no feature costs and no penalty.
    maximize
        Whether a higher quality is better.
    """

    solvers: tuple[str, ...] = Field(min_length=1)
    groups: tuple[FeatureGroup, ...]
    cutoff: float | None = Field(gt=0)
    unit: str = ""
    maximize: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [group.name for group in self.groups]
        for kind, items in ("solver", self.solvers), ("group", names), ("feature", self.features):
            if len(set(items)) < len(items):
                raise ValueError(f"the {kind} {max(items, key=items.count)!r} is listed twice")
        for place, group in enumerate(self.groups):
            if unknown := set(group.requires) - set(names[:place]):
                raise ValueError(f"{group.name} requires {min(unknown)}, which is no earlier group")
        if self.maximize and self.cutoff is not None:
            raise ValueError("a runtime cannot be maximised")
        return self

    @cached_property
    def features(self) -> tuple[str, ...]:
        """The names of all features, group after group."""
        return tuple(name for group in self.groups for name in group.features)

    @cached_property
    def spans(self) -> tuple[slice, ...]:
        """Where each group's features stand among all."""
        ends = accumulate((len(group.features) for group in self.groups), initial=0)
        return tuple(slice(*span) for span in pairwise(ends))

    @cached_property
    def slices(self) -> tuple[float, ...]:
        """The lengths that a solver can be tried for, shortest first."""
        return tuple(share * self.cutoff for share in SLICES) if self.cutoff else ()

    @cached_property
    def decisions(self) -> tuple[Decision, ...]:
        """What each action does."""
        solvers = range(len(self.solvers))
        return (
            *(Decision("commit", solver) for solver in solvers),
            *(Decision("buy", group) for group in range(len(self.groups))),
            *(Decision("try", solver, length) for solver in solvers for length in self.slices),
        )

    def with_cutoff(self, cutoff: float) -> Self:
        """The same solvers and groups under another cutoff."""
        with plain_errors():
            return self.model_validate(self.model_dump() | {"cutoff": cutoff})

    def buy(self, group: int) -> int:
        """The action that buys a group."""
        return len(self.solvers) + group

    def try_for(self, solver: int, level: int) -> int:
        """The action that runs a solver for ``slices[level]``."""
        return len(self.solvers) + len(self.groups) + solver * len(self.slices) + level

    def describe(self, action: int) -> str:
        """An action in words."""
        kind, subject, length = self.decisions[action]
        if kind == "buy":
            return f"buy {self.groups[subject].name}"
        limit = f" for {length:.4g} {self.unit}" if kind == "try" else ""
        return f"run {self.solvers[subject]}{limit}".rstrip()

    def needed(self, groups: Iterable[int]) -> list[int]:
        """Some groups and all that they require, in the order of computing."""
        names = {self.groups[group].name for group in groups}
        for group in reversed(self.groups):
            if group.name in names:
                names.update(group.requires)
        return [place for place, group in enumerate(self.groups) if group.name in names]

    @property
    def default_groups(self) -> list[int]:
        """The groups that a plain selector buys."""
        return self.needed(place for place, group in enumerate(self.groups) if group.default)

    def columns(self, groups: Iterable[int]) -> Ints:
        """Where some groups' features stand among all."""
        every = range(len(self.features))
        return np.array([column for group in groups for column in every[self.spans[group]]], int)

    def groups_with(self, columns: Iterable[int]) -> list[int]:
        """The groups that it takes to know some features."""
        ends = [span.stop for span in self.spans]
        return self.needed(bisect_right(ends, column) for column in columns)

    def losses(self, values: Floats) -> Floats:
        """Objectives turned so that lower is better."""
        return -values if self.maximize else values


def squash(features: ArrayLike) -> Array:
    """Features as agents see them: near 0 as they are, beyond that on a log scale. NaN stays."""
    return np.clip(np.arcsinh(features), -FEATURE_BOUND, FEATURE_BOUND).astype(np.float32)
