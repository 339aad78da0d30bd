"""Finding the table, and the column of instances, in a CSV file as a spreadsheet saves it."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from statistics import median_low

import numpy as np

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import read_text, split_lines
from l2o_envs.core.tables import Row, check_row_count, is_value, iter_rows
from l2o_envs.scenarios.files.sheet import BLANKS, MAX_CELLS, Sheet, plain

#: What people write for a run that did not finish.
UNFINISHED = dict.fromkeys(
    [
        *("timeout", "time out", "time-out", "timed out", "timedout", "to", "t/o", "t.o.", "tle"),
        *("timelimit", "time limit", "time_limit", "cutoff", "memout", "mo", "m/o", "oom", "mle"),
        *("out of memory", "crash", "crashed", "error", "fail", "failed", "abort", "aborted"),
        *("killed", "unsolved", "unknown", "dnf", "not_applicable", "other", "\N{INFINITY}"),
        *("tl", "t.l."),
    ],
    math.inf,
)
SOLVER = "solver", "algorithm", "algo", "alg", "solvername", "algorithmname", "solverid", "method"
_INSTANCE = (
    *("instance", "instanceid", "instancename", "instances", "inst", "problem", "problemid"),
    *("file", "filename", "name", "dataset", "task", "taskid", "benchmark", "id"),
)
_ROW_NUMBERS = {"unnamed0", "unnamed01", "index", "id"}
_REMARKS = {"note", "notes", "remark", "remarks", "comment", "comments"}
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average"}
#: Also ``Total time`` or ``Average (s)``, but not ``total-1.cnf``.
_LIKE_SUMMARY = re.compile(r"((grand|sub)\W?)?(totals?|sum|mean|average)\b[a-z ():]*", re.I)
_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods", ".numbers"}
_HEAD_ROWS = 100
_ILLEGIBLE = "\N{REPLACEMENT CHARACTER}"


def read_sheet(path: Path) -> Sheet:
    """Read the table, without titles above it, empty columns and totals below it."""
    with blame(path):
        if path.suffix.lower() in _WORKBOOKS:
            raise InputError("this is a workbook; save its sheet as CSV")
        lines = split_lines(text := read_text(path))
        rows = iter_rows(lines)
        head = list(islice(rows, _HEAD_ROWS))
        first = _header(head)
        titles = head[first].cells[: _reach(head[first])]
        check_row_count(text, MAX_CELLS // len(titles), f"rows of {len(titles):,} cells")
        body = _fitted(chain(head[first + 1 :], rows), len(titles), lines)
        sheet = Sheet.from_rows(path, titles, body)
    used = [c for c, title in enumerate(titles) if title or np.any(sheet.cells[:, c] != "")]
    end, key = len(sheet.cells), sheet.find(*_INSTANCE)
    labels = [used[0]] if key is None else [used[0], key]
    while end > 1 and _SUMMARIES.intersection(map(plain, sheet.cells[end - 1, labels])):
        end -= 1
    cells = sheet.cells[:end] if len(used) == len(titles) else sheet.cells[:end, used]
    sheet = replace(sheet, titles=[titles[c] for c in used], lines=sheet.lines[:end], cells=cells)
    if _ILLEGIBLE in text:
        _refuse_illegible(sheet)
    return sheet


def _refuse_illegible(sheet: Sheet) -> None:
    """Excel's plain CSV is not UTF-8, so names would lose their accents, and some become one."""
    cause = "is not UTF-8; save the sheet as CSV UTF-8"
    for column, title in enumerate(sheet.titles):
        if _ILLEGIBLE in title:
            raise InputError(f"{sheet.path}: the title {title[:40]!r} {cause}")
        if plain(title) not in _REMARKS:
            sheet.refuse(np.strings.find(sheet.cells[:, column], _ILLEGIBLE) >= 0, [column], cause)


def _reach(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    return next(len(row.cells) - back for back, cell in enumerate(reversed(row.cells)) if cell)


def _is_result(cell: str) -> bool:
    return is_value(cell.lstrip(">")) or cell.lower() in UNFINISHED or cell.lower() in BLANKS


def _header(rows: Sequence[Row]) -> int:
    """The first row across the table that titles the instances, or else the last before data."""
    width = max(median_low([_reach(row) for row in rows] or [0]), 2)
    across = [place for place, row in enumerate(rows) if _reach(row) >= width]
    if not across:
        raise InputError("no table of two or more columns was found")
    found = None
    for place in across:
        cells = [cell for cell in rows[place].cells if cell]
        results = sum(map(_is_result, cells))
        numbering = not rows[place].cells[0] and cells == [str(i) for i in range(len(cells))]
        if numbering or (len(cells) > 1 and any(plain(cell) in _INSTANCE for cell in cells)):
            return place
        if results and found is not None:
            break
        if not results:
            found = place
    if found is None or found == across[-1] != across[0]:
        raise InputError(
            f"line {rows[across[0]].line}: the header is missing; title the columns, and call "
            "that of the instances 'instance'"
        )
    return found


def _fitted(rows: Iterable[Row], width: int, lines: Sequence[str]) -> Iterator[Row]:
    """Rows of one width. Cells that are too many or too few would shift into other columns."""
    for row in rows:
        line, cells = row
        if len(cells) == width:
            yield row
            continue
        ends_in_tabs = lines[line - 1].rstrip(" \r\n").endswith("\t")
        may_be_short = ends_in_tabs or plain(cells[0]) in _SUMMARIES
        if any(cells[width:]) or (len(cells) < width and not may_be_short):
            raise InputError(f"line {line}: {len(cells)} cells, but {width} columns")
        yield Row(line, (cells + [""] * width)[:width])


def find_instances(sheet: Sheet) -> int | None:
    """The column that names the instances: by its title, or else by standing first."""
    if (titled := sheet.find(*_INSTANCE)) is not None:
        return titled
    for column in sheet.others(sheet.find(*SOLVER)):
        cells = sheet.cells[:_HEAD_ROWS, column]
        if 2 * sum(map(_is_result, cells)) < len(cells):
            return column
        if not _numbers_rows(sheet, column):
            break
    return 0 if _numbers_rows(sheet, 0) else None


def instances_and_rest(sheet: Sheet, *taken: int | None) -> tuple[int, list[int]]:
    """The column of the instances, and the others but row numbers, remarks and those taken."""
    if (key := find_instances(sheet)) is None:
        raise InputError(
            f"{sheet.path}: no column names the instances; give each instance a row, and call the "
            "column of their names 'instance'"
        )
    summaries = np.fromiter(map(_LIKE_SUMMARY.fullmatch, sheet.cells[:, key]), bool)
    sheet.refuse(summaries, [key], "would count as an instance; remove its row, or rename it")
    rest = [
        column
        for column in sheet.others(key, *taken)
        if not _numbers_rows(sheet, column) and plain(sheet.titles[column]) not in _REMARKS
    ]
    for column in rest:
        if not sheet.titles[column]:
            sheet.refuse(sheet.cells[:, column] != "", [column], "has no title above it")
    return key, rest


def is_text(sheet: Sheet, column: int) -> bool:
    """Whether a column has words, such as a family's name, and nothing that resembles a result."""
    cells = sheet.cells[:, column]
    results = (cell[0].isdigit() or _is_result(cell) for cell in cells if cell)
    return any(cells) and not any(results)


def _numbers_rows(sheet: Sheet, column: int) -> bool:
    title = sheet.titles[column]
    return plain(title) in _ROW_NUMBERS or (column == 0 and title in ("", "#"))
