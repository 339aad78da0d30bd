"""Two quick schedules, and the search that starts from them."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from l2o_baselines.mcts import SearchSpace
from l2o_baselines.mcts.cranes import Mcts, Rollouts
from l2o_envs.core.agents import DEFAULT_BUDGET, Answer, Budget
from l2o_envs.core.arrays import Ints
from l2o_envs.problems.cranes.instance import CraneInstance
from l2o_envs.solvers.anytime import SerialSolver


class Greedy(SerialSolver[CraneInstance]):
    """Gives each bay to the leftmost of the cranes that raise the lower bound least."""

    def run(
        self, instance: CraneInstance, seed: int = 0, budget: Budget = DEFAULT_BUDGET
    ) -> Answer:
        answer = Rollouts().run(instance, budget=Budget(ticks=1))  # the first has no detours
        return replace(answer, optimal=answer.trace[-1][1] == instance.bound, bound=instance.bound)


class Blocks(SerialSolver[CraneInstance]):
    """The best schedule in which each crane has one block of neighbouring bays."""

    def run(
        self, instance: CraneInstance, seed: int = 0, budget: Budget = DEFAULT_BUDGET
    ) -> Answer:
        assigned, length = best_blocks(instance)
        return Answer(assigned, optimal=length == instance.bound, bound=instance.bound)


class Auto(Mcts):
    """Monte Carlo tree search, with the best blocks as the schedule to beat."""

    def space(self, instance: CraneInstance) -> SearchSpace:
        return replace(super().space(instance), start=best_blocks(instance))


def best_blocks(instance: CraneInstance) -> tuple[Ints, int]:
    """Each bay's crane, and the makespan, by bisection on that. No crane ever waits."""
    before = np.append(0, instance.times.cumsum())

    def borders(limit: int) -> list[int]:
        """Each block as long as the limit allows, if a bay is left for each later crane."""
        ends = [0]
        for last in range(instance.n - instance.cranes + 1, instance.n + 1):
            ends.append(min(int(before.searchsorted(before[ends[-1]] + limit, "right")) - 1, last))
        return ends

    limits = range(instance.bound, int(before[-1]) + 1)
    least = limits[bisect_left(limits, instance.n, key=lambda limit: borders(limit)[-1])]
    return np.arange(instance.cranes).repeat(np.diff(borders(least))), least
