"""The DIMACS format for formulas in conjunctive normal form, as SATLIB also writes it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from l2o_envs.core.arrays import Ints
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import name_of, read_lines, write_lines
from l2o_envs.core.problem import PathLike
from l2o_envs.problems.sat.instance import MAX_VARIABLES, SATInstance, check_model

SUFFIXES = (".cnf", ".dimacs")
_HEADER = re.compile(r"p\s+cnf\s+(\d{1,18})\s+(\d{1,18})", re.ASCII | re.IGNORECASE)
_LITERAL = re.compile(r"[-+]?[0-9]{1,18}")


def read_dimacs(path: PathLike) -> SATInstance:
    """Read a formula, which may be compressed with gzip."""
    lines = _content(read_lines(Path(path)))
    start, header = next(lines, (1, ""))
    if not (match := _HEADER.fullmatch(header)):
        raise InputError(f"line {start}: expected 'p cnf VARIABLES CLAUSES', not {header[:40]!r}")
    n, count = map(int, match.groups())
    if n > MAX_VARIABLES:
        raise InputError(f"line {start}: the number of variables is above {MAX_VARIABLES:,}")
    literals = np.fromiter(_literals(lines, n), np.int64)
    if literals.size and literals[-1]:  # the format lets the last clause go without its 0
        literals = np.append(literals, 0)
    if (found := np.count_nonzero(literals == 0)) != count:
        raise InputError(f"line {start}: {count:,} clauses are announced but {found:,} follow")
    return SATInstance(literals, n, name_of(Path(path)))


def write_dimacs(path: PathLike, instance: SATInstance) -> None:
    """Write a formula, compressed if the name ends in ``.gz``."""
    lines = [f"c {line}" for line in instance.name.splitlines()]
    lines.append(f"p cnf {instance.n} {len(instance.ends)}")
    lines += (" ".join(map(str, [*clause, 0])) for clause in instance.clauses())
    write_lines(Path(path), lines)


def read_model(path: Path) -> Ints:
    """Read the literals of a solver's ``v`` lines, as the SAT competitions have them printed."""
    with blame(path):
        lines = _content(read_lines(path))
        values = ((number, line.lstrip("vV")) for number, line in lines if line[0] not in "sS")
        literals = np.fromiter(_literals(values, MAX_VARIABLES), np.int64)
        return np.extract(literals, literals)


def write_model(path: Path, instance: SATInstance, model: Ints) -> None:
    """Write a model as a solver would print it."""
    check_model(instance, model)
    write_lines(path, ["s SATISFIABLE", " ".join(map(str, ["v", *model, 0]))])


def _content(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Numbered lines without the comments, up to the ``%`` with which SATLIB's files end."""
    for number, line in enumerate(map(str.strip, lines), 1):
        if line == "%":
            return
        if line and line[0] not in "cC":
            yield number, line


def _literals(lines: Iterable[tuple[int, str]], n: int) -> Iterator[int]:
    for number, line in lines:
        for word in line.split():
            if not _LITERAL.fullmatch(word):
                raise InputError(f"line {number}: {word[:40]!r} is not a literal")
            if abs(literal := int(word)) > n:
                raise InputError(f"line {number}: variable {abs(literal)} is not one of 1 to {n}")
            yield literal
