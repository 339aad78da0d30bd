"""Playing a benchmark's cases in batches, on any number of workers."""

import traceback
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from functools import partial
from itertools import groupby
from pathlib import Path
from sysconfig import get_paths
from typing import Any, NamedTuple

import numpy as np

from l2o_envs.core.agents import Budget, Solver
from l2o_envs.core.errors import InputError, MissingExtraError, blame
from l2o_envs.core.parallel import ALONE, Workers
from l2o_envs.core.problem import Problem, Task
from l2o_envs.core.provenance import processor
from l2o_envs.core.settings import Settings
from l2o_envs.core.stopwatch import Stopwatch
from l2o_leaderboards.benchmark import Benchmark, Case
from l2o_leaderboards.playing import answers, as_solver, fitted
from l2o_leaderboards.submission import Episode

#: A batch holds instances of one size, with at most this many cities or items in all.
#: Instances that share their training data are one batch, so that it is learned once.
_BATCH_SIZE = 2_000

#: Cases by their places in the split.
Cases = Mapping[int, Case]


class AgentError(InputError):
    """An agent that raised, or broke the rules, on an instance. ``episodes`` are those finished."""

    episodes: Sequence[Episode] = ()


class Played(Settings):
    """Some episodes by their places in the split, the agent's time on them, and the processor."""

    episodes: dict[int, Episode]
    seconds: float
    cpu_seconds: float
    hardware: str


def play(
    agent: Any,
    benchmark: Benchmark,
    cases: Cases,
    seed: int,
    budget: Budget,
    workers: Workers = ALONE,
) -> Iterator[Played]:
    """Yield each batch when it is done. Where the agent fails, yield what came before and raise."""
    rules = _Rules(benchmark.problem, benchmark.environment, benchmark.arguments, seed, budget)
    with blame(benchmark.name):
        rules.solver(agent)  # an agent that does not fit fails now, and not in a worker
    batches = _batches(cases, 1 if benchmark.slow else _BATCH_SIZE)
    results = workers.map(partial(_play_batch, agent, rules), batches, ordered=False)
    try:
        for played, failure in results:
            if played.episodes:
                yield played
            if failure:
                raise failure
    except BrokenExecutor as error:
        raise AgentError(f"a worker died; one job would show where: {error}") from error
    finally:
        results.close()


def episode_of(task: Task[Any], case: Case, solution: Any) -> Episode:
    """Check a solution, and record it with its objective."""
    if solution is None:
        raise InputError("the agent found no solution, so there is nothing to score")
    objective = task.objective(case.instance, solution)
    if isinstance(solution, Mapping) and isinstance(task, Problem) and task.labels:
        solution = [solution.get(label, 0.0) for label in task.labels(case.instance)]
    return Episode(instance=case.name, objective=objective, solution=np.asarray(solution).tolist())


class _Rules(NamedTuple):
    """The part of a run that a worker needs."""

    task: Task[Any]
    environment: str | None
    arguments: Mapping[str, Any]
    seed: int
    budget: Budget

    def solver(self, agent: Any) -> Solver:
        return as_solver(agent, self.task.name, self.environment, self.arguments)

    def solutions(self, agent: Any, cases: Sequence[Case]) -> Iterator[Any]:
        """Solve all at once, and if that fails one by one, to find the instance at fault."""
        solve = partial(answers, self.solver(agent), seed=self.seed, budget=self.budget)
        try:
            found = solve([case.instance for case in cases])
        except Exception:
            if len(cases) == 1:
                raise
            found = None
        for place, case in enumerate(cases):
            yield (found[place] if found else solve([case.instance])[0]).solution


def _batches(cases: Cases, size: int) -> Iterator[Cases]:
    for (n, training), alike in groupby(cases.items(), lambda x: (x[1].instance.n, x[1].training)):
        group = list(alike)
        step = len(group) if training else max(1, size // n)
        yield from (dict(group[start : start + step]) for start in range(0, len(group), step))


def _play_batch(agent: Any, rules: _Rules, batch: Cases) -> tuple[Played, AgentError | None]:
    cases, solutions, episodes, fault = list(batch.values()), [], {}, None
    stopwatch = Stopwatch()
    try:
        if training := cases[0].training:
            agent = fitted(agent, training(), rules.seed)
        for solution in rules.solutions(agent, cases):
            solutions.append(solution)
    except MissingExtraError:
        raise
    except (Exception, SystemExit) as error:
        fault = error
    seconds, cpu_seconds = stopwatch.read()
    try:
        for (place, case), solution in zip(batch.items(), solutions, strict=False):
            episodes[place] = episode_of(rules.task, case, solution)
    except InputError as error:
        fault = error
    spent = {"seconds": seconds, "cpu_seconds": cpu_seconds, "hardware": processor()}
    played = Played.model_validate({"episodes": episodes, **spent})
    return played, _failure(cases[len(episodes)], fault) if fault else None


def _failure(case: Case, error: BaseException) -> AgentError:
    cause = str(error)
    if not isinstance(error, InputError):
        where = _last_own_line(error)
        cause = f"the agent raised {type(error).__name__}{where}: {cause}".removesuffix(": ")
    failure = AgentError(f"{case.name}: {cause}")
    failure.__cause__ = error
    return failure


def _last_own_line(error: BaseException) -> str:
    """The innermost place outside the libraries. Code sent to a worker has lost its file's name."""
    frames = traceback.walk_tb(error.__traceback__)
    libraries = tuple(get_paths()[kind] for kind in ("stdlib", "purelib"))
    for frame, line in reversed(list(frames)):
        file, module = (str(frame.f_globals.get(key, "")) for key in ("__file__", "__name__"))
        if not (file.startswith(libraries) or module.startswith("l2o_leaderboards")):
            return f" in {Path(file).name or 'its code'}, line {line}"
    return ""
