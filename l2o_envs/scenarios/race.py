"""The work that a solver needs to reach an objective, or to prove an optimum."""

import math

from l2o_envs.core.agents import Budget, Solver
from l2o_envs.core.errors import InputError
from l2o_envs.core.problem import TARGET_TOLERANCE, Instance
from l2o_envs.problems import problem_of
from l2o_envs.scenarios.scenario import Outcome


def race(
    solver: Solver, instance: Instance, target: float, seed: int, cap: float
) -> tuple[Outcome, float]:
    """Run until the target or the cap. Return the outcome, and the target or a better objective."""
    (answer,) = solver.solve([instance], seed, Budget(cap, target=target))
    if (ticks := getattr(answer, "ticks", None)) is None:
        raise InputError("the solver does not count its work, so only its gap can be measured")
    problem, margin = problem_of(instance), TARGET_TOLERANCE * abs(target)
    found = problem.objective(instance, answer.solution)
    if (excess := problem.sign(instance) * (found - target)) > margin:
        return Outcome(math.inf, cap), target
    # A solver reports a solution a little after it has found it, and pauses a little after the cap.
    outcome = Outcome(float(ticks), float(ticks)).under(cap)
    return outcome, found if excess < -margin else target


def prove(solver: Solver, instance: Instance, cap: float) -> Outcome:
    """Run a solver that counts its work and is not random, until its proof or the cap."""
    (answer,) = solver.solve([instance], 0, Budget(cap))
    ticks = float(answer.ticks or 0)
    return Outcome(ticks, ticks).under(cap) if answer.optimal else Outcome(math.inf, cap)
