"""Files that hold several instances, of which ``gap1.txt#3`` names the third."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from l2o_envs.core.errors import InputError, blame


def split_place(path: Path) -> tuple[Path, int | None]:
    """The file and the place in it, from 1, that a path names. Most paths name no place."""
    match = None if path.exists() else re.fullmatch(r"(.+)#([0-9]{1,9})", path.name)
    return (path.with_name(match[1]), int(match[2])) if match else (path, None)


@dataclass(frozen=True)
class Several[T]:
    """The reader of a ``Format`` whose files are such."""

    read_all: Callable[[Path], Sequence[T]]

    def __call__(self, path: Path) -> T:
        """The instance at the place named, or the only one."""
        file, place = split_place(path)
        count = len(instances := self._all(file))
        if not 1 <= (place := int(count == 1) if place is None else place) <= count:
            raise InputError(f"name one of its problems, from {file.name}#1 to {file.name}#{count}")
        return instances[place - 1]

    def places(self, file: Path) -> list[Path]:
        """A path for each instance of a file."""
        with blame(file):
            count = len(self._all(file))
        return [file.with_name(f"{file.name}#{place + 1}") for place in range(count)]

    def _all(self, file: Path) -> Sequence[T]:
        stamp = file.stat() if file.is_file() else None
        return _last(self.read_all, file, (stamp.st_size, stamp.st_ctime_ns) if stamp else object())


@lru_cache(maxsize=1)
def _last[T](read_all: Callable[[Path], Sequence[T]], file: Path, version: object) -> Sequence[T]:
    """The last file is kept, since a folder asks for each of its instances in turn."""
    return read_all(file)
