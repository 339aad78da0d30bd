"""A graph as a table with a row for each edge, whose vertices have any names."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from l2o_envs.core.errors import InputError
from l2o_envs.core.files import name_of
from l2o_envs.core.tables import Row, is_value, numbers, read_table_lines, split_rows
from l2o_envs.problems.graph.conversion import looks_like_matrix
from l2o_envs.problems.graph.instance import MAX_EDGES, GraphInstance

_THING = r"[ _]?(node|vertex)?[ _]?(id|name)?"
#: The titles of an edge's two ends, as in ``source,target``, ``FromNodeId`` or ``node_1``.
_FIRST = rf"(source|src|from|origin){_THING}|u|(node|vertex|id|v)[ _]?[1a]"
_SECOND = rf"(target|dst|dest|destination|to){_THING}|v|(node|vertex|id|v)[ _]?[2b]"
_GAP = r"""["' ]*[,;|\t ]["' ]*"""
#: Such titles in the first columns, or source and target in any. Cities may have a u and a v too.
OPENING = (
    rf"""^(\W?\w*\W?[,;|\t]|#)?["' ]*({_FIRST}){_GAP}({_SECOND})["' ]*([,;|\t\r]|$|weight)"""
    r"""|^(?=(.*[,;|\t])?\W?source\W?([,;|\t\r]|$))(.*[,;|\t])?\W?target\W?([,;|\t\r]|$)"""
)
_WEIGHT = r"w|(edge[ _]?)?(weight|cost|value|capacity|length|distance)s?\b.*"
_NO_WEIGHT = re.compile(r"|(edge[ _]?)?(id|index|key|label|time|timestamp|date|year)", re.I)
#: What NetworkX's ``write_edgelist`` puts after an edge.
_ATTRIBUTES = re.compile(r"\A((?>.*? (?=\{)))\{(?:.*'weight': (?:np\.\w+\()?([^,})]+))?.*\}\s*$")
#: An edge as Python prints it.
_BRACKETED = re.compile(r"\A\s*[(\[]([^()\[\]]*)[)\]],?\s*\Z")
_COMMENT = re.compile(r"[#%]([#%\s]|$)")
#: These may start a comment or a name.
_MARKS = "#", "%"
_INNER_SPACE = re.compile(r"(?<!\d)\N{NO-BREAK SPACE}")
_COLUMN_NUMBERS = "0,1", "0,1,2"
#: What a row of units has in the place of a name.
_UNIT = re.compile(r"-+|\(.*\)|\[.*\]")
_PAIRS = "12", "ab"
_MAX_TITLE_ROWS = 50


def read_edges(path: Path) -> GraphInstance:
    """Read the edges. Vertices are numbered in their names' order, by value if all are digits."""
    lines = read_table_lines(path, 2 * MAX_EDGES, "rows of edges")
    if lines[0].rstrip() in _COLUMN_NUMBERS:
        raise InputError(
            "line 1: this may be an edge or the header that pandas gives to columns without "
            f"names; if it is an edge, put the line {_header_for(lines[0])} above it, and if not, "
            "in its place"
        )
    if lines[0][0] == "," and lines[0][1:].rstrip() in _COLUMN_NUMBERS:  # with pandas' index
        lines[0] = f",{_header_for(lines[0][1:])}"
    rows = split_rows(list(map(_plain, lines)))
    body, columns = _titled(rows) or _untitled(_uncommented(rows))
    ends = [name for row in body for name in _ends(row, columns[0], columns[1])]
    _check_outer_rows(body, columns[:2], set(ends[2:-2]))
    labels = sorted(set(ends := _whole_numbers(body, columns[:2], set(ends)) or ends))
    if not labels:
        raise InputError("the file lists no edge")
    if all(map(str.isdecimal, labels)):
        labels.sort(key=len)
    index = {label: vertex for vertex, label in enumerate(labels)}
    weights = numbers(body, columns[2:])[:, 0] if columns[2:] else None
    pairs = np.fromiter(map(index.__getitem__, ends), np.int64).reshape(-1, 2)
    return GraphInstance(pairs, weights, labels=labels, name=name_of(path))


def _header_for(line: str) -> str:
    return ",".join(["source", "target", "weight"][: line.count(",") + 1])


def _plain(line: str) -> str:
    if _COMMENT.match(line):
        return ""
    if bracketed := _BRACKETED.match(line):
        line = bracketed[1]
    line = line if line.isascii() else _INNER_SPACE.sub(" ", line)
    found = " {" in line and _ATTRIBUTES.match(line)
    return found[1] + (found[2] or "1") if found else line


def _uncommented(rows: Sequence[Row]) -> Sequence[Row]:
    """Among rows of numbers, one that starts with a mark is a comment even without a space."""
    plain = [row for row in rows if not row.cells[0].startswith(_MARKS)]
    marked = len(plain) < len(rows)
    return plain if marked and plain and all(is_value(row.cells[0]) for row in plain) else rows


def _titled(rows: Sequence[Row]) -> tuple[Sequence[Row], list[int]] | None:
    """The rows below a header that names both ends, and the columns of the ends and the weight."""
    for place, (line, titles) in enumerate(rows[:_MAX_TITLE_ROWS]):
        first, second = (_matching(pattern, titles) for pattern in (_FIRST, _SECOND))
        if not (first and second):
            continue
        ends, body = [first[0], second[0]], _uncommented(rows[place + 1 :])
        others = (name for row in rows if row.line != line for name in row.cells)
        # Vertices too may be called u and v, but then they are met again, or have a weight.
        if any(map(is_value, titles)) or not {titles[end] for end in ends}.isdisjoint(others):
            return None
        if wide := next((row for row in body if any(row.cells[len(titles) :])), None):
            raise InputError(f"line {wide.line}: there are more cells than titles")
        return body, ends + _weight_column(Row(line, titles), ends, body)
    return None


def _matching(pattern: str, titles: Sequence[str]) -> list[int]:
    return [k for k, title in enumerate(titles) if re.fullmatch(f"#?({pattern})", title, re.I)]


def _weight_column(header: Row, ends: list[int], body: Sequence[Row]) -> list[int]:
    titles = header.cells
    named = _matching("weight", titles) or _matching(_WEIGHT, titles)
    numeric = [
        column
        for column, cell in enumerate(body[0].cells if body else ())
        if column not in ends and is_value(cell) and not _NO_WEIGHT.fullmatch(titles[column])
    ]
    if len(named) > 1 or (numeric and not named):
        raise InputError(
            f"line {header.line}: cannot tell whether {titles[(named or numeric)[0]][:40]!r} has "
            "the weights; call their column weight, or remove the other numbers"
        )
    return named


def _untitled(rows: Sequence[Row]) -> tuple[Sequence[Row], list[int]]:
    """The same, where the first two columns are the ends and a third is the weight."""
    if marked := next((row for row in rows if row.cells[0].startswith(_MARKS)), None):
        raise InputError(
            f"line {marked.line}: this may be an edge or a comment; put a space after its "
            f"{marked.cells[0][0]}, or add a header with source and target"
        )
    if wide := next((row for row in rows if any(row.cells[3:])), None):
        raise InputError(
            f"line {wide.line}: cannot tell which of {len(wide.cells)} columns are the edge; "
            "add a header with source, target and perhaps weight"
        )
    if len(rows) > 1 and _is_header(rows[0].cells, rows[1:]):
        rows = rows[1:]
    elif rows and _matching("weights?", rows[0].cells):
        raise InputError(f"line {rows[0].line}: the header needs both source and target")
    elif len(rows) > 1 and _may_be_sizes(rows[0].cells, rows[1:]):
        raise InputError(
            f"line {rows[0].line}: this may be an edge or the graph's size; "
            "give the format gset, or add a header with source and target"
        )
    elif len(rows) > 1 and _may_be_titles(rows[0].cells, rows[1:]):
        raise InputError(
            f"line {rows[0].line}: this may be an edge or a header; "
            "a header with source and target would tell"
        )
    elif _may_be_matrix(rows):
        raise InputError("these may be edges or a matrix; add a header with source and target")
    return rows, [0, 1, 2] if any(any(row.cells[2:]) for row in rows) else [0, 1]


def _is_header(cells: Sequence[str], body: Sequence[Row]) -> bool:
    """Words above numbers, or titles like ``person1`` and ``person2`` that no edge has."""
    if any(map(is_value, cells)) or len(cells) < 2:
        return False
    if any(cells[2:]) or all(is_value(cell) for row in body for cell in row.cells[:2]):
        return True
    paired = cells[0][:-1] == cells[1][:-1] and (cells[0][-1:] + cells[1][-1:]).lower() in _PAIRS
    stem = cells[0][:-1]
    return paired and not any(name.startswith(stem) for row in body for name in row.cells)


def _may_be_titles(cells: Sequence[str], body: Sequence[Row]) -> bool:
    """Two words, such as ``person`` and ``friend``, that are never met again."""
    names = (name for row in body for name in row.cells[:2])
    return len(cells) > 1 and not any(map(is_value, cells)) and set(cells).isdisjoint(names)


def _may_be_matrix(rows: Sequence[Row]) -> bool:
    if len(rows) != 3 or any(len(row.cells) != len(rows) for row in rows):
        return False
    numeric = all(is_value(cell) for row in rows for cell in row.cells)
    return numeric and looks_like_matrix(numbers(rows, range(len(rows))))


def _may_be_sizes(cells: Sequence[str], body: Sequence[Row]) -> bool:
    names = [cells[0], *(name for row in body for name in row.cells[:2])]
    return (
        list(filter(None, cells[1:])) == [str(len(body))]
        and all(name.isdecimal() and len(name) < 19 for name in names)
        and max(map(int, names)) == int(cells[0])
    )


def _check_outer_rows(rows: Sequence[Row], columns: Sequence[int], inner: set[str]) -> None:
    """Units, a title or a closing remark would pass for an edge between two further vertices."""
    if len(rows) < 3:
        return
    numbered = len(rows) > 3 and all(map(is_value, inner))
    for row, other in (rows[0], rows[1]), (rows[-1], rows[-2]):
        ends = _ends(row, *columns)
        units = all(map(_UNIT.fullmatch, ends)) and not any(map(_UNIT.fullmatch, other.cells))
        if units or (numbered and not all(map(is_value, ends))):
            raise InputError(
                f"line {row.line}: {' '.join(row.cells)[:40]!r} is unlike the other edges; "
                "remove it, or if it is an edge, move it between them"
            )


def _ends(row: Row, first: int, second: int) -> tuple[str, str]:
    cells = row.cells
    if len(cells) <= max(first, second) or not (cells[first] and cells[second]):
        raise InputError(f"line {row.line}: an edge needs two vertices")
    return cells[first], cells[second]


def _whole_numbers(
    rows: Sequence[Row], columns: Sequence[int], names: set[str]
) -> list[str] | None:
    """The ends in plain digits, if they are numbers that a spreadsheet has written as ``2.0``."""
    if all(x.isascii() and x.isdecimal() for x in names) or not all(map(is_value, names)):
        return None
    if any(name.count(".") > 1 for name in names):  # addresses, such as 10.0.0.1
        return None
    values = numbers(rows, columns)
    if (values % 1).any() or abs(values).max() >= 2**53:
        return None
    return list(map(str, values.astype(int).ravel().tolist()))
