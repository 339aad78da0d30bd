"""Cities in a CSV file or a NumPy ``.npy`` file."""

import io
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError
from l2o_envs.core.files import read_bytes, read_lines
from l2o_envs.core.tables import Row, is_number, numbers, split_rows
from l2o_envs.problems.tsp.instance import TSPInstance, from_array

#: A column's title, with or without a suffix as in ``x_coord`` or ``Latitude (deg)``.
_AXIS = re.compile(r"(x|y|z|lat|lon|lng)(?:itude|gitude|g)?(?:[\W_]*coord\w*|[\W_].*)?")
_SYSTEMS = (
    ("EUCLIDEAN", ("x", "y", "z")),
    ("EUCLIDEAN", ("x", "y")),
    ("GREAT_CIRCLE", ("lat", "lon")),
    ("GREAT_CIRCLE", ("lat", "lng")),
)
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
_MAX_TITLE_ROWS = 50


def read_csv(path: Path) -> TSPInstance:
    """Read one city a row. A header names the coordinates, unless there are just two."""
    rows = split_rows(read_lines(path))
    for index, header in enumerate(rows[:_MAX_TITLE_ROWS]):
        axes = [match and match[1] for match in map(_AXIS.fullmatch, map(str.lower, header.cells))]
        for metric, names in _SYSTEMS:
            if all(axes.count(name) == 1 for name in names):
                body = _same_width(rows[index + 1 :], len(header.cells))
                coordinates = _cities(body, [axes.index(name) for name in names])
                return TSPInstance(coordinates, metric=metric, name=path.stem)
    first = next((i for i, row in enumerate(rows) if any(map(is_number, row.cells))), None)
    if first is None:
        raise InputError("no row has a number in it")
    return TSPInstance(_cities(rows[first:], _unnamed_columns(rows[first:])), name=path.stem)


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


def _unnamed_columns(rows: Sequence[Row]) -> list[int]:
    """Find x and y in a table without a header, where a first column may label the cities."""
    columns = [column for column, cell in enumerate(rows[0].cells) if cell]
    _same_width(rows, columns[-1] + 1)
    labels = ["".join(row.cells[columns[0] :][:1]) for row in rows]
    counted = any(labels == [str(i + first) for i in range(len(rows))] for first in (0, 1))
    if len(columns) == 3 and (counted or not any(map(is_number, labels))):
        return columns[1:]
    if len(columns) != 2:
        raise InputError(
            f"line {rows[0].line}: cannot tell which of {len(columns)} columns are the "
            "coordinates; add a header with x and y, or latitude and longitude"
        )
    return columns


def read_npy(path: Path) -> TSPInstance:
    """Read an array of coordinates or of distances."""
    content = io.BytesIO(read_bytes(path))
    try:
        array = np.lib.format.read_array(content, allow_pickle=False)
    except (ValueError, MemoryError) as error:
        raise InputError(f"this is not a .npy array of numbers: {error}") from None
    return from_array(array, path.stem)
