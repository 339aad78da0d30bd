"""A depot and its customers in a CSV file, one a row."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError
from l2o_envs.core.files import name_of
from l2o_envs.core.tables import Row, numbers, read_table_lines, split_rows
from l2o_envs.problems.tsp.coordinate_files import (
    Places,
    title_words,
    titled_places,
    uncomment_header,
)
from l2o_envs.problems.tsp.instance import MAX_MATRIX_CITIES, TSPInstance
from l2o_envs.problems.vrp.instance import MAX_CUSTOMERS, VRPInstance

#: Tells these files from other tables, such as those of cities.
OPENING = "^(?=.*(demand|deliver)).*capacity"
#: The titles of each column, in lower case and without spaces, punctuation or a unit in brackets.
_TITLES = {
    "demand": "d?demands?|deliver(y|ies)",
    "pickup": "pickups?|pdemand",
    "ready": "ready(time)?|earliest(time)?",
    "due": "due(time|date)?|latest(time)?",
    "service": "service(time|duration)?",
    "capacity": "(vehicle)?capacity",
    "vehicles": "vehicles",
    "vehicle_cost": "vehiclecost",
    "distance_cost": "distancecost",
    "speed": "speed",
}
#: Passing over a column with such a word in its title would probably change the problem.
_TELLING = re.compile(
    "demands?|pickups?|capacity|vehicles?|ready|due|earliest|latest|windows?|tw|service|duration"
    "|opens?|opening|closes?|closing|start|end|speed|backhaul|depot|deadline|from|until|times?"
    "|tw(start|end|early|late)|fleet|trucks?|vans?|max|maximum|limit|pick|returns?"
)
_UNIT = re.compile(r"\(.*\)|\[.*\]")
_TIME_UNITS = {
    "hours": "h|hrs?|hours?|[km]m?p?h",
    "minutes": "min(ute)?s?",
    "seconds": "s|sec(ond)?s?",
}


def read_csv(path: Path) -> VRPInstance:
    """Read the rows below a header. The first is the depot's, and holds what the fleet is like."""
    lines = read_table_lines(path, MAX_CUSTOMERS, "customers")
    sheet = titled_places(split_rows(uncomment_header(lines)))
    if sheet is None:
        raise InputError("no header names the columns x and y, or latitude and longitude")
    columns = _columns(sheet.header)
    for name in "demand", "capacity":
        if name not in columns:
            raise InputError(f"line {sheet.header.line}: there is no column titled {name}")
    _check_depot(sheet)
    _check_time_units(sheet.header, columns)
    fleet = {
        name: _constant(sheet, columns[name], name)
        for name in ("capacity", "vehicles", "vehicle_cost", "distance_cost")
        if name in columns
    }
    ready, due, service, pickups, demands = (
        _values(sheet, columns.get(name), name)
        for name in ("ready", "due", "service", "pickup", "demand")
    )
    return VRPInstance(
        sheet.coordinates,
        demands,
        metric=sheet.metric,
        pickups=pickups,
        windows=np.column_stack([ready, due]),
        service=service,
        times=_times(sheet, columns["speed"]) if "speed" in columns else None,
        name=name_of(path),
        labels=sheet.labels,
        **fleet,
    )


def _columns(header: Row) -> dict[str, int]:
    """Where each column that we know is."""
    columns: dict[str, int] = {}
    for column, title in enumerate(header.cells):
        words = title_words(_UNIT.sub("", title[:100]))
        name = next((key for key, x in _TITLES.items() if re.fullmatch(x, "".join(words))), None)
        if name in columns:
            raise InputError(f"line {header.line}: two columns have the {name}")
        if name:
            columns[name] = column
        elif any(map(_TELLING.fullmatch, words)):
            raise InputError(
                f"line {header.line}: the column {title!r} is not understood; "
                f"remove it, or call it one of {', '.join(_TITLES)}"
            )
    return columns


def _check_depot(sheet: Places) -> None:
    named = [row for row in sheet.rows if "depot" in map(str.lower, row.cells)]
    if named and named[0] != sheet.rows[0]:
        raise InputError(f"line {named[0].line}: the depot must be the first row")


def _check_time_units(header: Row, columns: dict[str, int]) -> None:
    timed = (columns[name] for name in ("ready", "due", "service", "speed") if name in columns)
    words = title_words(" ".join(_UNIT.findall("\n".join(header.cells[x] for x in timed))))
    units = [x for x, names in _TIME_UNITS.items() if any(re.fullmatch(names, w) for w in words)]
    if len(units) > 1:
        raise InputError(
            f"line {header.line}: the titles have {' and '.join(units)}; "
            "give the windows, the service and the speed in one unit of time"
        )


def _times(sheet: Places, column: int) -> Floats:
    """The travel times at the speed that a column gives."""
    if (speed := _constant(sheet, column, "speed")) <= 0:
        raise InputError(f"the speed must be positive, not {speed}")
    if len(sheet.rows) > MAX_MATRIX_CITIES:
        raise InputError(f"with a speed, the limit is {MAX_MATRIX_CITIES - 1:,} customers")
    with np.errstate(over="ignore"):  # the instance refuses such times
        return TSPInstance(sheet.coordinates, metric=sheet.metric).distances() / float(speed)


def _filled(sheet: Places, column: int) -> list[int]:
    return [index for index, row in enumerate(sheet.rows) if any(row.cells[column:][:1])]


def _values(sheet: Places, column: int | None, name: str) -> Floats:
    """A column in which an empty cell sets no constraint. Only a customer's demand is needed."""
    values = np.full(len(sheet.rows), math.inf if name == "due" else 0.0)
    if column is not None:
        filled = _filled(sheet, column)
        if name == "demand":
            filled = sorted({*filled, *range(1, len(values))})
        values[filled] = numbers([sheet.rows[index] for index in filled], [column])[:, 0]
    return values


def _constant(sheet: Places, column: int, name: str) -> Any:
    """The value that all cells of a column have, unless they are empty."""
    rows = [sheet.rows[index] for index in _filled(sheet, column) or range(len(sheet.rows))]
    values = numbers(rows, [column])[:, 0].tolist()
    for row, value in zip(rows, values, strict=True):
        if value != values[0]:
            raise InputError(
                f"line {row.line}: {name} is {value:.10g} here but {values[0]:.10g} above; "
                "all vehicles are alike, so give it once"
            )
    if not values:
        raise InputError("no row follows the header")
    return int(values[0]) if values[0].is_integer() else values[0]
