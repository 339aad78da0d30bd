"""Reading instances, solutions, runs and parameters."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from cases import Case, Job, generated
from cases.files import WRITERS, write_aslib, write_gap, write_jd, write_runs, written
from l2o_envs import Budget, MIPInstance, load_scenario
from l2o_envs.problems import PROBLEMS, problem_named
from l2o_envs.problems.sat.instance import SATInstance
from l2o_envs.scenarios.tuning.parameter_files import read_space
from l2o_envs.scenarios.tuning.space import MAX_PARAMETERS
from l2o_leaderboards import solve

#: The size of a large file, if not 100,000. A small one has a tenth.
LARGE = {"vrp": 50_000, "mip": 6_400}
#: The formats that hold no generated instance, each with its writer and its large size.
OTHERS = {("vrp", "jd"): (write_jd, 1_000_000), ("mip", "gap-min"): (write_gap, 320_000)}
#: A parameter, and one that depends on it and has a forbidden value.
PARAMETERS = {
    "pcs": "a{k} {{x, y, z}} [x]\nb{k} [1, 9] [3]i\nb{k} | a{k} in {{x, y}}\n{{a{k}=y, b{k}=9}}\n",
    "irace": 'a{k} "-a{k} " c (x, y, z)\nb{k} "-b{k} " i (1, 9) | a{k} %in% c("x", "y")\n',
}


def reading(problem: str, format: str, n: int) -> Job:
    path = written(problem, n, WRITERS.get(f"{problem} {format}"))
    return partial(problem_named(problem).read, path, format)


def reading_other(problem: str, format: str, write: Callable, n: int) -> Job:
    write(path := Path(f"{n}.txt"), n)
    return partial(problem_named(problem).read, path, format)


def solved(problem: str, n: int) -> tuple:
    instance = generated(problem, n)
    return instance, solve(instance, budget=Budget(ticks=1e7), problem=problem).solution


#: For the problems whose solvers find no solution at once.
SOLVED = {
    "sat": lambda n: (SATInstance([n, 0]), np.arange(1, n + 1)),
    "mip": lambda n: (MIPInstance(np.ones(n), np.ones((1, n))), np.ones(n)),
}


def reading_solution(problem: str, n: int) -> Job:
    rules = problem_named(problem)
    instance, solution = SOLVED.get(problem, partial(solved, problem))(n)
    rules.write_solution(path := Path(f"{n}.sol"), instance, solution)
    return lambda: rules.tidy(instance, rules.read_solution(path))


def reading_runs(n: int) -> Job:
    write_runs(n)
    return partial(load_scenario, "runs.csv", features="features.csv", cutoff=100)


def reading_aslib(n: int) -> Job:
    write_aslib(n)
    return partial(load_scenario, ".")


def reading_parameters(format: str, n: int) -> Job:
    lines = PARAMETERS.get(format, PARAMETERS["pcs"])
    (path := Path("space.txt")).write_text("".join(lines.format(k=k) for k in range(n // 2)))
    if format not in PARAMETERS:
        getattr(read_space(path), f"to_{format}")(path := path.with_suffix(f".{format}"))
    return partial(read_space, path)


def case(name: str, prepare: Callable[[int], Job], large: int) -> Case:
    return Case(f"read {name}", prepare, (large // 10, large), warm=False)


def cases() -> Iterator[Case]:
    for name in PROBLEMS:
        problem, large = problem_named(name), LARGE.get(name, 100_000)
        for format, kind in problem.formats.items():
            if problem.suffix in kind.suffixes or f"{name} {format}" in WRITERS:
                yield case(f"{name} {format}", partial(reading, name, format), large)
        yield case(f"solution {name}", partial(reading_solution, name), 50_000)
    for (name, format), (write, large) in OTHERS.items():
        yield case(f"{name} {format}", partial(reading_other, name, format, write), large)
    yield case("runs csv", reading_runs, 50_000)
    yield case("runs aslib", reading_aslib, 50_000)
    for format in *PARAMETERS, "json", "yaml":
        yield case(f"parameters {format}", partial(reading_parameters, format), MAX_PARAMETERS)
