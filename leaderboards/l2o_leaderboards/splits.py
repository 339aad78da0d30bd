"""The splits of benchmarks whose instances are pinned by their references."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from l2o_envs.core.errors import InputError
from l2o_envs.core.problem import Instance, Problem
from l2o_leaderboards.benchmark import Case
from l2o_leaderboards.public_data import public_file
from l2o_leaderboards.references import read_references

#: The seeds of the literature's sets, which our own sets use too.
TEST_SEED, VALIDATION_SEED = 1234, 4321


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


def generated_splits(
    name: str, draw: Callable[..., Sequence[Instance]], test: int, validation: int
) -> dict[str, PinnedSet]:
    """So many instances of ``draw(count, seed=...)`` for each split."""
    return {
        "test": PinnedSet(name, test, partial(draw, seed=TEST_SEED)),
        "validation": PinnedSet(
            f"{name}-validation", validation, partial(draw, seed=VALIDATION_SEED)
        ),
    }


def public_split(name: str, count: int, problem: Problem[Any], files: str) -> PinnedSet:
    """Public files, in whose path ``{}`` stands for the name in each row of the references."""

    def read(count: int) -> list[Instance]:
        rows = read_references(name)[:count]
        return [problem.read(public_file(files.format(row.name))) for row in rows]

    return PinnedSet(name, count, read)
