"""Choosing a primal heuristic at each node of branch and bound (Khalil et al., 2017)."""

from typing import Any, ClassVar

from gymnasium import spaces
from pyscipopt import Model

from l2o_envs.core.arrays import Observation
from l2o_envs.core.environment import since_reset
from l2o_envs.core.problem import Task
from l2o_envs.envs.branch_and_bound import BranchAndBound
from l2o_envs.solvers.mip.heuristic_features import BOUND, NODE, SCORES, STATISTICS
from l2o_envs.solvers.mip.heuristics import (
    ACTIONS,
    HEURISTICS,
    PROGRESS,
    RECORD_FIELDS,
    HeuristicControl,
)
from l2o_envs.solvers.mip.primal_integral import primal_integral
from l2o_envs.solvers.mip.running import Solve, Standing
from l2o_envs.solvers.mip.tree_search import Control, TreeSearch

BUDGET = 20_000
#: Statuses after which no better solution is to be waited for, though none is optimal.
_HOPELESS = "infeasible", "unbounded", "inforunbd"
#: More LP iterations than any solve without a budget takes.
_ENDLESS = 1e12


class BnBHeuristic(BranchAndBound):
    """Inside SCIP, choose at each node which primal heuristic to run, to find good solutions early.

    Action
    ------
    Action 0 runs nothing. Actions 1 to 12 run SCIP's ``coefdiving``, ``fracdiving``,
    ``pscostdiving``, ``veclendiving``, ``linesearchdiving``, ``distributiondiving``,
    ``actconsdiving``, ``farkasdiving``, ``guideddiving``, ``feaspump``, ``rens`` and ``rins``.

    Observation
    -----------
    ``node`` has Khalil's 4 global, 2 depth and 8 node LP features, and ``fractional`` five
    statistics of seven scores of the fractional variables. ``record`` has a row for each heuristic:
    its calls, its successes, its work, the decisions since its last call and the calls since its
    last success. ``progress`` has the depth, the decisions, the work, the incumbents and the work
    since the last one. These three hold a fifth of log(1 + x). ``budget_used`` is a share, and
    ``action_mask`` rules out what SCIP would decline, such as RINS without an incumbent.

    Rewards
    -------
    They sum to minus the primal integral, over LP iterations and divided by the budget: the mean
    gap. A step is paid what its better solutions save over the rest of the budget. The gap is to
    the case's reference or, without one, to the root's bound, which no action can change. With
    ``budget=None`` it is to the optimum, and nothing is divided. Where there is no optimum, the
    gap is 1 until that is proven.

    Episode end
    -----------
    When the budget is spent, or SCIP has its proof.

    Arguments
    ---------
    n, distribution
        A family of programs and their size, by default ``"gisp"`` on 100 vertices.
    instances
        Programs, PySCIPOpt models, paths or a folder, to play instead.
    budget
        In LP iterations, those of strong branching, heuristics and sub-MIPs included.
    """

    problem: Task[Solve] = Task(
        "heuristic",
        maximize=False,
        objective=lambda case, actions: BnBHeuristic.replay(case, actions),
    )
    usual = "gisp", 100
    # Otherwise strong branching and dense cuts spend a short budget within two or three nodes.
    parameters: ClassVar[dict[str, Any]] = {
        "branching/pscost/priority": 10**6,
        "separating/maxrounds": 0,
        **{f"separating/{name}/freq": -1 for name in ("gomory", "zerohalf", "clique")},
        "separating/rapidlearning/freq": -1,
    }

    def __init__(
        self,
        n: int | None = None,
        distribution: Any = None,
        *,
        instances: object = None,
        budget: float | None = BUDGET,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(n, distribution, instances, budget, render_mode)
        self.action_space, self.observation_space = make_spaces()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin a solve, of ``options["instance"]`` if there is one, up to its first decision."""
        start = super().reset(seed=seed, options=options)
        self._root_bound = self.standing().bound
        return start

    def control(self, case: Solve) -> Control:
        return HeuristicControl()

    @classmethod
    def control_for(cls, model: Model, **arguments: Any) -> Control:
        return HeuristicControl()  # it needs no sizes, so the model need not be linear

    def objective(self, case: Solve, search: TreeSearch, ended: Standing | None) -> float:
        """The primal integral if nothing better is found, which is the end's once it has come."""
        if ended and ended.status in _HOPELESS:
            return min(search.work / case.budget, 1.0) if case.budget else float(search.work)
        reference, trace = case.reference, search.trace
        if reference is None:
            reference = trace[-1][1] if trace and case.budget is None else self._root_bound
        area = primal_integral(trace, reference, case.program.maximize, case.budget or search.work)
        return area / (case.budget or 1)

    def forecast(self) -> float:
        """The episode's return if it finds no better solution."""
        running = since_reset(self._running)
        return self.episode_return(self.objective(self.case, running.search, running.last))

    def illegal_return(self, decisions: int) -> float:
        return -(1 + 1 / (1 + decisions)) * (1 if self.case.budget else _ENDLESS)


def make_spaces() -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    """The actions and the observations, which are the same for all programs."""
    parts: dict[str, spaces.Space[Any]] = {
        "node": spaces.Box(-1, 1, (len(NODE),)),
        "fractional": spaces.Box(-BOUND, BOUND, (len(SCORES), len(STATISTICS))),
        "record": spaces.Box(0, BOUND, (len(HEURISTICS), len(RECORD_FIELDS))),
        "progress": spaces.Box(0, BOUND, (len(PROGRESS),)),
        "budget_used": spaces.Box(0, 1, (1,)),
        "action_mask": spaces.MultiBinary(len(ACTIONS)),
    }
    return spaces.Discrete(len(ACTIONS)), spaces.Dict(parts)
