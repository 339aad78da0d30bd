"""OR-Library's files of generalized assignment problems (Beasley, 1990).

A file has the number of its problems. Each then has m and n, the costs and the resources by machine
and job, and the capacities. Line breaks mean nothing, and the file does not tell the sense.
"""

from functools import partial
from pathlib import Path

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import name_of, read_lines
from l2o_envs.core.problem import PathLike
from l2o_envs.core.several import Several
from l2o_envs.core.tables import number
from l2o_envs.problems.mip.generators.assignment import assignment_program
from l2o_envs.problems.mip.instance import MIPInstance

_ENDING = r"\.txt(\.gz)?"
#: OR-Library quotes the optima of gap1 to gap12 as maxima, and those of gapa to gapd as minima.
MAXIMIZED, MINIMIZED = rf"gap([1-9]|1[0-2]){_ENDING}", rf"gap[a-d]{_ENDING}"


def read_assignments(path: PathLike, maximize: bool) -> list[MIPInstance]:
    """Read all problems of a file. They are called ``gap1#1``, ``gap1#2`` and so on."""
    with blame(path):
        return _programs(Path(path), maximize)


def reader(maximize: bool) -> Several[MIPInstance]:
    """Reads the problem that ``gap1.txt#3`` names, or a file's only one."""
    return Several(partial(_programs, maximize=maximize))


def _programs(path: Path, maximize: bool) -> list[MIPInstance]:
    lines = enumerate(read_lines(path), 1)
    rest = np.array([number(word, place) for place, line in lines for word in line.split()])
    if len(rest) > 1 and len(rest) == _length(*map(int, rest[:2])):  # one problem, without a count
        rest = np.append(1, rest)
    count, rest, programs = rest[0], rest[1:], list[MIPInstance]()
    while len(rest) and len(programs) < count:
        with blame(f"problem {len(programs) + 1}"):
            costs, resources, capacities, rest = _take(rest)
        name = f"{name_of(path)}#{len(programs) + 1}"
        programs.append(assignment_program(costs, resources, capacities, maximize, name))
    if len(rest) or len(programs) != count or not programs:
        found = f"{len(rest):,} numbers are left over" if len(rest) else f"{len(programs)} follow"
        raise InputError(f"{count:g} problems are announced, but {found}")
    return programs


def _take(numbers: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The first problem's costs, resources and capacities, and the numbers after them."""
    if len(numbers) < 2 or (numbers[:2] < 1).any() or (numbers[:2] % 1).any():
        raise InputError("it must begin with the numbers of machines and of jobs")
    m, n = map(int, numbers[:2])
    if len(numbers) < (end := _length(m, n)):
        raise InputError(f"the file ends before all is said of {m:,} machines and {n:,} jobs")
    costs, resources = numbers[2 : end - m].reshape(2, m, n)
    return costs, resources, numbers[end - m : end], numbers[end:]


def _length(machines: int, jobs: int) -> int:
    return 2 + 2 * machines * jobs + machines
