"""Finding the opponent that a name, a file or an agent stands for."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from l2o_agents.models import Model
from l2o_envs.core.agents import DEFAULT_BUDGET, Answer, Budget, Solver
from l2o_envs.core.errors import InputError
from l2o_envs.envs import environments_of
from l2o_envs.problems import PROBLEMS, problem_of
from l2o_envs.scenarios.catalog import RECORDED
from l2o_envs.scenarios.editing import EDITORS
from l2o_envs.scenarios.hardening.opponents import (
    Opponent,
    Proving,
    Solving,
    has_fixed_runs,
    load_opponent,
    opposing_target,
)
from l2o_envs.scenarios.tuning.catalog import TARGETS, is_description
from l2o_envs.scenarios.tuning.portfolio_file import portfolio_path
from l2o_envs.scenarios.tuning.target import Target
from l2o_envs.solvers.anytime import AnytimeSolver
from l2o_leaderboards.agents import AGENT_PLUGINS, is_baseline, named_agent
from l2o_leaderboards.playing import answers, as_solver
from l2o_zoo import store

#: The problems whose agents can be opponents. A name that they share is the first one's.
_PROBLEMS = "tsp", "knapsack"


def named_opponent(
    source: Any,
    configuration: Any = None,
    problem: str | None = None,
    starts: Any = None,
    **options: Any,
) -> tuple[Opponent, str]:
    """Take what ``load_opponent`` or ``named_agent`` takes. Return it with what to call it.

    For an agent the configuration is its settings. The options are those of a user's target. An
    agent that does not tell its problem has the one given, or else that of the starts.
    """
    problem = problem and problem.lower()
    opponent, name = _named(source, configuration, problem, starts, options)
    if problem not in (None, own := opponent.editor.problem.name):
        raise InputError(f"{name} solves {own}, and not {problem}")
    return opponent, name


def _named(
    source: Any, configuration: Any, problem: str | None, starts: Any, options: Mapping[str, Any]
) -> tuple[Opponent, str]:
    if isinstance(source, Opponent):
        return load_opponent(source, configuration), source.identity
    if isinstance(source, Target):
        return _configured(source, configuration), source.name
    source = os.fspath(source) if isinstance(source, os.PathLike) else source
    if isinstance(source, str):
        if source in TARGETS or is_description(source):
            target = opposing_target(source, **options)
            return _configured(target, configuration), source
        if portfolio_path(source):
            return load_opponent(source, configuration, **options), source
        _check_names_an_agent(source)
    named = [x for x in _PROBLEMS if isinstance(source, str) and is_baseline(source, x)]
    if problem is None and len(named) > 1:
        problem = _problem_of(starts)
    _check_has_agents(problem)
    problem = named[0] if named and problem not in named else problem
    agent, name, _ = named_agent(source, problem or _PROBLEMS[0], configuration)
    _check_has_agents(problem := problem or _made_for(agent) or _problem_of(starts))
    solver = as_solver(agent, problem)
    solver = solver if isinstance(solver, AnytimeSolver) else _Lenient(solver)
    return load_opponent(solver, problem=problem), name


def _made_for(agent: Any) -> str | None:
    """The problem of a model."""
    environment = agent.environment if isinstance(agent, Model) else None
    return next((x for x in _PROBLEMS if environment in environments_of(x)), None)


def _problem_of(starts: Any) -> str:
    """That of some instances, files or folders, and without any the first."""
    several = isinstance(starts, list | tuple) and starts
    return problem_of(starts[0] if several else starts).name


def _check_has_agents(problem: str | None) -> None:
    if problem not in (None, *_PROBLEMS):
        raise InputError(f"an agent is an opponent for {' or '.join(_PROBLEMS)}, not {problem!r}")


def races(opponent: Opponent) -> bool:
    """Whether it is known to count its work, and to search on until it has the optimum.

    Where a problem has exact solvers, only they are: its heuristics may never reach an optimum.
    """
    if isinstance(opponent, Solving):
        anytime = isinstance(opponent.solver, AnytimeSolver) and not opponent.editor.provers
        return anytime or isinstance(opponent, Proving)
    return not has_fixed_runs(opponent)


def is_model(opponent: Opponent) -> bool:
    """Whether it is a trained model, such as those of the zoo."""
    solver = getattr(opponent, "solver", None)
    return isinstance(solver, _Lenient) and isinstance(solver.solver, Model)


def _check_names_an_agent(name: str) -> None:
    ours, problems = any(is_baseline(name, x) for x in _PROBLEMS), " or ".join(_PROBLEMS)
    known = ours or name in AGENT_PLUGINS or store.is_model(name)
    if known or ":" in name or name.endswith(".py") or Path(name).is_dir():
        return
    hint = ". An instance to start from goes after --instances" * Path(name).is_file()
    if name in EDITORS:
        space = "; or add --gap to fill a gap of its instance space" * (name in RECORDED)
        raise InputError(
            f"{name} is a problem; name the solver that is to find its instances hard, from "
            f"'l2o list targets' or 'l2o list agents'{space}"
        )
    if others := [problem for problem in PROBLEMS if is_baseline(name, problem)]:
        raise InputError(
            f"{name} is a {others[0]} agent, and only those for {problems} can be opponents; "
            f"give a {others[0]} target from 'l2o list targets'"
        )
    raise InputError(
        f"unknown opponent {name!r}; give a name from 'l2o list targets', a .toml or a portfolio "
        f"file, or a {problems} agent from 'l2o list agents', zoo:NAME or module:attribute{hint}"
    )


def _configured(target: Target, configuration: Any) -> Opponent:
    """A parameter may be written with underscores for its hyphens, as a keyword would be."""
    if not isinstance(configuration, Mapping):
        return load_opponent(target, configuration)
    names, definition = target.space.names, target.space.definition
    spelled = {name.replace("-", "_"): name for name in names} | {name: name for name in names}
    given = {spelled.get(key, key): value for key, value in configuration.items()}
    opponent = load_opponent(target, given)
    (active,) = target.checked(given)
    for name, value in given.items():
        if name not in active and value != definition[name].default_value:
            condition = str(definition.parent_conditions_of[name][0]).replace(f"{name} | ", "")
            raise InputError(f"{name} would have no effect: it needs {condition}")
    return opponent


@dataclass(frozen=True)
class _Lenient:
    """A solver that need not take a seed or a budget."""

    solver: Solver

    def solve(
        self, instances: Sequence[Any], seed: int = 0, budget: Budget = DEFAULT_BUDGET
    ) -> list[Answer]:
        return answers(self.solver, instances, seed, budget)
