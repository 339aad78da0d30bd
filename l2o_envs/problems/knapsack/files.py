"""Knapsack files in the three layouts of the literature.

- plain: ``n capacity``, a line ``profit weight`` for each item, and perhaps a line of 0s and 1s.
- Jooken's: ``n``, a line ``id profit weight`` for each item, and the capacity last.
- Pisinger's: any number of instances. Each has a name, the lines ``n``, ``c``, ``z`` and ``time``,
  a line ``id,profit,weight,x`` for each item, and ``-----``.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import name_of, read_lines, write_atomically
from l2o_envs.core.tables import Row
from l2o_envs.problems.knapsack.amounts import Amount, amount, exact_instance
from l2o_envs.problems.knapsack.instance import MAX_ITEMS, KnapsackInstance

_CELL = re.compile(r'[^\s,;"]+')


def read_plain(path: Path) -> KnapsackInstance:
    """Read the plain layout. A solution at its end is passed over."""
    rows = _rows(read_lines(path))
    header = _next(rows, "n capacity")
    (_, capacity), n = _amounts(header, "n capacity"), _count(header)
    profits, weights = _items(rows, n, "profit weight")
    rest = list(islice(rows, 2))
    if rest and len(rest[0].cells) == n and set(rest[0].cells) <= {"0", "1"}:
        del rest[0]
    _check_end(rest, n)
    return exact_instance(profits, weights, capacity, name_of(path))


def write_plain(path: Path, instance: KnapsackInstance) -> None:
    """Write the plain layout."""

    def text(whole: int) -> str:
        return f"{Decimal(f'{whole}e-{instance.decimals}'):f}"

    items = zip(instance.profits.tolist(), instance.weights.tolist(), strict=True)
    lines = [f"{instance.n} {text(instance.capacity)}\n"]
    lines += (f"{text(profit)} {text(weight)}\n" for profit, weight in items)
    write_atomically(path, "".join(lines).encode())


def _rows(lines: Sequence[str], first: int = 1) -> Iterator[Row]:
    for number, line in enumerate(lines, first):
        if cells := _CELL.findall(line.partition("#")[0]):
            yield Row(number, cells)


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


def _count(row: Row, column: int = 0) -> int:
    with blame(f"line {row.line}"):
        if not 1 <= (n := amount(row.cells[column])) <= MAX_ITEMS or n % 1:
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
