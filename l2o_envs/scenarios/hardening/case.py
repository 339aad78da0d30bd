"""Instances to harden, and the edits that are a solution."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from l2o_envs.core.edit import Edit, Stroke
from l2o_envs.core.errors import InputError, InvalidSolutionError
from l2o_envs.core.instance import Digested
from l2o_envs.core.parallel import ALONE, Workers
from l2o_envs.core.settings import Settings, plain_errors
from l2o_envs.scenarios.hardening.gauge import Gauge, Tally

#: The most steps of an episode, and so the most edits of a solution.
MAX_STEPS = 100_000

_Share = Annotated[float, Field(ge=0, le=1)]


class Change(Settings):
    """One item of a solution: an edit of what has become of one of the starts."""

    start: int = Field(ge=0)
    mutator: str
    stroke: tuple[_Share, _Share, _Share, _Share]
    seed: int = Field(ge=0, lt=2**32)


_Changes = Annotated[list[Change], Field(max_length=MAX_STEPS, fail_fast=True)]


@dataclass(frozen=True, eq=False)
class Hardening(Digested):
    """Some instances to start from, and what is measured of them: an episode's case."""

    gauge: Gauge
    starts: Sequence[Any]
    name: str = ""

    @property
    def n(self) -> int:
        """The size of the largest start."""
        return int(max(start.n for start in self.starts))

    @property
    def maximize(self) -> bool:
        return self.gauge.maximize

    @property
    def summary(self) -> str:
        return f"{len(self.starts)} instances to harden, of size {self.n}"

    @cached_property
    def digest(self) -> str:
        facts = [self.gauge.identity, *(start.digest for start in self.starts)]
        return hashlib.sha256(" ".join(facts).encode()).hexdigest()

    def instances(self, solution: Any) -> list[Any]:
        """What a list of changes makes of the starts."""
        made, editor = list(self.starts), self.gauge.editor
        try:
            with plain_errors():
                changes = TypeAdapter(_Changes).validate_python(solution)
            for change in changes:
                if change.start >= len(made):
                    raise InputError(f"there is no start {change.start}")
                edit = Edit(change.mutator, Stroke(*change.stroke), change.seed)
                made[change.start] = editor.apply(made[change.start], edit)
        except InputError as error:
            raise InvalidSolutionError(str(error)) from None
        return made

    def score(self, solution: Any, workers: Workers = ALONE) -> float:
        """The cost of a solution's instances, all taken together."""
        return Tally.pooled(self.gauge.judge(self.instances(solution), workers)).cost
