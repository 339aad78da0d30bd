"""The table of problems, and the functions that work on any of them."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from l2o_envs.core.errors import InputError
from l2o_envs.core.folders import instance_files
from l2o_envs.core.plugins import Plugins
from l2o_envs.core.problem import PathLike, Problem, visible_files

PROBLEMS = {
    "tsp": "l2o_envs.problems.tsp.problem:TSP",
    "vrp": "l2o_envs.problems.vrp.problem:VRP",
    "sat": "l2o_envs.problems.sat.problem:SAT",
    "mip": "l2o_envs.problems.mip.problem:MIP",
    "cranes": "l2o_envs.problems.cranes.problem:CRANES",
    "knapsack": "l2o_envs.problems.knapsack.problem:KNAPSACK",
    "vertex-cover": "l2o_envs.problems.graph.problem:VERTEX_COVER",
    "maxcut": "l2o_envs.problems.graph.problem:MAXCUT",
}
PROBLEM_PLUGINS = Plugins("l2o.problems", "problem", PROBLEMS, Problem)


def problem_named(name: str) -> Problem[Any]:
    """Load a problem, ours or a plug-in's, by its name."""
    problem: Problem[Any] = PROBLEM_PLUGINS.resolve(name.lower(), PROBLEMS)
    if problem.name != name.lower():  # results bear the problem's own name
        raise InputError(f"the problem {problem.name!r} has an entry point named {name!r}")
    return problem


def _problems(plugged: bool = True) -> Iterator[Problem[Any]]:
    """Ours and then the plug-ins', each loaded only when its turn comes."""
    yield from map(problem_named, PROBLEMS)
    if plugged:
        yield from (problem for _, problem in PROBLEM_PLUGINS.working())


def problem_of(instance: object, name: str | None = None) -> Problem[Any]:
    """The problem named, or that of an instance or a file. A plain array is the first one's."""
    if name:
        return problem_named(name)
    if isinstance(instance, str | os.PathLike):
        return problem_for(instance)
    for problem in _problems(plugged=hasattr(instance, "digest")):
        if isinstance(instance, (problem.instance_type, *problem.foreign_types)):
            return _unambiguous(problem, f"a {type(instance).__name__}")
    return problem_named(next(iter(PROBLEMS)))


def problem_for(path: PathLike, format: str | None = None, name: str | None = None) -> Problem[Any]:
    """The problem named, or else that of a file or a folder."""
    return problem_named(name) if name else _unambiguous(_reader(path, format), path)


def _reader(path: PathLike, format: str | None) -> Problem[Any]:
    """Of a file that none claims, the first problem says what is wrong. Of a folder, all do."""
    if problem := claimant(path, format):
        return problem
    if Path(path).is_dir() and not format:
        suffixes = ", ".join(dict.fromkeys(problem.suffix for problem in _problems()))
        kind = f"instance files ({suffixes}, ...)"
        instance_files(Path(path), visible_files(Path(path)), claimant, kind)
    return next(_problems())


def claimant(path: PathLike, format: str | None = None) -> Problem[Any] | None:
    """The first problem with the best claim to a file, or to those of a folder."""
    files = visible_files(Path(path)) if Path(path).is_dir() and not format else [Path(path)]
    claims: dict[float, Problem[Any]] = {}
    for problem in _problems():
        claim = sum(problem.claim(file, format) for file in files)
        claims.setdefault(claim, problem)
        if claim == len(files):
            break  # the others need not be loaded
    return claims[max(claims)] if max(claims) else None


def _unambiguous(problem: Problem[Any], source: object) -> Problem[Any]:
    if problem.posed:
        raise InputError(
            f"{source} does not tell whether the problem is {' or '.join(problem.posed)}; "
            "name one with --problem, or in Python with problem="
        )
    return problem


def read(path: PathLike, format: str | None = None, problem: str | None = None) -> Any:
    """Read an instance. Give ``format`` or ``problem`` where the file's name does not tell."""
    return (problem_named(problem) if problem else _reader(path, format)).read(path, format)


def score(instance: object, solution: Any, problem: str | None = None) -> float:
    """Check a solution, or a solution file, and return its objective. A graph needs ``problem``."""
    rules = problem_of(instance, problem)
    instance = rules.instance(instance)
    if isinstance(solution, str | Path):
        solution = rules.tidy(instance, rules.read_solution(Path(solution)))
    return rules.objective(instance, solution)
