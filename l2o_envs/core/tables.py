"""Delimited text as spreadsheets save it."""

import csv
import math
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import read_text, split_lines

#: How a missing value is written, in lower case.
MISSING = {"na", "n/a", "#n/a", "null", "none", "?"}
_SPARE_ROWS = 100  # for titles and totals
_LINE_FEEDS = bytes.maketrans(b"\r", b"\n")
_COMMENT = re.compile(r"#( |$)")  # but not #DIV/0!, or a place called #1
_TYPOGRAPHY = str.maketrans("\N{MINUS SIGN}", "-", "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}")
_DECIMAL_COMMAS = re.compile(r"[-+\d],\d++\s++[-+\d]++,\d++$")


class Row(NamedTuple):
    """The cells of one line, and its number in the file."""

    line: int
    cells: list[str]


def split_rows(lines: Sequence[str]) -> list[Row]:
    """Split lines into cells, leaving out empty rows and ``#`` comments."""
    return list(iter_rows(lines))


def iter_rows(lines: Sequence[str]) -> Iterator[Row]:
    """``split_rows``, one row at a time."""
    lines = ["" if _COMMENT.match(line) else _plain(line) for line in lines]
    reader = csv.reader(lines, delimiter=_separator(lines), skipinitialspace=True)
    try:
        for cells in reader:
            if any(cells := list(map(str.strip, cells))):
                yield Row(reader.line_num, cells)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def read_table_lines(path: Path, limit: int, nouns: str) -> list[str]:
    """Read the lines of a table that has a row for each of at most so many things."""
    check_row_count(text := read_text(path), limit, nouns)
    return split_lines(text)


def check_row_count(text: str, limit: int, nouns: str) -> None:
    """Refuse a table that is plainly too long, before the work of splitting it."""
    most = limit + _SPARE_ROWS
    if text.count("\n") > most or text.count("\r") > most:
        marks = np.frombuffer(text.encode().translate(_LINE_FEEDS, b' \t,;|"'), np.uint8)
        firsts = marks[1:][marks[:-1] == ord("\n")].tobytes()
        if len(firsts.translate(None, b"\n#%")) > most:  # less empty rows and comments
            raise InputError(f"the file has more than the limit of {limit:,} {nouns}")


def _plain(line: str) -> str:
    line = line.rstrip()
    return line if line.isascii() else unicodedata.normalize("NFC", line).translate(_TYPOGRAPHY)


def _separator(lines: Sequence[str]) -> str:
    """The first candidate that most lines have. Commas come late: they may be decimal."""
    sample = [line.strip(" ") for line in lines[-200:] if line] or [""]
    if all(_DECIMAL_COMMAS.search(line) and "\t" not in line for line in sample[-3:]):
        return " "
    common = (mark for mark in "\t;|," if 2 * sum(mark in line for line in sample) > len(sample))
    return next(common, " ")


def is_value(cell: str) -> bool:
    """Whether a cell holds a number in any notation, or the mark of a missing one: no title."""
    if cell.lower() in MISSING:
        return True
    try:
        float(cell.replace(",", "").replace(".", ""))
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
    """Convert some columns, which may have decimal commas or thousands separators."""
    cells = _cells(rows, columns)
    if first := next((line for line, cell in _cells(rows, columns) if "," in cell), None):
        with blame(f"line {first}"):
            marks = comma_convention([cell for _, cell in _cells(rows, columns)])
        cells = ((line, cell.translate(marks)) for line, cell in cells)
    values = np.fromiter((number(cell, line) for line, cell in cells), np.float64)
    return values.reshape(-1, len(columns))


def _cells(rows: Sequence[Row], columns: Sequence[int]) -> Iterator[tuple[int, str]]:
    for line, cells in rows:
        for column in columns:
            yield line, cells[column] if column < len(cells) else ""


def comma_convention(cells: Collection[str]) -> dict[int, int | None]:
    """The one way to read all commas and points, as a translation into plain numbers."""
    possible = [
        str.maketrans(decimal, ".", thousands)
        for decimal, thousands in (".,", ",.")
        if all(_grouped(cell, decimal, thousands) for cell in cells if thousands in cell)
    ]
    if len(possible) != 1:
        cell = next(cell for cell in cells if "," in cell)
        raise InputError(
            f"the comma in {cell[:40]!r} may mark decimals or thousands; "
            "save numbers with a decimal point and no thousands separator"
        )
    return possible[0]


def _grouped(cell: str, decimal: str, thousands: str) -> bool:
    return bool(re.fullmatch(rf"[-+]?[1-9]\d?\d?([{thousands}]\d{{3}})+([{decimal}]\d*)?", cell))
