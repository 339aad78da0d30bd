"""The knapsack scenario, run on any instances."""

from collections.abc import Sequence
from typing import cast

from l2o_envs.problems.knapsack.instance import KnapsackInstance
from l2o_envs.problems.knapsack.problem import KNAPSACK
from l2o_envs.scenarios.knapsack import portfolio
from l2o_envs.scenarios.knapsack.features import GROUPS, measure
from l2o_envs.scenarios.menu import Menu
from l2o_envs.scenarios.race import prove
from l2o_envs.scenarios.scenario import Outcome, Run
from l2o_envs.scenarios.selection import LiveScenario, Measurement

MENU = Menu(solvers=tuple(portfolio.SOLVERS), groups=GROUPS, cutoff=portfolio.CUTOFF, unit="ticks")


class LiveKnapsack(LiveScenario):
    """A run costs the ticks that its solver takes to prove an optimum. No solver is random."""

    problem = KNAPSACK
    repetitions = 1
    instances: Sequence[KnapsackInstance]

    @staticmethod
    def recorded_instance(name: str) -> KnapsackInstance:
        return portfolio.recorded_instance(int(name.rpartition("-")[2]))

    def run(self, run: Run) -> Outcome:
        solver = portfolio.SOLVERS[self.menu.solvers[cast(int, run.solver)]]
        cap = min(run.cap, cast(float, self.menu.cutoff))
        return prove(solver, self.instances[run.instance], cap)

    def measure(self, instance: int, group: int) -> Measurement:
        return measure(self.instances[instance], group)
