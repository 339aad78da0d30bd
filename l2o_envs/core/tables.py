"""Delimited text as spreadsheets save it."""

import csv
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_DECIMAL_COMMAS = re.compile(r"[-+\d]+,\d+\s+[-+\d]+,\d+$")


class Row(NamedTuple):
    """The cells of one line, and its number in the file."""

    line: int
    cells: list[str]


def split_rows(lines: Sequence[str]) -> list[Row]:
    """Split lines into cells, leaving out empty rows and ``#`` comments."""
    lines = ["" if line.startswith("#") else line.rstrip() for line in lines]
    reader = csv.reader(lines, delimiter=_separator(lines), skipinitialspace=True)
    try:
        rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
    return [row for row in rows if any(row.cells)]


def _separator(lines: Sequence[str]) -> str:
    """The first candidate that most lines have. Commas come late: they may be decimal."""
    sample = [line.strip(" ") for line in lines[-200:] if line] or [""]
    if all(_DECIMAL_COMMAS.search(line) and "\t" not in line for line in sample[-3:]):
        return " "
    common = (mark for mark in "\t;|," if 2 * sum(mark in line for line in sample) > len(sample))
    return next(common, " ")


def is_number(cell: str) -> bool:
    """Whether a cell holds a number, with a decimal point or a decimal comma."""
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True


def number(text: str, line: int) -> float:
    """Convert a finite number, or name the line that has none."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        cause = f"{text[:40]!r} is not a finite number" if text else "a number is missing"
        raise InputError(f"line {line}: {cause}")
    return value


def numbers(rows: Sequence[Row], columns: Sequence[int]) -> Floats:
    """Convert some columns, taking commas as decimal only where they can be nothing else."""
    cells = [
        (row.line, row.cells[column] if column < len(row.cells) else "")
        for row in rows
        for column in columns
    ]
    if commas := [(line, cell) for line, cell in cells if "," in cell]:
        if all(_THOUSANDS.fullmatch(cell) for _, cell in commas) or any("." in c for _, c in cells):
            line, cell = commas[0]
            raise InputError(
                f"line {line}: the comma in {cell[:40]!r} may mark decimals or thousands; "
                "save numbers with a decimal point and no thousands separator"
            )
        cells = [(line, cell.replace(",", ".")) for line, cell in cells]
    return np.array([number(cell, line) for line, cell in cells]).reshape(-1, len(columns))
