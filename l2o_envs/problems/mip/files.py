"""Writing programs, and reading and writing solutions."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from l2o_envs.core.arrays import Array
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import read_lines, write_lines
from l2o_envs.core.problem import PathLike
from l2o_envs.core.tables import number
from l2o_envs.problems.mip.draft import quoted
from l2o_envs.problems.mip.instance import MIPInstance, objective

#: The comments and headers of MIPLIB's, SCIP's and Gurobi's solution files.
_REMARK = re.compile(r"#|=obj=|solution status:|objective value:", re.IGNORECASE)
_COST = re.compile(r"\s\(obj:[^()]*\)$")


def write_program(path: PathLike, instance: MIPInstance) -> None:
    """Write free MPS, compressed if the name ends in ``.gz``."""
    with blame(path):
        if not re.search(r"\.mps(\.gz)?$", Path(path).name.lower()):
            raise InputError("the name must end in .mps or .mps.gz")
        for names in instance.variable_names, instance.row_names:
            _check_unique(names)
            if odd := [name for name in names if name.split() != [name]]:
                raise InputError(f"a name in an MPS file is one word, unlike {quoted(odd[0])}")
    write_lines(Path(path), _mps_lines(instance))


def write_solution(path: Path, instance: MIPInstance, solution: Array) -> None:
    """Write MIPLIB's format: the objective, and each variable that is not 0."""
    with blame(path):
        _check_unique(instance.variable_names)
    lines = [f"=obj= {_exact(objective(instance, solution))}"]
    pairs = zip(instance.variable_names, solution.tolist(), strict=True)
    lines += (f"{name} {_exact(value)}" for name, value in pairs if value)
    write_lines(path, lines)


def read_solution(path: Path) -> dict[str, float]:
    """Read the values by name, from a file of ours, or of MIPLIB, SCIP or Gurobi."""
    values: dict[str, float] = {}
    with blame(path):
        for place, line in enumerate(map(str.strip, read_lines(path)), 1):
            if not line or _REMARK.match(line):
                continue
            if len(words := _COST.sub("", line).rsplit(maxsplit=1)) != 2:
                raise InputError(f"line {place}: expected a name and a value, not {quoted(line)}")
            if words[0] in values:
                raise InputError(f"line {place}: {quoted(words[0])} has a value already")
            values[words[0]] = number(words[1], place)
    return values


def _mps_lines(instance: MIPInstance) -> Iterator[str]:
    goal = "obj"
    while goal in instance.row_names:
        goal += "_"
    limits = instance.row_low.tolist(), instance.row_high.tolist()
    rows = list(zip(instance.row_names, *limits, strict=True))
    if crossed := [name for name, low, high in rows if low > high]:
        raise InputError(f"MPS cannot hold {quoted(crossed[0])}, whose limits cross")
    yield f"NAME {'_'.join(instance.name.split())}"
    yield from ["OBJSENSE", "    MAX"] * instance.maximize
    yield from ["ROWS", f" N  {goal}"]
    for name, low, high in rows:
        yield f" {'E' if low == high else 'L' if low == -math.inf else 'G'}  {name}"
    yield "COLUMNS"
    yield from _column_lines(instance, goal)
    yield "RHS"
    yield from [_line("", "RHS", goal, -instance.offset)] * bool(instance.offset)
    for name, low, high in rows:
        yield _line("", "RHS", name, high if low == -math.inf else low)
    yield "RANGES"
    for name, low, high in rows:
        if 0 < high - low < math.inf:
            yield _line("", "RNG", name, high - low)
    yield "BOUNDS"
    bounds = instance.lower.tolist(), instance.upper.tolist()
    for name, lower, upper in zip(instance.variable_names, *bounds, strict=True):
        # Both are always stated, because solvers differ in their defaults.
        yield _line("MI", "BND", name) if lower == -math.inf else _line("LO", "BND", name, lower)
        yield _line("PL", "BND", name) if upper == math.inf else _line("UP", "BND", name, upper)
    yield "ENDATA"


def _column_lines(instance: MIPInstance, goal: str) -> Iterator[str]:
    columns, marked = instance.matrix.tocsc(), False
    rows, values = columns.indices.tolist(), columns.data.tolist()
    for column, (start, end) in enumerate(pairwise(columns.indptr.tolist())):
        if instance.integer[column] != marked:
            yield _marker(marked := not marked)
        name = instance.variable_names[column]
        yield _line("", name, goal, float(instance.costs[column]))
        for row, value in zip(rows[start:end], values[start:end], strict=True):
            yield _line("", name, instance.row_names[row], value)
    yield from [_marker(False)] * marked


def _marker(begins: bool) -> str:
    return f"    MARKER    'MARKER'                 '{'INTORG' if begins else 'INTEND'}'"


def _line(kind: str, first: str, second: str, value: float | None = None) -> str:
    """Short names go into the fixed format's columns, since some readers guess the format."""
    return f" {kind:2} {first:8}  {second:8}  {'' if value is None else _exact(value)}".rstrip()


def _exact(value: float) -> str:
    return repr(float(value)).removesuffix(".0").replace("inf", "1e+30")


def _check_unique(names: Sequence[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"names must differ in a file, but {quoted(twice[0])} is used twice")
