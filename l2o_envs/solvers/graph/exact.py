"""Proofs by SCIP, which starts from what a local search has found."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np
from pyscipopt import Model
from scipy.sparse import block_array, coo_array, diags_array

from l2o_envs.core.agents import DEFAULT_BUDGET, Answer, Budget
from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.jit import now
from l2o_envs.core.problem import Problem
from l2o_envs.problems.graph.instance import GraphInstance
from l2o_envs.problems.graph.objectives import membership
from l2o_envs.problems.graph.problem import MAXCUT, VERTEX_COVER
from l2o_envs.problems.mip.instance import MIPInstance
from l2o_envs.solvers.anytime import AnytimeSolver, SerialSolver
from l2o_envs.solvers.graph.cut_annealing import CutAnnealing
from l2o_envs.solvers.graph.edge_weighting import EdgeWeighting
from l2o_envs.solvers.graph.reduction import reduce
from l2o_envs.solvers.mip.scip import Scip

#: The most of a budget, and the most ticks for each vertex and edge, that go to the local search.
_SEARCH_SHARE, _SEARCH_TICKS = 0.25, 20_000
#: SCIP's tolerances may hide a weight that is further than this below the largest.
_WIDEST_RANGE = 1e9


class Formulation(NamedTuple):
    """A binary program, a solution of it, and how its values become vertices.

    The graph's objective is the program's times ``unit``, plus ``constant``.
    """

    program: MIPInstance
    start: Array
    vertices: Callable[[Floats], Ints]
    unit: float
    constant: float = 0.0


class GraphExact(SerialSolver[GraphInstance]):
    """Without a budget it runs until it has a proof. With one it may give only a bound."""

    problem: ClassVar[Problem[GraphInstance]]
    searcher: ClassVar[AnytimeSolver[GraphInstance]]

    @abstractmethod
    def formulate(self, graph: GraphInstance, chosen: Array) -> Formulation:
        """The program for a graph, with a solution that is no worse than a set of vertices."""

    def run(
        self, instance: GraphInstance, seed: int = 0, budget: Budget = DEFAULT_BUDGET
    ) -> Answer:
        began, ticks = now(), _SEARCH_TICKS * (instance.n + instance.m)
        ticks = math.ceil(min(ticks, _SEARCH_SHARE * (budget.ticks or math.inf)))
        seconds = budget.seconds and _SEARCH_SHARE * budget.seconds
        found = self.searcher.run(instance, seed, Budget(ticks, seconds, budget.target))
        left = Budget(
            budget.ticks and max(budget.ticks - (found.ticks or 0), 1),
            _seconds_left(budget, began),
            budget.target,
        )
        return self.prove(instance, found, seed, left)

    def prove(self, graph: GraphInstance, found: Answer, seed: int, budget: Budget) -> Answer:
        """Prove a search's answer optimal, or improve on it."""
        problem, target = self.problem, budget.target
        objective, sign = problem.objective(graph, found.solution), problem.sign(graph)
        reached = target is not None and problem.reaches(graph, objective, target)
        if found.optimal or found.interrupted or reached:
            return found
        began = now()
        program, start, vertices, unit, constant = self.formulate(
            graph, membership(graph, found.solution)
        )
        goal = None if target is None else (target - constant) / unit
        limits = Budget(budget.ticks, _seconds_left(budget, began), goal)
        proof = _StartedScip(start=start.tolist()).run(program, seed, limits)
        ticks = (found.ticks or 0) + (proof.ticks or 0)
        if proof.solution is not None:
            other = problem.objective(graph, solution := vertices(proof.solution))
            if sign * other < sign * objective:
                found = replace(found, solution=solution, trace=[*found.trace, (ticks, other)])
                objective = other
        if not _within_range(program.costs):
            proof = replace(proof, optimal=False, bound=None)
        bound = found.bound if proof.bound is None else proof.bound * unit + constant
        return replace(
            found,
            optimal=proof.optimal,
            bound=objective if proof.optimal else bound,
            ticks=ticks,
            interrupted=proof.interrupted,
        )


class ExactCover(GraphExact):
    """A row for each edge that the reductions leave. SCIP finds the cliques itself."""

    problem = VERTEX_COVER
    searcher = EdgeWeighting()

    def formulate(self, graph: GraphInstance, chosen: Array) -> Formulation:
        reduced = reduce(graph)
        core, unit = reduced.core, _unit(reduced.core.vertex_weights)
        program = MIPInstance(core.vertex_weights / unit, _ends(core, 1), row_low=1, upper=1)
        return Formulation(
            program,
            chosen[reduced.originals],
            lambda values: reduced.cover(np.flatnonzero(values > 0.5)),
            unit,
            reduced.weight,
        )


class ExactCut(GraphExact):
    """A side x for each vertex, and for each edge whether it is cut, y.

    A positive edge has y <= x + x' <= 2 - y, and a negative one -y <= x - x' <= y.
    """

    problem = MAXCUT
    searcher = CutAnnealing()

    def formulate(self, graph: GraphInstance, chosen: Array) -> Formulation:
        n, positive, unit = graph.n, graph.weights > 0, _unit(graph.weights)
        signs = np.where(positive, 1.0, -1.0)
        ends, across = _ends(graph, signs), diags_array(signs)
        upper = np.ones(n + graph.m)
        upper[hub := graph.degrees.argmax()] = 0  # the two sides are alike
        program = MIPInstance(
            np.append(np.zeros(n), graph.weights / unit),
            block_array([[-ends, across], [ends, across]]),
            row_high=np.append(np.zeros(graph.m), 2.0 * positive),
            upper=upper,
            maximize=True,
        )
        start = np.append(chosen != chosen[hub], chosen[graph.edges].sum(axis=1) == 1)
        return Formulation(program, start, lambda values: np.flatnonzero(values[:n] > 0.5), unit)


class _StartedScip(Scip):
    start: list[float]

    def equip(self, model: Model, seed: int) -> Callable[[], None]:
        solution = model.createSol()
        variables = sorted(model.getVars(), key=lambda variable: variable.getIndex())
        for variable, value in zip(variables, self.start, strict=True):
            solution[variable] = value
        model.addSol(solution)
        return super().equip(model, seed)


def _seconds_left(budget: Budget, began: float) -> float | None:
    return budget.seconds and max(budget.seconds - (now() - began), 1e-9)


def _ends(graph: GraphInstance, second: float | Floats) -> coo_array:
    """A row for each edge, with 1 at its first vertex and a given entry at its second."""
    entries = np.ones((graph.m, 2))
    entries[:, 1] = second
    places = np.arange(graph.m).repeat(2), graph.edges.ravel()
    return coo_array((entries.ravel(), places), (graph.m, graph.n))


def _within_range(costs: Floats) -> bool:
    sizes = np.abs(costs[costs != 0])
    return bool(sizes.max() <= _WIDEST_RANGE * sizes.min())


def _unit(weights: Floats) -> float:
    """A power of two that brings the weights to where SCIP's tolerances are made for."""
    largest = float(np.abs(weights).max())
    return 1.0 if 1 <= largest <= 2**30 else 2.0 ** (math.frexp(largest)[1] - 20)
