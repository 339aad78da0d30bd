"""Knapsack files in the three layouts of the literature.

- plain: ``n capacity``, a line ``profit weight`` for each item, and perhaps a line of 0s and 1s.
- Jooken's: ``n``, a line ``id profit weight`` for each item, and the capacity last.
- Pisinger's: any number of instances. Each has a name, the lines ``n``, ``c``, ``z`` and ``time``,
  a line ``id,profit,weight,x`` for each item, and ``-----``.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain, dropwhile, islice, takewhile
from pathlib import Path

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import name_of, read_lines, write_lines
from l2o_envs.core.tables import Row, is_value
from l2o_envs.problems.knapsack.amounts import Amount, amount, exact_instance
from l2o_envs.problems.knapsack.instance import MAX_ITEMS, KnapsackInstance

#: The names of the published plain files, and how files of the other layouts begin.
PLAIN_NAMES = r"(knappi(_\d+){4}|f\d+_l-d_kp_\d+_\d+)(\.txt)?(\.gz)?"
JOOKEN_OPENING = r"\A\s*+([^\d\s].*\n\s*+){0,3}\d+\s*\n\s*[01]([ \t,;]+\d+){2}\s*$"
PISINGER_OPENING = r"\bn\W+\d+\W+c\W+\d+\W+(z|time|1)\W"
#: What Jooken et al. call every instance, in a folder that bears its name.
JOOKEN_FILE = "test.in"
#: Text above the numbers is a sheet's header if it is as wide as they are, or has such a word.
_COLUMN = re.compile(r"profit|value|benefit|weight|cost|size|\b[pvw]\b", re.IGNORECASE)
_HEAD_ROWS = 100
_CELL = re.compile(r'[^\s,;"]+')


def layout_of(path: Path) -> str:
    """The format of a file that is known to hold a knapsack, by its first lines."""
    if not path.is_file():  # a pipe is read only once
        return "plain"
    rows = list(islice(_rows(read_lines(path)), _HEAD_ROWS))
    titles = [row.cells for row in takewhile(_is_title, rows)]
    if [cells[0] for cells in titles[1:3]] == ["n", "c"]:
        return "pisinger"
    headed = titles and (len(titles) == len(rows) or len(titles[-1]) == len(rows[-1].cells) > 1)
    if headed or _COLUMN.search(" ".join(chain(*titles))):
        return "items"
    return "jooken" if len(rows[len(titles)].cells) == 1 else "plain"


def read_plain(path: Path) -> KnapsackInstance:
    """Read the plain layout. A solution at its end is passed over."""
    rows = _below_title(path)
    header = _next(rows, "n capacity")
    (_, capacity), n = _amounts(header, "n capacity"), _count(header)
    profits, weights = _items(rows, n, "profit weight")
    rest = list(islice(rows, 2))
    if rest and len(rest[0].cells) == n and set(rest[0].cells) <= {"0", "1"}:
        del rest[0]
    _check_end(rest, n)
    return exact_instance(profits, weights, capacity, name_of(path))


def read_jooken(path: Path) -> KnapsackInstance:
    """Read Jooken's layout, from a file or from the folder that has it."""
    path = path / JOOKEN_FILE if path.is_dir() else path
    rows = _below_title(path)
    _amounts(header := _next(rows, "n"), "n")
    profits, weights = _items(rows, n := _count(header), "id profit weight")
    (capacity,) = _amounts(_next(rows, "capacity"), "capacity")
    _check_end(list(islice(rows, 1)), n)
    name = path.absolute().parent.name if path.name == JOOKEN_FILE else name_of(path)
    return exact_instance(profits, weights, capacity, name)


def read_pisinger(path: Path) -> Sequence[KnapsackInstance]:
    """Read all instances of a file."""
    rows = (row for row in _rows(read_lines(path)) if row.cells[0].strip("-"))
    return tuple(_block(title, rows) for title in chain([_next(rows, "name")], rows))


def _block(title: Row, rows: Iterator[Row]) -> KnapsackInstance:
    if len(title.cells) > 1 and is_value(title.cells[0]):
        raise InputError(f"line {title.line}: expected the name of an instance, not an item")
    facts = {}
    with blame(f"line {title.line}: {' '.join(title.cells)[:40]!r}"):
        while (row := _next(rows, "id profit weight x")).cells[0].isalpha():
            facts[row.cells[0].lower()] = Row(row.line, row.cells[1:])
    if missing := {"n", "c"} - facts.keys():
        raise InputError(
            f"line {title.line}: this instance has no line '{max(missing)} number' "
            "below its name, which takes one line"
        )
    _amounts(facts["n"], "n")
    layout = "id profit weight" if len(row.cells) == 3 else "id profit weight x"
    profits, weights = _items(chain([row], rows), _count(facts["n"]), layout)
    instance = exact_instance(profits, weights, _amounts(facts["c"], "c")[0], " ".join(title.cells))
    if instance.decimals:
        raise InputError(f"line {title.line}: this instance has fractions, unlike Pisinger's")
    return instance


def write_plain(path: Path, instance: KnapsackInstance) -> None:
    """Write the plain layout."""

    def text(whole: int) -> str:
        return f"{Decimal(f'{whole}e-{instance.decimals}'):f}"

    items = zip(instance.profits.tolist(), instance.weights.tolist(), strict=True)
    lines = [f"{instance.n} {text(instance.capacity)}"]
    lines += (f"{text(profit)} {text(weight)}" for profit, weight in items)
    write_lines(path, lines)


def _rows(lines: Sequence[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if cells := _CELL.findall(line.partition("#")[0]):
            yield Row(number, cells)


def _below_title(path: Path) -> Iterator[Row]:
    return dropwhile(_is_title, _rows(read_lines(path)))


def _is_title(row: Row) -> bool:
    return not is_value(row.cells[0])


def _next(rows: Iterator[Row], layout: str) -> Row:
    if (row := next(rows, None)) is None:
        raise InputError(f"the file ends before the line '{layout}'")
    return row


def _amounts(row: Row, layout: str) -> list[Amount]:
    """The numbers of a row that has one for each word of the layout."""
    try:
        if len(row.cells) != len(layout.split()):
            raise InputError(f"expected '{layout}', not {' '.join(row.cells)[:60]!r}")
        return list(map(amount, row.cells))
    except InputError:
        with blame(f"line {row.line}"):  # entering it for every line would take most of the time
            raise


def _count(row: Row) -> int:
    with blame(f"line {row.line}"):
        if not 1 <= (n := amount(row.cells[0])) <= MAX_ITEMS or n % 1:
            raise InputError(f"the number of items must be from 1 to {MAX_ITEMS:,}, not {n}")
    return int(n)


def _items(rows: Iterator[Row], n: int, layout: str) -> tuple[list[Amount], list[Amount]]:
    """The profits and the weights of the next n rows."""
    profits, weights, column = list[Amount](), list[Amount](), layout.split().index("profit")
    for row in islice(rows, n):
        amounts = _amounts(row, layout)
        profits.append(amounts[column])
        weights.append(amounts[column + 1])
    if len(profits) < n:
        raise InputError(f"{n:,} items are announced, but {len(profits):,} follow")
    return profits, weights


def _check_end(rest: Sequence[Row], n: int) -> None:
    if rest:
        raise InputError(f"line {rest[0].line}: {n:,} items are announced, but more lines follow")
