"""Each baseline and zoo model that solves instances, given a fifth of a second."""

from collections.abc import Iterator
from functools import partial

import l2o_zoo
from cases import Case, Job, generated
from l2o_baselines import BASELINES
from l2o_envs import Budget
from l2o_envs.envs import STEERED, environments_of, rules_of
from l2o_envs.problems import PROBLEMS
from l2o_leaderboards import load_agent, solve

SECONDS = 0.2
#: Ten times the usual size for a problem's solvers, if not 50,000. Models learn at 100 or less.
LARGE = {"tsp": 10_000, "vrp": 3_000, "sat": 2_000, "mip": 2_000, "cranes": 3_000}


def models_for(*tasks: str | None) -> list[str]:
    """The zoo's models for some tasks."""
    played = {name: rules_of(l2o_zoo.describe(name).environment) for name in l2o_zoo.names()}
    return [f"zoo:{name}" for name, rules in played.items() if rules.problem.name in tasks]


def solving(problem: str, name: str, n: int) -> Job:
    instance, agent = generated(problem, n), load_agent(name, problem)
    return partial(solve, instance, agent, budget=Budget(seconds=SECONDS), problem=problem)


def cases() -> Iterator[Case]:
    for problem in PROBLEMS:
        tasks = problem, *STEERED.get(problem, ()), *[None] * bool(environments_of(problem))
        sizes = 50, LARGE.get(problem, 50_000)
        for name in [row.name for row in BASELINES if row.problem in tasks]:
            yield Case(f"baseline {problem} {name}", partial(solving, problem, name), sizes)
        for name in models_for(*tasks):
            yield Case(f"model {problem} {name}", partial(solving, problem, name), (50, 1000))
