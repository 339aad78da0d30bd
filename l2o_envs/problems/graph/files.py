"""Writing graphs, and reading and writing sets of vertices."""

from pathlib import Path
from typing import Any

import numpy as np

from l2o_envs.core.arrays import Ints
from l2o_envs.core.errors import InvalidSolutionError, blame
from l2o_envs.core.files import read_text, write_lines
from l2o_envs.problems.graph.instance import GraphInstance
from l2o_envs.problems.graph.objectives import membership


class Names(list[tuple[int, str]]):
    """The lines of a solution file with their numbers, which only the graph can interpret."""


def write_dimacs(path: Path, graph: GraphInstance) -> None:
    """Write a graph. Weights are written where some are not 1."""
    lines = [f"c {line}" for line in graph.name.splitlines()]
    lines.append(f"p edge {graph.n} {graph.m + len(graph.loops)}")
    if (graph.vertex_weights != 1).any():
        lines += (f"n {v} {_plain(x)}" for v, x in enumerate(graph.vertex_weights.tolist(), 1))
    weighted = (graph.weights != 1).any()
    lines += (f"e {line}" for line in _edge_lines(graph, bool(weighted)))
    write_lines(Path(path), lines)


def write_gset(path: Path, graph: GraphInstance) -> None:
    """Write a graph as the Gset files are, which have no room for vertex weights."""
    sizes = f"{graph.n} {graph.m + len(graph.loops)}"
    write_lines(Path(path), [sizes, *_edge_lines(graph, True)])


def _edge_lines(graph: GraphInstance, weighted: bool) -> list[str]:
    edges = (graph.edges + 1).tolist() + [[v, v] for v in (graph.loops + 1).tolist()]
    weights = graph.weights.tolist() + [1.0] * len(graph.loops)
    rows = zip(edges, weights, strict=True)
    return [f"{u} {v} {_plain(x)}" if weighted else f"{u} {v}" for (u, v), x in rows]


def _plain(number: float) -> str:
    return repr(number).removesuffix(".0")


def vertex_names(graph: GraphInstance, vertices: Ints) -> list[str]:
    """What the graph's file calls some vertices: their labels, or else their numbers from 1."""
    return [graph.labels[v] if graph.labels else str(v + 1) for v in vertices.astype(int).tolist()]


def write_vertices(path: Path, graph: GraphInstance, vertices: Ints) -> None:
    """Write the name of one vertex a line."""
    write_lines(Path(path), vertex_names(graph, np.flatnonzero(membership(graph, vertices))))


def read_vertices(path: Path) -> Names:
    """Read such a file, which may be empty."""
    with blame(path):
        text = read_text(path)
    return Names(row for row in enumerate(map(str.strip, text.splitlines()), 1) if row[1])


def tidy(graph: GraphInstance, solution: Any) -> Any:
    """Look up a file's names. A line may have several, or be a comment or PACE's ``s`` line."""
    if not isinstance(solution, Names):
        return solution
    index = {name: v for v, name in enumerate(vertex_names(graph, np.arange(graph.n)))}
    vertices = []
    for number, line in solution:
        names = [line] if line in index else line.replace(",", " ").split()
        if names and names[0] not in index and (names[0] in ("c", "s") or line[0] == "#"):
            continue
        if strangers := [name for name in names if name not in index]:
            hint = "" if graph.labels else f"; a file numbers them 1 to {graph.n}"
            raise InvalidSolutionError(f"line {number}: no vertex is {strangers[0][:40]!r}{hint}")
        vertices += [index[name] for name in names]
    return np.array(vertices, np.int64)
