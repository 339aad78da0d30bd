"""Cities in a CSV file or a NumPy ``.npy`` file."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError
from l2o_envs.core.npy_files import read_array
from l2o_envs.core.tables import Row, is_value, numbers, read_table_lines, split_rows
from l2o_envs.problems.tsp.instance import MAX_CITIES, TSPInstance, from_array

#: The words that make a column's title an axis, as in ``stop_lat`` or ``X (m)``.
_WORDS = {
    "x": {"x", "xcoord", "xpos"},
    "y": {"y", "ycoord", "ypos"},
    "z": {"z", "zcoord", "zpos"},
    "lat": {"lat", "latitude"},
    "lon": {"lon", "long", "lng", "longitude"},
}
_SYSTEMS = (("EUCLIDEAN", "x y z"), ("EUCLIDEAN", "x y"), ("GREAT_CIRCLE", "lat lon"))
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
MAX_TITLE_ROWS = 50
#: So many rows show whether a column holds text.
_SAMPLE = 100


class Places(NamedTuple):
    """A table's header, its row for each place, where they are and what they are called."""

    header: Row
    rows: Sequence[Row]
    coordinates: Floats
    metric: str
    labels: list[str]


def read_csv(path: Path) -> TSPInstance:
    """Read one city a row. A header names the coordinates, unless the table's shape tells."""
    lines = read_table_lines(path, MAX_CITIES, "cities")
    rows = split_rows(uncomment_header(lines))
    if sheet := titled_places(rows):
        return TSPInstance(sheet.coordinates, None, sheet.metric, path.stem, sheet.labels)
    first = next((i for i, row in enumerate(rows) if any(map(is_value, row.cells))), None)
    if first is None:
        raise InputError("no row has a number in it")
    body = _without_column_numbers(rows[first:])
    if len(body) > 1 and _TOTAL.fullmatch(body[-1].cells[0]) and _is_square(body[:-1]):
        raise InputError(f"line {body[-1].line}: a matrix has no row of totals; remove it")
    cities = _cities(body, _unnamed_columns(body))
    return from_array(cities, path.stem, _labels(body[: len(cities)], [""]))


def titled_places(rows: Sequence[Row]) -> Places | None:
    """The places below the first header that names their coordinates."""
    for index, header in enumerate(rows[:MAX_TITLE_ROWS]):
        system = _named_columns(header.cells)
        # A matrix's titles name its rows, and its cities may be called X and Y.
        if system and header.cells[1:] != [row.cells[0] for row in rows[index + 1 :]]:
            body = _same_width(rows[index + 1 :], len(header.cells))
            coordinates = _cities(body, system[1])
            body = body[: len(coordinates)]
            return Places(header, body, coordinates, system[0], _labels(body, header.cells))
    return None


def uncomment_header(lines: list[str]) -> list[str]:
    """``numpy.savetxt`` writes its header as a comment."""
    for index, line in enumerate(lines[:MAX_TITLE_ROWS]):
        if line.startswith("# "):
            titles, cells = (re.findall(r"[^\s,;|#]+", text) for text in (line, lines[-1]))
            if len(titles) == len(cells) and _named_columns(titles):
                lines[index] = line[2:]
    return lines


def title_words(title: str) -> list[str]:
    """The words of a column's title, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", title)]


def _named_columns(titles: Sequence[str]) -> tuple[str, list[int]] | None:
    """The metric and the columns that a header names, if it is one."""
    words = [set(title_words(title)) for title in titles]
    for metric, axes in _SYSTEMS:
        found = [_column_of(axis, words) for axis in axes.split()]
        columns = [column for column in found if column is not None]
        # The titles of x, y and z differ in that letter alone, unlike x, y and z_score.
        rests = [words[c] - _WORDS[axis] for c, axis in zip(columns, axes.split(), strict=False)]
        if len(set(columns)) == len(found) and (len(found) == 2 or rests[2] == rests[0]):
            return metric, columns
    return None


def _column_of(axis: str, words: Sequence[set[str]]) -> int | None:
    """The only title with the axis in it, or else the only one with nothing more."""
    matches = [column for column, title in enumerate(words) if title & _WORDS[axis]]
    if len(matches) > 1:
        matches = [column for column in matches if len(words[column]) == 1]
    return matches[0] if len(matches) == 1 else None


def _labels(rows: Sequence[Row], titles: Sequence[str]) -> list[str]:
    """The first column of text that tells all rows apart, or else such a column of ids."""
    ids: list[str] = []
    for column, title in enumerate(titles):
        is_id = "id" in title_words(title)
        if is_id or not all(is_value(_cell(row, column)) for row in rows[:_SAMPLE]):
            cells = [_cell(row, column) for row in rows]
            if all(cells) and len(set(cells)) == len(cells):
                if not is_id:
                    return cells
                ids = ids or cells
    return ids


def _cell(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _without_column_numbers(rows: Sequence[Row]) -> Sequence[Row]:
    """Drop the header ``,0,1`` that pandas gives to columns without names."""
    (line, cells), rest = rows[0], rows[1:]
    if rest and len(cells) > 2 and not cells[0] and rest[0].cells[0] and _counts(cells[1:]):
        return rest
    if cells == ["0", "1"] and all("." in cell for row in rest for cell in row.cells):
        raise InputError(f"line {line}: this may be a city or a header; name the columns x and y")
    return rows


def _unnamed_columns(rows: Sequence[Row]) -> list[int]:
    """Find x and y, or a square matrix, where a first column may label the cities."""
    columns = [column for column, cell in enumerate(rows[0].cells) if cell]
    _same_width(rows, columns[-1] + 1)
    if len(columns) > 1 and (lone := next((row for row in rows if not any(row.cells[1:])), None)):
        raise InputError(f"line {lone.line}: {lone.cells[0][:40]!r} has no numbers beside it")
    labels = ["".join(row.cells[columns[0] :][:1]) for row in rows]
    labelled = _counts(labels) or not any(map(is_value, labels))
    fitting = {2, len(rows) if len(rows) > 3 else 2}
    if labelled and len(columns) - 1 in fitting:
        return columns[1:]
    if len(columns) not in fitting:
        raise InputError(
            f"line {rows[0].line}: cannot tell which of {len(columns)} columns are the "
            "coordinates; add a header with x and y, or latitude and longitude"
        )
    return columns


def _is_square(rows: Sequence[Row]) -> bool:
    return len(rows) > 3 and sum(map(is_value, rows[-1].cells)) - len(rows) in (0, 1)


def _counts(cells: list[str]) -> bool:
    return any(cells == [str(i + first) for i in range(len(cells))] for first in (0, 1))


def _cities(rows: Sequence[Row], columns: Sequence[int]) -> Floats:
    """Convert the coordinates, less a last row that is labelled as their total and is that."""
    table = numbers(rows, columns)
    labelled = len(rows) > 1 and any(map(_TOTAL.fullmatch, rows[-1].cells))
    return table[:-1] if labelled and np.allclose(table[:-1].sum(0), table[-1], 1e-3) else table


def _same_width(rows: Sequence[Row], width: int) -> Sequence[Row]:
    """Refuse rows with more cells than columns, as unquoted decimal commas make them."""
    for row in rows:
        if any(row.cells[width:]):
            raise InputError(f"line {row.line}: {len(row.cells)} cells, but {width} columns")
    return rows


def read_npy(path: Path) -> TSPInstance:
    """Read an array of coordinates or of distances."""
    return from_array(read_array(path), path.stem)
