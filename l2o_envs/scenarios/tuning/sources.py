"""Which instances a target has, and which of them are kept for testing."""

import hashlib
import re
from collections.abc import Callable, Sequence
from glob import glob
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import check_text, read_lines, read_start
from l2o_envs.core.folders import OPENING_BYTES
from l2o_envs.core.problem import visible_files
from l2o_envs.core.settings import Settings

Paths = Path | tuple[Path, ...]
_LIST = re.compile(r".*\.(list|lst)|.*instances.*\.txt", re.IGNORECASE)


class Options(Settings):
    """What a user may change of a target.

    Attributes
    ----------
    instances, test_instances
        Files, folders, patterns or lists of files. Without the latter, a third of the former are
        held out.
    n, distribution
        The size and the family of generated instances.
    """

    instances: Paths | None = None
    test_instances: Paths | None = None
    n: int | None = Field(None, ge=1)
    distribution: str | None = None
    cutoff: float | None = Field(None, gt=0)


class Split(NamedTuple):
    """The fields of a ``Target`` that describe its instances."""

    instances: Sequence[Any]
    names: Sequence[str]
    training: Sequence[int]
    test: Sequence[int]


def split_files(options: Options, files_in: Callable[[Path], list[Path]] = visible_files) -> Split:
    """The user's files, as absolute paths. ``files_in`` tells which of a folder's count."""
    if options.instances is None:
        raise InputError("there are no instances to tune on")
    if options.n or options.distribution:
        raise InputError("give instances, or n and a distribution, but not both")
    training = _files(options.instances, files_in)
    if options.test_instances is not None:
        test = _files(options.test_instances, files_in)
        if shared := set(training) & set(test):
            raise InputError(f"{min(shared)} is both a training and a test instance")
    elif len(training) == 1:  # fresh seeds are then all that a test can add
        return Split(training, [training[0].name], [0], [0])
    else:
        # By hash, because files in the order of their names are often in the order of their size.
        training.sort(key=lambda path: hashlib.sha256(path.name.encode()).digest())
        count = max(len(training) // 3, 1)
        training, test = training[count:], training[:count]
    paths = training + test
    unique = len({path.name for path in paths}) == len(paths)
    names = [path.name if unique else str(path) for path in paths]
    return Split(paths, names, range(len(training)), range(len(training), len(paths)))


def _files(sources: Paths, files_in: Callable[[Path], list[Path]]) -> list[Path]:
    found = []
    for source in [sources] if isinstance(sources, Path) else sources:
        if source.is_dir():
            paths = files_in(source)
        elif source.is_file():
            with blame(source):
                paths = _listed(source) if _is_list(source) else [source]
        else:
            paths = [*map(Path, glob(str(source), recursive=True))]  # noqa: PTH207
        if not (files := sorted(path.resolve() for path in paths if path.is_file())):
            raise InputError(f"{source}: there is no instance file")
        found += files
    return list(dict.fromkeys(found))


def _is_list(file: Path) -> bool:
    """Whether a file names instances, as for irace and SMAC, rather than being one."""
    if file.suffix.lower() != ".txt" or _LIST.fullmatch(file.name):
        return bool(_LIST.fullmatch(file.name))
    check_text(start := read_start(file, OPENING_BYTES))
    lines = start.decode("utf-8-sig", errors="replace").splitlines()
    paths = [path for line in lines if (path := _named(file, line))]
    return 2 * sum(path.is_file() and path != file for path in paths) >= len(paths) > 0


def _listed(file: Path) -> list[Path]:
    paths = []
    for number, line in enumerate(read_lines(file), 1):
        if path := _named(file, line):
            if not path.is_file():
                raise InputError(
                    f"line {number}: there is no file {str(path)[:200]!r}; a list of instances has "
                    "one path a line, relative to the list"
                )
            paths.append(path)
    return paths


def _named(file: Path, line: str) -> Path | None:
    name = line.strip().strip('"')
    return None if not name or name.startswith("#") else file.parent / name
