"""Graph files that state their size and number the vertices from 1: DIMACS's and Gset's."""

import math
import re
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import name_of, read_lines
from l2o_envs.core.tables import Row, is_value, iter_rows, number, numbers
from l2o_envs.problems.graph.instance import MAX_EDGES, MAX_VERTICES, GraphInstance

OPENING = r"^\s*p\s+(edges?|col|clq|td|vc)\s+\d+\s+\d+"
_GAP, _END = r"[ \t,;|]++", r"[ \t,;|]*+([\r\n]|\Z)[\s,;|]*+"
_EDGE = rf"\d+{_GAP}\d+{_GAP}[-+]?[\d.]+(,\d+)?(e[-+]?\d+)?{_END}"
#: Two numbers and then rows of three. A knapsack's rows have two, and a quay's one.
GSET_OPENING = rf"\A([^\d\n].*\n|\n){{0,9}}\s*\d+{_GAP}(\d+{_END}({_EDGE}){{2}}|1{_END}{_EDGE}\Z)"
_MAX_COMPLEMENT = math.isqrt(2 * MAX_EDGES)
_WHOLE = re.compile(r"\+?([0-9]{1,18})([.,]0*)?")


def read_dimacs(path: Path) -> GraphInstance:
    """Read ``p edge N M``, edges as ``e U V [WEIGHT]``, and any weights as ``n V WEIGHT``.

    An edge's line may also start with ``p`` or ``a``, or with no letter as in the PACE challenges.
    """
    rows = _statements(read_lines(path))
    header = next(rows, Row(1, []))
    if len(header.cells) != 4 or header.cells[0] != "p" or header.cells[1] == "cnf":
        found = " ".join(header.cells)[:40]
        raise InputError(f"line {header.line}: expected 'p edge VERTICES EDGES', not {found!r}")
    n, m = _sizes(header.line, header.cells[2:])
    ends, weights, costs, weighted = array("q"), array("d"), np.ones(n), False
    for line, cells in rows:
        if cells[0] in ("n", "v") and len(cells) == 3:
            costs[_vertex(cells[1], line, n)] = cost = number(cells[2], line)
            if cost < 0:
                raise InputError(f"line {line}: a vertex cannot weigh less than 0")
            continue
        edge = cells[1:] if cells[0] in ("e", "p", "a") else cells
        ends.extend(_ends(edge, line, n))
        weights.append(number(edge[2], line) if edge[2:] else 1)
        weighted |= len(edge) == 3
    pairs = np.reshape(ends, (-1, 2))
    given = weights if weighted else None
    graph = GraphInstance(pairs, given, n=n, vertex_weights=costs, name=name_of(path))
    _check_count(header.line, m, len(pairs), graph)
    return graph


def read_complement(path: Path) -> GraphInstance:
    """Read a DIMACS graph, and join the pairs that it does not. A cover then omits a clique."""
    graph = read_dimacs(path)
    if graph.n > _MAX_COMPLEMENT:
        raise InputError(f"a complement may have {_MAX_COMPLEMENT:,} vertices, not {graph.n:,}")
    absent = np.tri(graph.n, k=-1, dtype=bool)
    absent[graph.edges[:, 1], graph.edges[:, 0]] = False
    return graph.replace(edges=np.argwhere(absent), weights=None)


def read_gset(path: Path) -> GraphInstance:
    """Read ``N M``, and then each edge as ``U V [WEIGHT]``."""
    lines = ["" if line.lstrip().startswith(("#", "%")) else line for line in read_lines(path)]
    rows = (Row(line, list(filter(None, cells))) for line, cells in iter_rows(lines))
    header = next((row for row in rows if is_value(row.cells[0])), Row(1, []))
    n, m = _sizes(header.line, header.cells)
    ends, kinds, firsts, known = array("q"), array("q"), list[Row](), dict[str, int]()
    for row in rows:  # of those with the same weight, only the first is kept
        ends.extend(_ends(row.cells, row.line, n))
        kinds.append(kind := known.setdefault("".join(row.cells[2:]), len(known)))
        if kind == len(firsts):
            firsts.append(row)
    weights = numbers(firsts, [2])[kinds, 0] if any(known) else None
    graph = GraphInstance(np.reshape(ends, (-1, 2)), weights, n=n, name=name_of(path))
    _check_count(header.line, m, len(kinds), graph)
    return graph


def _statements(lines: Sequence[str]) -> Iterator[Row]:
    for line, text in enumerate(lines, 1):
        if (cells := text.lower().split()) and cells[0][0] not in "c#%":
            yield Row(line, cells)


def _sizes(line: int, cells: Sequence[str]) -> tuple[int, int]:
    with blame(f"line {line}"):
        sizes = [int(match[1]) for match in map(_WHOLE.fullmatch, cells) if match]
        if not len(sizes) == len(cells) == 2:
            found = " ".join(cells)[:40]
            raise InputError(f"expected the numbers of vertices and of edges, not {found!r}")
        if not 1 <= sizes[0] <= MAX_VERTICES or sizes[1] > 2 * MAX_EDGES:
            raise InputError(f"a graph has 1 to {MAX_VERTICES:,} vertices and {MAX_EDGES:,} edges")
    return sizes[0], sizes[1]


def _ends(cells: Sequence[str], line: int, n: int) -> tuple[int, int]:
    if len(cells) not in (2, 3):
        raise InputError(f"line {line}: an edge is two vertices and perhaps a weight")
    return _vertex(cells[0], line, n), _vertex(cells[1], line, n)


def _vertex(text: str, line: int, n: int) -> int:
    if not (match := _WHOLE.fullmatch(text)) or not 1 <= (vertex := int(match[1])) <= n:
        raise InputError(f"line {line}: {text[:40]!r} is not one of the vertices 1 to {n}")
    return vertex - 1


def _check_count(line: int, announced: int, listed: int, graph: GraphInstance) -> None:
    """Where edges are listed twice, files count either the lines or the different edges."""
    if announced not in (listed, graph.m + len(graph.loops)):
        raise InputError(f"line {line}: {announced:,} edges are announced but {listed:,} follow")
