"""Monte Carlo tree search as Jooken, Leyman, Wauters and De Causmaecker (2023) adapt it.

Nodes keep the mean cost of their rollouts, bounds and dominance prune the tree, and a beam that
moves down level by level keeps only the nodes with the best values. The paper makes one such
pass. Here ever slower and wider ones follow each other, so that the search can stop at any time,
and ends with a proof if it is given enough. A value also counts the node's best rollout.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from l2o_baselines.mcts.iteration import grow
from l2o_baselines.mcts.rules import Rules
from l2o_baselines.mcts.tree import Tree, find_frontier, new_tree, plant, remove_all
from l2o_envs.core.agents import Answer
from l2o_envs.core.arrays import Array, Ints
from l2o_envs.core.clock import NEVER, Clock, new_clock, report
from l2o_envs.core.jit import entry_point
from l2o_envs.core.problem import Instance
from l2o_envs.core.random import Stream
from l2o_envs.solvers.anytime import AnytimeSolver, Progress, Stopgap
from l2o_envs.solvers.parameters import numeric
from l2o_envs.solvers.work import CALL_TICKS, Work, spend

#: The least work between two cuts of the beam. With less for a level, it moves several at once.
_CUT_TICKS = 200_000


@dataclass(frozen=True)
class SearchSpace:
    """An instance as a tree.

    Attributes
    ----------
    depth, breadth
        The most actions in a solution, and the most that a state offers. Nothing checks them.
    solution
        Turns the actions played into a solution.
    cost_type, unit
        Costs and bounds are ``np.float64`` or ``np.int64``. A cost over ``unit`` is the objective,
        or minus the objective where the solver has ``maximize``.
    grow
        A ``kernel`` beside the rules that calls ``grow``. Without it, each process compiles anew.
    start
        The actions and the cost of a solution to beat.
    stopgap
        Makes a solution quickly, in case the time is up before the first rollout ends.
    """

    rules: Rules
    depth: int
    breadth: int
    solution: Callable[[Ints], Array] = np.copy
    cost_type: type[Any] = np.float64
    unit: int = 1
    grow: Callable[..., bool] = grow
    start: tuple[Ints, float] | None = None
    stopgap: Stopgap | None = None


class _Search:
    """A tree being grown, and the least bound that the beam has cut from it."""

    def __init__(self, space: SearchSpace, tree: Tree, rng: Stream, clock: Clock) -> None:
        self.space, self.tree, self.clock = space, tree, clock
        self.state, self.meter = tree.state[0], clock.meter[0]
        self.state["unit"], self.lost = space.unit, self.state["best"]
        self._frontier = np.empty(len(tree.nodes), np.int64)
        arguments = space.rules, tree, rng, clock
        self._grow = partial(entry_point(space.grow, *arguments, 0), *arguments)
        if space.start:
            actions, self.state["best"] = space.start
            tree.best_path[: len(actions)], self.state["best_steps"] = actions, len(actions)
            report(clock, self.state["best"] / space.unit)
        plant(tree)

    @property
    def proven(self) -> bool:
        return bool(self.state["best"] <= self.state["floor"])

    def grow(self, ticks: int) -> Work[None]:
        until = int(self.meter["ticks"]) + ticks
        while not self._grow(until):
            yield

    def sweep(self, level_ticks: int, width: int) -> Work[None]:
        """Move the beam from the root to the last level: faster, if the budget would end first."""
        level, depth = 0, self.space.depth + 1
        while level < depth and self.state["size"] and not self.proven:
            share = int(self.meter["horizon"] - self.meter["ticks"]) // (depth - level)
            ticks = max(min(level_ticks, share), 1)
            levels = -(-_CUT_TICKS // ticks)
            yield from self.grow(levels * ticks)
            self.cut(level := level + levels, width)
            yield from spend(self.clock, 2 * CALL_TICKS)

    def cut(self, level: int, width: int) -> None:
        frontier = self.frontier(level, self.clock)
        if len(frontier) > width:
            nodes = self.tree.nodes[frontier]
            worse = np.lexsort((nodes["bound"], nodes["value"]))[width:]
            self.lost = min(self.lost, nodes["bound"][worse].min())
            remove_all(self.tree, frontier[worse])
            self.meter["ticks"] += CALL_TICKS + 100 * len(frontier)

    def frontier(self, level: int, clock: Clock) -> Ints:
        return self._frontier[: find_frontier(self.tree, level, self._frontier, clock)]

    def bound(self) -> Any:
        """A better solution than the best lies below a leaf, or below a node that was cut."""
        leaves = self.tree.nodes["bound"][self.frontier(NEVER, new_clock())]
        return max(leaves.min(initial=min(self.lost, self.state["best"])), self.state["floor"])

    def replant(self) -> None:
        self.state["floor"], self.lost = self.bound(), self.state["best"]
        plant(self.tree)

    def answer(self, sign: int) -> Answer:
        best, unit = self.state["best"].item(), self.space.unit
        bound = min(self.bound().item(), best)
        if best == math.inf:
            return Answer(None, infeasible=bound == best)
        solution = self.space.solution(self.tree.best_path[: self.state["best_steps"]])
        objective = sign * bound if unit == 1 else sign * bound / unit
        return Answer(solution, optimal=bound == best, bound=objective if bound > -NEVER else None)


class _TreeSolver[InstanceT: Instance](AnytimeSolver[InstanceT]):
    detours: float = numeric(3.0, 0.0, 50.0, "Random departures from the heuristic in a rollout.")

    @abstractmethod
    def space(self, instance: InstanceT) -> SearchSpace:
        """The tree of an instance."""

    @abstractmethod
    def _new_tree(self, space: SearchSpace) -> Tree: ...

    @abstractmethod
    def _explore(self, search: _Search) -> Work[None]: ...

    def search(self, instance: InstanceT, rng: Stream, clock: Clock) -> Iterator[Progress]:
        space = self.space(instance)
        search = _Search(space, self._new_tree(space), rng, clock)
        search.state["detours"] = self.detours
        search.meter["ticks"] += 20 * CALL_TICKS + 20 * space.depth
        for _ in search.grow(0):  # the heuristic alone
            yield space.stopgap
        yield partial(search.answer, -1 if self.maximize else 1)
        yield from self._explore(search)


class MonteCarloTreeSearch[InstanceT: Instance](_TreeSolver[InstanceT]):
    """The search. A subclass gives it a ``space``."""

    exploration: float = numeric(3.0, 0.1, 30.0, "The weight of doubt in a value.", log=True)
    optimism: float = numeric(0.8, 0.0, 1.0, "A node's value: from its mean cost to its least.")
    beam: int = numeric(30, 1, 10_000, "Nodes kept at a level in the first pass.", log=True)
    nodes: int = numeric(2_000_000, 1000, 10**8, "The most nodes, of 80 bytes each.", log=True)

    def _new_tree(self, space: SearchSpace) -> Tree:
        tree = new_tree(self.nodes, space.depth, space.breadth, space.cost_type)
        tree.state["deepest"], tree.state["exploration"] = space.depth, self.exploration
        tree.state["optimism"] = self.optimism
        return tree

    def _explore(self, search: _Search) -> Work[None]:
        level_ticks, width = _CUT_TICKS, self.beam
        while not search.proven:
            yield from search.sweep(level_ticks, width)
            search.replant()
            level_ticks, width = min(4 * level_ticks, 10**12), min(2 * width, self.nodes)


class RepeatedRollouts[InstanceT: Instance](_TreeSolver[InstanceT]):
    """The control: the same rollouts, all from the first state. It stops at that state's bound."""

    def _new_tree(self, space: SearchSpace) -> Tree:
        return new_tree(1 + space.breadth, space.depth, space.breadth, space.cost_type)

    def _explore(self, search: _Search) -> Work[None]:
        return search.grow(NEVER)
