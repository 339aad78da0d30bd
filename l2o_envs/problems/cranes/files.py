"""Instance files as Jooken et al. (2023) publish them, and schedules as tables."""

import re
from itertools import dropwhile
from pathlib import Path

import numpy as np

from l2o_envs.core.arrays import Ints
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import name_of, read_lines, write_lines
from l2o_envs.core.tables import Row, is_value, numbers, read_table_lines, split_rows
from l2o_envs.problems.cranes.instance import MAX_BAYS, MAX_WORK, CraneInstance
from l2o_envs.problems.cranes.schedule import start_times

#: Two numbers, then one a line or a last line of many. Knapsacks have pairs, and graphs triples.
OPENING = (
    r"\A\s*+([^\d\s].*\n\s*+){0,3}\d+[ \t]+\d+ *\n\s*+"
    r"(\d+\s*\n\s*\d+\s*$|\d+([ \t]+\d+){3,}\s*(#.*\s*)?\Z)"
)
_CELL = re.compile(r'[^\s,;|"]+')


def read_instance(path: Path) -> CraneInstance:
    """Read the numbers of bays and of cranes, and then each bay's time."""
    lines = read_table_lines(path, MAX_BAYS, "bays")
    header, *rows = _below_titles(_split(lines))
    if len(header.cells) != 2:
        raise InputError(f"line {header.line}: expected two numbers, of bays and of cranes")
    bays, cranes = _whole([header]).tolist()
    if bays > MAX_BAYS:
        raise InputError(f"line {header.line}: {bays:,} bays are above the limit of {MAX_BAYS:,}")
    if len(rows) == cranes > 1 and all(len(row.cells) == 3 for row in rows):
        raise InputError(f"{cranes} lines of three numbers are a graph's edges; give a time a line")
    if len(times := _whole(rows)) != bays:
        pairs = len(rows) >= bays and len(rows[0].cells) == 2 if rows else False
        hint = "; a pair on each line looks like a knapsack" * pairs
        raise InputError(f"line {header.line}: {bays} bays, but {len(times)} times follow{hint}")
    return CraneInstance(times, cranes, name_of(path))


def write_instance(path: Path, instance: CraneInstance) -> None:
    """Undo ``read_instance``."""
    lines = [f"{instance.n} {instance.cranes}", *map(str, instance.times.tolist())]
    write_lines(path, lines)


def read_solution(path: Path) -> Ints:
    """Read a table with the columns ``bay`` and ``crane``, or just each bay's crane."""
    with blame(path):
        table = split_rows(read_lines(path))
        rows = _below_titles(table)
        titles = [cell.lower() for cell in table[max(table.index(rows[0]) - 1, 0)].cells]
        if not {"bay", "crane"} <= set(titles):
            return _whole(rows)
        bays, cranes = (_column(rows, titles.index(title)) for title in ("bay", "crane"))
        if not np.array_equal(np.sort(bays), np.arange(len(bays))):
            raise InputError(f"the rows must have each of the bays 0 to {len(bays) - 1} once")
        return cranes[bays.argsort()]


def write_solution(path: Path, instance: CraneInstance, assigned: Ints) -> None:
    """Write each bay's crane, start and end as CSV."""
    starts = start_times(instance, assigned)
    table = np.column_stack([np.arange(instance.n), assigned, starts, starts + instance.times])
    lines = ["bay,crane,start,end", *(",".join(map(str, row)) for row in table.tolist())]
    write_lines(path, lines)


def _split(lines: list[str]) -> list[Row]:
    """Split at any separator. Most lines have one number, so none of them prevails."""
    cells = (_CELL.findall(line.partition("#")[0]) for line in lines)
    return [Row(line, row) for line, row in enumerate(cells, start=1) if row]


def _below_titles(rows: list[Row]) -> list[Row]:
    if not (rest := list(dropwhile(lambda row: not is_value(row.cells[0]), rows))):
        raise InputError("no line starts with a number")
    return rest


def _whole(rows: list[Row]) -> Ints:
    """All cells in the order of reading."""
    return _column([Row(line, [cell]) for line, cells in rows for cell in cells if cell], 0)


def _column(rows: list[Row], column: int) -> Ints:
    values = numbers(rows, [column]).ravel()
    if len(wrong := np.flatnonzero((values < 0) | (values > MAX_WORK) | (values % 1 != 0))):
        line, cells = rows[wrong[0]]
        raise InputError(
            f"line {line}: {cells[column][:40]!r} is not a whole number from 0 to {MAX_WORK:,}"
        )
    return values.astype(np.int64)
