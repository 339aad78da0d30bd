"""Choosing the variable to branch on in SCIP (Khalil et al., 2016; Gasse et al., 2019)."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, ClassVar

from gymnasium import spaces
from pyscipopt import Model

from l2o_envs.core.arrays import Floats
from l2o_envs.core.boxes import Step
from l2o_envs.core.environment import since_reset
from l2o_envs.core.problem import Task
from l2o_envs.envs.branch_and_bound import BranchAndBound
from l2o_envs.problems.mip.source import Sizes
from l2o_envs.solvers.mip.branching.control import Branching
from l2o_envs.solvers.mip.branching.view import Room
from l2o_envs.solvers.mip.running import Solve, Standing
from l2o_envs.solvers.mip.tree_search import Control, TreeSearch

#: They solve sub-MIPs, whose trees and LP iterations would not be counted.
_SEARCHING = ("alns", "clique", "crossover", "gins", "locks", "lpface", "rens", "rins", "vbounds")
#: More LP iterations than any solve will see.
_ENDLESS = 1e15


class BnBBranching(BranchAndBound):
    """Choose which variable SCIP branches on at each node, so that its tree is small.

    SCIP presolves, cuts at the root alone, never restarts, and runs those of its heuristics that
    solve no sub-MIP.

    Action
    ------
    Action ``j`` branches on the program's variable ``j``. Variables that presolving adds take the
    spare actions after the program's own: see ``variable_names``.

    Observation
    -----------
    ``action_mask`` marks the integer variables whose LP value is fractional. The rest depends on
    ``observation``. All is padded with zeros, and an array over variables is indexed by action.

    ``"graph"``
        The node's LP: features of its ``variables``, its ``rows`` and the ``node``. ``edges`` has
        the row and the variable of each nonzero, and ``coefficients`` its scaled value.
    ``"features"``
        Khalil's ``features`` of each candidate, from 0 to 1.
    ``"fractions"``
        The fractional part of each candidate's value.
    ``"pseudocosts"``, ``"strong"``
        The expected and the true rise of the bound in each candidate's down child and up child, as
        shares of the largest. The true one takes two LPs for each candidate. With the expected one
        come the ``drifts`` of the values from those at the root.

    Rewards
    -------
    They sum to ``-log(1 + objective)``, and the objective is the number of nodes. A solve that the
    budget cuts off counts ``3 + gap`` nodes for each iteration of the budget, where the gap between
    its bounds runs from 0 to 1. That is more than any finished tree has, since a branching takes an
    iteration and makes two nodes.

    Episode end
    -----------
    When SCIP has solved the program, or the budget is spent. The last info has the ``status``, the
    ``nodes``, the ``work``, the ``best`` objective with its ``values``, and ``strong_iterations``.

    Arguments
    ---------
    n, distribution, instances
        The programs: by default, set cover with 600 sets.
    observation
        One of the names above, several, or ``None`` for the mask alone. It never changes the tree.
    budget
        In LP iterations. Strong branching is the agent's own thinking, and is counted apart.
    """

    problem: Task[Solve] = Task(
        "branching", False, lambda case, actions: BnBBranching.replay(case, actions)
    )
    usual = "set-cover", 600
    parameters: ClassVar[dict[str, Any]] = {
        "presolving/maxrestarts": 0,
        "estimation/restarts/restartpolicy": "n",
        "separating/maxrounds": 0,
        # On set cover their later rounds take longer than the tree, and gain next to nothing.
        "separating/gomory/maxroundsroot": 2,
        "separating/zerohalf/maxroundsroot": 2,
        **{f"heuristics/{name}/freq": -1 for name in _SEARCHING},
    }

    def __init__(
        self,
        n: int | None = None,
        distribution: Any = None,
        *,
        instances: object = None,
        observation: str | Iterable[str] | None = "graph",
        budget: float | None = 200_000,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(n, distribution, instances, budget, render_mode)
        self._control = Branching(Room.of(self.source.sizes), observation)
        self.action_space = spaces.Discrete(self._control.room.actions)
        self.observation_space = self._control.space()

    @property
    def variable_names(self) -> list[str]:
        """The name of each action's variable in this episode: the program's, then SCIP's own."""
        since_reset(self._running)
        return self._control.names or list(self.case.program.variable_names)

    def strong_branching(self, actions: Iterable[int]) -> Floats:
        """How much the bound rises in the down child and in the up child of some legal actions.

        The gains are in units of SCIP's presolved objective. A pruned child gains the whole gap.
        """
        self.action_masks()
        return self._control.strong_branching(actions)

    def step(self, action: Any) -> Step:
        """Branch. The last step's info has the ``objective``, the ``solution`` and the standing."""
        step = super().step(action)
        if "objective" in step[4]:
            step[4]["strong_iterations"] = self._control.strong_iterations
        return step

    def control(self, case: Solve) -> Control:
        self._control = Branching(self._control.room, self._control.observation)
        return self._control

    @classmethod
    def control_for(cls, model: Model, **arguments: Any) -> Control:
        """The arrays fit the model, unless the arguments name the programs that they are for."""
        if arguments.keys() & {"n", "distribution", "instances"}:
            return cls(**arguments)._control
        return Branching(Room.of(_sizes(model)), arguments.get("observation", "graph"))

    def objective(self, case: Solve, search: TreeSearch, ended: Standing | None) -> float:
        return float(search.model.getNTotalNodes()) if ended is None else nodes_of(case, ended)

    def episode_return(self, objective: float) -> float:
        return -math.log1p(objective)

    def illegal_return(self, decisions: int) -> float:
        return self.episode_return(4 * (self.case.budget or _ENDLESS)) - 1 / (1 + decisions)


def nodes_of(case: Solve, ended: Standing) -> float:
    """The size of a finished tree, or what one that was cut off counts for."""
    if ended.status != "unfinished" or case.budget is None:
        return float(ended.nodes)
    gap = 1.0
    if ended.best is not None:
        gap = abs(ended.best - ended.bound) / (max(abs(ended.best), abs(ended.bound)) or 1)
    return (3 + min(gap, 1.0)) * case.budget


def _sizes(model: Model) -> Sizes:
    """Of a model that may have constraints of any kind."""
    constraints, nonzeros = model.getConss(), 0
    for constraint in constraints:
        with suppress(TypeError):  # some kinds cannot tell
            nonzeros += model.getConsNVars(constraint)
    return Sizes(model.getNVars(), len(constraints), nonzeros)
