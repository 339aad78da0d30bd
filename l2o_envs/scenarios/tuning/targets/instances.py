"""The instances of the targets that take either a generated family or the user's files."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice, product
from pathlib import Path
from typing import Any

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError, whole_number
from l2o_envs.core.files import write_atomically
from l2o_envs.core.folders import instance_files, read_each
from l2o_envs.core.problem import Instance, Problem, visible_files
from l2o_envs.scenarios.tuning.sources import Options, Split, split_files

TRAINING, TEST, TEST_SEEDS = 48, 32, 4
#: A mixture has more kinds of instance to cover, so it has more test instances with fewer seeds.
MIXED_TEST, MIXED_TEST_SEEDS = 80, 2
#: An episode's budget pays for this many runs that time out.
BUDGET_CUTOFFS = 50
_SEED = 5_000_000
_KEY_LENGTH = 16


def chosen_split(problem: Problem[Any], options: Options, family: str, n: int) -> Split:
    """The user's files, or else generated instances, by default of that family and size."""
    if options.instances or options.test_instances:
        return _read_split(problem, options)
    family, count = options.distribution or family, TRAINING + TEST
    n = whole_number("n", options.n or n, *problem.sizes)
    instances = list(problem.generate(n, count, family, _SEED))
    names = [f"{family}-{n}-{index}" for index in range(count)]
    return Split(instances, names, range(TRAINING), range(TRAINING, count))


def _read_split(problem: Problem[Any], options: Options) -> Split:
    """All files are read now, so that a bad one does not end a long run."""

    def files_in(folder: Path) -> list[Path]:
        kind = "instance files of the target"
        return instance_files(folder, visible_files(folder), problem.format_of, kind)

    files = split_files(options, files_in)
    return files._replace(instances=read_each(problem.read, files.instances))


def mixture[T](
    generate: Callable[[int, int, str, int], Sequence[T]],
    sizes: Mapping[str, int],
    count: int,
    batch: int,
) -> dict[str, T]:
    """Instances by name, of each family in turn at its size. No two batches share any."""
    each = -(-count // len(sizes))
    drawn = {
        family: generate(n, each, family, _SEED + 100 * batch + place)
        for place, (family, n) in enumerate(sizes.items(), 1)
    }
    return {
        f"{family}-{sizes[family]}-{batch}-{index}": drawn[family][index]
        for index, family in islice(product(range(each), sizes), count)
    }


def split_of[T](training: Mapping[str, T], test: Mapping[str, T], spare: Mapping[str, T]) -> Split:
    """Named instances for each purpose, followed by some for neither."""
    named, middle = {**training, **test, **spare}, len(training)
    return Split(
        list(named.values()), list(named), range(middle), range(middle, middle + len(test))
    )


def spare_of(split: Split) -> range:
    """The numbers of those that are for neither purpose."""
    return range(len(split.training) + len(split.test), len(split.names))


def check_fixed(options: Options) -> None:
    """Refuse other instances, for a target that is there for the sake of its own."""
    if options != Options(cutoff=options.cutoff):
        raise InputError("its instances are fixed, and only its cutoff can be changed")


def described[T](
    features_of: Callable[[Sequence[T]], Floats], instances: Sequence[T], numbers: Sequence[int]
) -> Floats:
    """The features of the instances with some numbers."""
    return features_of([instances[number] for number in numbers])


class StoredBests:
    """A file with the best known objectives of the targets' own instances, by their digests."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @cached_property
    def _known(self) -> dict[str, float]:
        return dict(json.loads(self._path.read_text()))

    def of(self, instance: Instance) -> float | None:
        """An instance's objective, if it is there."""
        return self._known.get(instance.digest[:_KEY_LENGTH])

    def store[InstanceT: Instance](
        self, instances: Iterable[InstanceT], search: Callable[[InstanceT], float]
    ) -> None:
        """Replace the file by what a search finds."""
        self._known = {instance.digest[:_KEY_LENGTH]: search(instance) for instance in instances}
        write_atomically(self._path, f"{json.dumps(self._known, indent=0)}\n".encode())
