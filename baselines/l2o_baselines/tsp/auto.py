"""The solver that ``l2o solve`` takes when none is named."""

from collections.abc import Sequence

from l2o_envs.core.agents import DEFAULT_BUDGET, Answer, Budget, Solver
from l2o_envs.core.settings import Settings
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.solvers.tsp.lk import LinKernighan


class Auto(Settings):
    """Hands each instance to the best of our solvers for its size and the budget."""

    def solve(
        self, instances: Sequence[TSPInstance], seed: int = 0, budget: Budget = DEFAULT_BUDGET
    ) -> list[Answer]:
        return [self.choose(x, budget).solve([x], seed, budget)[0] for x in instances]

    def choose(self, instance: TSPInstance, budget: Budget) -> Solver:
        """The solver for one instance."""
        if instance.n <= 12 and budget.ticks is None:
            from l2o_baselines.tsp.exact import Exact

            return Exact()
        return LinKernighan()
