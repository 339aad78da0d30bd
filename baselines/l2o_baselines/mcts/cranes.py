"""The tree of ``CraneScheduling``, whose bound counts the time that cranes have waited."""

from typing import NamedTuple

import numpy as np

from l2o_baselines.mcts import DONE, MonteCarloTreeSearch, RepeatedRollouts, SearchSpace, grow
from l2o_baselines.mcts.tree import Tree
from l2o_envs.core.arrays import Array, Ints
from l2o_envs.core.clock import NEVER, Clock, charge
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.random import Stream
from l2o_envs.envs.crane_scheduling import CraneScheduling, Quay, allows, assign, bound_after, clear
from l2o_envs.problems.cranes.instance import CraneInstance
from l2o_envs.problems.cranes.problem import CRANES
from l2o_envs.solvers.parameters import preset


class CraneRules(NamedTuple):
    """The rollout takes the leftmost of the cranes that raise the bound least."""

    quay: Quay

    def restart(self, clock: Clock) -> None:
        clear(self.quay, 0)

    def play(self, action: int, clock: Clock) -> None:
        assign(self.quay, 0, action)
        charge(clock, 3)

    def suggest(self, clock: Clock) -> int:
        episode, ready = self.quay.episodes[0], self.quay.ready[0]
        if episode.steps == episode.n:
            return DONE
        bay = self.quay.bays[0, episode.steps]
        share = int((episode.work + episode.idle + len(ready) - 1) / len(ready))
        present, chosen, lowest = max(share, ready[0]), 0, NEVER
        charge(clock, 4 + len(ready) // 2)
        for crane in range(len(ready)):
            if ready[crane] + bay.time <= present and _keeps(self.quay, crane, present, clock):
                return crane
        for crane in range(len(ready)):
            bound = bound_after(self.quay, 0, crane)
            if bound < lowest and allows(self.quay, 0, crane):
                chosen, lowest = crane, bound
        charge(clock, _branch_ticks(len(ready)))
        return chosen

    def branch(self, actions: Ints, bounds: Array, clock: Clock) -> int:
        episode, count = self.quay.episodes[0], 0
        for crane in range(episode.cranes):
            if allows(self.quay, 0, crane):
                actions[count], bounds[count] = crane, bound_after(self.quay, 0, crane)
                count += 1
                if self.quay.bays[0, episode.steps].time == 0:
                    break  # an empty bay changes nothing, whichever crane has it
        charge(clock, _branch_ticks(episode.cranes))
        return count

    def cost(self) -> int:
        return int(self.quay.ready[0, 0])


@inline
def _keeps(quay: Quay, crane: int, bound: int, clock: Clock) -> bool:
    charge(clock, 4 + crane)
    return bound_after(quay, 0, crane) <= bound and allows(quay, 0, crane)


@inline
def _branch_ticks(cranes: int) -> int:
    return cranes * (4 + cranes // 2)


@kernel
def _grow(rules: CraneRules, tree: Tree, rng: Stream, clock: Clock, until: int) -> bool:
    return grow(rules, tree, rng, clock, until)


class _Cranes:
    def space(self, instance: CraneInstance) -> SearchSpace:
        ship = CRANES.instance(instance)
        dynamics = CraneScheduling(1, instances=[ship])
        dynamics.load(np.zeros(1, np.int64), [ship], dynamics.streams[0])
        rules = CraneRules(dynamics.quay)
        return SearchSpace(rules, ship.n, ship.cranes, cost_type=np.int64, grow=_grow)

    def default_ticks(self, instance: CraneInstance) -> int:
        """About a second."""
        return 10**9


class Mcts(_Cranes, MonteCarloTreeSearch[CraneInstance]):
    """Monte Carlo tree search over each bay's crane."""


@preset(detours=8.0)
class Rollouts(_Cranes, RepeatedRollouts[CraneInstance]):
    """The rollouts of ``Mcts``, without its tree."""
