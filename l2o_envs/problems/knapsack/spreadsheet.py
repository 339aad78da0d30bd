"""Items in a CSV file, one a row."""

import math
import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import name_of
from l2o_envs.core.tables import Row, comma_convention, read_table_lines, split_rows
from l2o_envs.problems.knapsack.amounts import Amount, amount, exact_instance
from l2o_envs.problems.knapsack.instance import MAX_ITEMS, KnapsackInstance

#: Tells these files from other tables, such as those of cities or of edges.
OPENING = (
    r"^(?!.*\b(y|lat|latitude)\b)"
    r"(?=.*(profit|value|benefit)s?\b(?! +[a-z])).*(weight|cost|size)s?\b(?! +[a-z])"
)
#: Each column's titles, the preferred first, without letter case, a plural or a unit in brackets.
_TITLES = {
    "profit": ("profit", "value", "benefit"),
    "weight": ("weight", "cost", "size"),
    "capacity": ("capacity", "budget"),
    "name": ("name", "item", "id"),
}
#: Passing over such a column would change the problem.
_REFUSED = {
    "quantit(y|ie)|qty|count|copie": "an item is packed once at most, so give each copy a row",
    "volume": "there is no second constraint, so call the one that binds weight",
}
_SUMMARY = re.compile("(grand|sub)?total|sum|average|mean")
_UNIT = re.compile(r"\(.*\)|\[.*\]")
_MAX_TITLE_ROWS = 50

type _Cell = tuple[int, str]


def read_csv(path: Path) -> KnapsackInstance:
    """Read the rows below a header. The capacity has a column, or a row above or below them."""
    text = read_table_lines(path, MAX_ITEMS, "items")
    rows = split_rows(text)
    header, columns = _header(rows)
    own = [row for row in rows if row is not header and _is_capacity(row)]
    _check_limit(header, columns, own)
    lines = {row.line for row in own}
    body = [row for row in rows if row.line > header.line and row.line not in lines]
    if wide := next((row for row in body if any(row.cells[len(header.cells) :])), None):
        raise InputError(f"line {wide.line}: more cells than the {len(header.cells)} columns")
    if not body:
        raise InputError("no item follows the header")

    n = len(body)
    stated = [(row.line, _filled(row)[1]) for row in own]
    stated += [cell for cell in _column(body, columns.get("capacity")) if cell[1]]
    cells = [*_column(body, columns["profit"]), *_column(body, columns["weight"]), *stated]
    amounts = _amounts(cells)
    capacity = _capacity(stated, amounts[2 * n :])
    labels = [text for _, text in _column(body, columns.get("name"))]
    profits, weights = amounts[:n], amounts[n : 2 * n]
    for place in reversed(_totals(body, labels, profits, weights)):
        del profits[place], weights[place], labels[place : place + 1]
    return exact_instance(profits, weights, capacity, name_of(path), labels)


def _header(rows: Sequence[Row]) -> tuple[Row, dict[str, int]]:
    """The first row that names a profit and a weight, and where each column is."""
    for row in rows[:_MAX_TITLE_ROWS]:
        titles, columns = list(map(_title, row.cells)), {}
        for name, options in _TITLES.items():
            if found := next((title for title in options if title in titles), None):
                if titles.count(found) > 1:
                    raise InputError(f"line {row.line}: two columns have the {found}")
                columns[name] = titles.index(found)
        if {"profit", "weight"} <= columns.keys():
            _check_titles(row)
            return row, columns
    raise InputError("no header names the columns profit (or value) and weight")


def _check_titles(header: Row) -> None:
    for cell, (pattern, reason) in product(header.cells, _REFUSED.items()):
        if re.fullmatch(pattern, _title(cell)):
            raise InputError(f"line {header.line}: remove the column {cell!r}; {reason}")


def _check_limit(header: Row, columns: dict[str, int], own: Sequence[Row]) -> None:
    """Refuse a capacity that may be meant for another column, or that has another unit."""
    limits = [_filled(row)[0] for row in own]
    limits += [cell for cell in header.cells if _title(cell) in _TITLES["capacity"]]
    loads = [cell for cell in header.cells if _title(cell) in _TITLES["weight"]]
    weight = header.cells[columns["weight"]]
    for limit in limits:
        if len(loads) > 1 and (_title(weight), _title(limit)) != ("weight", "capacity"):
            raise InputError(
                f"line {header.line}: {limit!r} may limit {loads[0]!r} or {loads[1]!r}; "
                "there is no second constraint, so keep only the one that binds"
            )
        units = {unit[1:-1] for cell in (weight, limit) for unit in _UNIT.findall(cell[:100])}
        if len({unit.strip().lower() for unit in units}) > 1:
            raise InputError(f"line {header.line}: give {weight!r} and {limit!r} in one unit")


def _totals(rows: Sequence[Row], labels: Sequence[str], *columns: Sequence[Amount]) -> list[int]:
    """The places of the rows that hold the others' sums, and have such a label or alone none."""
    sums, places = [float(sum(column)) for column in columns], []
    nameless = len(labels) > 2 and all(labels[:-1]) and not labels[-1]
    for place, row in enumerate(rows):
        labelled = _SUMMARY.fullmatch(_title(label := _filled(row)[0]))
        if labelled or (nameless and row is rows[-1]):
            pairs = zip(columns, sums, strict=True)
            if all(math.isclose(2 * column[place], total, rel_tol=1e-3) for column, total in pairs):
                places.append(place)
            elif labelled:
                raise InputError(
                    f"line {row.line}: {label!r} does not hold the sums of all other rows; "
                    "remove the rows that are no items, or rename it"
                )
    return places


def _title(cell: str) -> str:
    word = re.sub(r"[\W_]", "", _UNIT.sub("", cell[:100]).lower()).removesuffix("s")
    return word.removeprefix("item") or word


def _filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell]


def _is_capacity(row: Row) -> bool:
    return len(cells := _filled(row)) == 2 and _title(cells[0]) in _TITLES["capacity"]


def _column(rows: Sequence[Row], column: int | None) -> list[_Cell]:
    return [] if column is None else [(row.line, "".join(row.cells[column:][:1])) for row in rows]


def _amounts(cells: Sequence[_Cell]) -> list[Amount]:
    """Convert cells that may have decimal commas or thousands separators."""
    marks, amounts = {}, []
    if first := next((line for line, text in cells if "," in text), None):
        with blame(f"line {first}"):
            marks = comma_convention([text for _, text in cells])
    for line, text in cells:
        with blame(f"line {line}"):
            amounts.append(amount(text.translate(marks)))
    return amounts


def _capacity(cells: Sequence[_Cell], amounts: Sequence[Amount]) -> Amount:
    if not cells:
        raise InputError("the capacity is missing; add a column of that name, or a row 'capacity'")
    for (line, _), value in zip(cells, amounts, strict=True):
        if value != amounts[0]:
            raise InputError(f"line {line}: the capacity is {value} here, but {amounts[0]} as well")
    return amounts[0]
