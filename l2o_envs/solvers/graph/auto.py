"""The solvers that ``l2o solve`` takes when none is named.

They search, and on a small graph then try for a proof, which also ends the run early.
"""

from abc import abstractmethod
from typing import ClassVar

from l2o_envs.core.agents import DEFAULT_BUDGET, Answer, Budget
from l2o_envs.core.jit import now
from l2o_envs.problems.graph.instance import GraphInstance
from l2o_envs.solvers.anytime import AnytimeSolver, SerialSolver
from l2o_envs.solvers.graph.cover_annealing import CoverAnnealing
from l2o_envs.solvers.graph.cut_annealing import CutAnnealing
from l2o_envs.solvers.graph.edge_weighting import EdgeWeighting
lazy from l2o_envs.solvers.graph.exact import ExactCover, ExactCut, GraphExact

#: Above this size annealing beats edge weighting on generated graphs.
_WEIGHTING_VERTICES = 5_000
#: The time for a proof where the budget has none.
_PROOF_SECONDS = 2.0


class _Auto(SerialSolver[GraphInstance]):
    #: The most edges for which a proof is tried.
    provable: ClassVar[int]

    @abstractmethod
    def searcher(self, graph: GraphInstance) -> AnytimeSolver[GraphInstance]:
        """The local search that does best on such a graph."""

    @abstractmethod
    def prover(self) -> GraphExact:
        """The problem's exact solver."""

    def run(
        self, instance: GraphInstance, seed: int = 0, budget: Budget = DEFAULT_BUDGET
    ) -> Answer:
        searcher, deadline = self.searcher(instance), now() + (budget.seconds or _PROOF_SECONDS)
        if budget.ticks or budget.target is not None or instance.m > self.provable:
            return searcher.run(instance, seed, budget)
        brief = Budget(searcher.default_ticks(instance), budget.seconds and budget.seconds / 2)
        found = searcher.run(instance, seed, brief)
        if found.optimal:
            return found
        prover = self.prover()
        return prover.prove(instance, found, seed, Budget(seconds=max(deadline - now(), 1e-9)))


class AutoCover(_Auto):
    """Edge weighting, or annealing where the graph is large."""

    provable = 1_000

    def searcher(self, graph: GraphInstance) -> AnytimeSolver[GraphInstance]:
        return EdgeWeighting() if graph.n <= _WEIGHTING_VERTICES else CoverAnnealing()

    def prover(self) -> GraphExact:
        return ExactCover()


class AutoCut(_Auto):
    """Annealing."""

    provable = 200

    def searcher(self, graph: GraphInstance) -> AnytimeSolver[GraphInstance]:
        return CutAnnealing()

    def prover(self) -> GraphExact:
        return ExactCut()
