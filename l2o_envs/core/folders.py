"""Taking the instances of a folder, so that none is left out unnoticed."""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import check_text, read_start

#: A file is known by so many of its first bytes, if its name does not tell.
OPENING_BYTES = 4096
#: So many files are named in a message.
_NAMED = 3
#: Instances of many formats have these suffixes.
_TEXT = re.compile(r".*\.(txt|dat|csv|tsv|in)(\.gz)?", re.IGNORECASE)
#: Solutions, notes and results, which often lie among instances.
_COMPANION = re.compile(
    r"(readme|licen[cs]e)\b.*|.*\.(sol|tour|out|log|md|html|json|toml|py|png|svg|pdf)(\.gz)?",
    re.IGNORECASE,
)


def read_each[T](read: Callable[[Path], T], paths: Iterable[Path]) -> list[T]:
    """Read all files, or name the first few that cannot be read."""
    results, faults = [], []
    for path in paths:
        try:
            results.append(read(path))
        except InputError as error:
            faults.append(str(error))
            if len(faults) == _NAMED:
                break
    if faults:
        raise InputError(". ".join(faults))
    return results


def instance_files(
    folder: Path, files: Sequence[Path], known: Callable[[Path], object], kind: str
) -> list[Path]:
    """The files that are ``known``. The user is told of the others that may be instances too."""
    told = {file: known(file) for file in files}
    others = [file for file in files if not (told[file] or _COMPANION.fullmatch(file.name))]
    read_each(_check_legible, (file for file in others if _TEXT.fullmatch(file.name)))
    if not (found := [file for file in files if told[file]]):
        remedy = f"; {_listed(others)}: not known as such by name or by first lines"
        raise InputError(f"{folder}: the folder has no {kind}{remedy if others else ''}")
    if others:
        _say_once(f"{folder}: left out {_listed(others)}, as not known to be {kind}.")
    return found


def _check_legible(file: Path) -> None:
    with blame(file):
        try:
            check_text(read_start(file, OPENING_BYTES))
        except InputError as error:
            raise InputError(f"{error}; if it is no instance, move it away") from None


def _listed(files: Sequence[Path]) -> str:
    more = f" and {len(files) - _NAMED:,} more" if len(files) > _NAMED else ""
    return ", ".join(repr(file.name) for file in files[:_NAMED]) + more


@cache
def _say_once(remark: str) -> None:
    logging.getLogger(__name__).warning(remark)
