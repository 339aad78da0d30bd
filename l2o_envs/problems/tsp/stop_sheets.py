"""Tours and routes as a spreadsheet with a row for each stop, in the order of the visits."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from l2o_envs.core.arrays import Ints
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import read_lines, write_atomically
from l2o_envs.core.spelling import csv_text
from l2o_envs.core.tables import numbers, split_rows
from l2o_envs.problems.tsp import tsplib
from l2o_envs.problems.tsp.coordinate_files import MAX_TITLE_ROWS
from l2o_envs.problems.tsp.instance import MAX_CITIES, TSPInstance


def is_sheet(path: Path) -> bool:
    """Whether a file's name asks for a spreadsheet."""
    return path.suffix.lower() == ".csv"


def write_stops(
    path: Path, places: TSPInstance, stops: Ints, first_columns: Mapping[str, Ints]
) -> None:
    """Write some columns, and then the name and the coordinates of each stop that has them."""
    columns = {title: column.tolist() for title, column in first_columns.items()}
    if places.labels:
        columns["name"] = [places.labels[stop] for stop in stops]
    if places.matrix is None:
        axes = ("latitude", "longitude") if places.metric == "GREAT_CIRCLE" else "xyz"
        columns |= zip(axes, places.coordinates[stops].T.tolist(), strict=False)
    text = csv_text(columns, zip(*columns.values(), strict=True))
    write_atomically(path, text.encode("utf-8-sig"))  # without the mark, Excel garbles names


def read_stops(path: Path, titles: Sequence[str]) -> Ints | None:
    """Some columns of whole numbers, unless the file is no spreadsheet with those titles."""
    if not is_sheet(path):
        return None
    with blame(path):
        rows = split_rows(read_lines(path))
        for index, header in enumerate(rows[:MAX_TITLE_ROWS]):
            cells, body = [cell.lower() for cell in header.cells], rows[index + 1 :]
            if set(titles) <= set(cells):
                table = numbers(body, [cells.index(title) for title in titles])
                if len(wrong := np.argwhere((table % 1 != 0) | (abs(table) > MAX_CITIES))):
                    row, column = wrong[0]
                    raise InputError(f"line {body[row].line}: there is no such {titles[column]}")
                return table.astype(np.int64)
    return None


def read_tour(path: Path) -> Ints:
    """Read a spreadsheet's column ``city``, or any file that ``tsplib.read_tour`` takes."""
    table = read_stops(path, ["city"])
    return tsplib.read_tour(path) if table is None else table[:, 0]


def write_tour(path: Path, instance: TSPInstance, tour: Ints) -> None:
    """Write a spreadsheet if the file's name asks for one, and otherwise TSPLIB's form."""
    if is_sheet(path):
        write_stops(path, instance, tour, {"city": tour})
    else:
        tsplib.write_tour(path, instance, tour)
