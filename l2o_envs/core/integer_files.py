"""Files that are a list of whole numbers."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from l2o_envs.core.arrays import Ints
from l2o_envs.core.errors import InputError
from l2o_envs.core.files import read_lines, write_lines


def write_integers(path: Path, integers: Iterable[int]) -> None:
    """Write the numbers, one a line."""
    write_lines(path, integers)


def read_integers(path: Path, meaning: str = "a whole number from 0", digits: int = 18) -> Ints:
    """Read the numbers in a file, whatever its line breaks. ``#`` starts a comment."""
    integers = []
    for number, line in enumerate(read_lines(path), 1):
        for word in line.partition("#")[0].replace(",", " ").split():
            if not word.isdecimal() or len(word) > digits:
                raise InputError(f"line {number}: {word[:40]!r} is not {meaning}")
            integers.append(int(word))
    return np.array(integers, np.int64)
