"""The work that a TSP solver needs to reach the best known tour."""

import math

from l2o_envs.core.agents import Budget
from l2o_envs.problems.tsp.instance import TSPInstance, objective
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.solvers.anytime import TARGET_TOLERANCE, AnytimeSolver
from l2o_envs.solvers.tsp.eax import RestartingEdgeAssembly
from l2o_envs.solvers.tsp.lk import LinKernighan

#: No run that is scored has this seed, so that none repeats the search that set its target.
_REFERENCE_SEED = 2**40


def best_known(instance: TSPInstance) -> float:
    """The shortest tour that long runs of two unlike solvers find."""
    searches = (RestartingEdgeAssembly(), 3000), (LinKernighan(), 1000)
    answers = (
        solver.solve([instance], _REFERENCE_SEED, Budget(effort * max(instance.n, 30) ** 2))[0]
        for solver, effort in searches
    )
    return min(objective(instance, answer.solution) for answer in answers)


def race(
    solver: AnytimeSolver[TSPInstance], instance: TSPInstance, target: float, seed: int, cap: float
) -> tuple[Outcome, float]:
    """Run until the target or the cap. Return the outcome, and the target or a shorter length."""
    (answer,) = solver.solve([instance], seed, Budget(cap, target=target))
    length, margin = objective(instance, answer.solution), TARGET_TOLERANCE * target
    if length > target + margin:
        return Outcome(math.inf, cap), target
    # A solver reports a tour a little after it has found it, and pauses a little after the cap.
    ticks = float(answer.ticks or 0)
    return Outcome(ticks, ticks).under(cap), length if length < target - margin else target
