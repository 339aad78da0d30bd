"""The tree of ``Knapsack``: by falling efficiency, each item that still fits is packed or not."""

from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from l2o_baselines.mcts import DONE, MonteCarloTreeSearch, RepeatedRollouts, SearchSpace, grow
from l2o_baselines.mcts.tree import Tree
from l2o_envs.core.arrays import Array, Ints, Records
from l2o_envs.core.clock import Clock, charge
from l2o_envs.core.jit import kernel
from l2o_envs.core.random import Stream
from l2o_envs.envs.knapsack import Items, Knapsack, State, begin, pack
from l2o_envs.problems.knapsack.instance import KnapsackInstance
from l2o_envs.solvers.anytime import Stopgap
from l2o_envs.solvers.knapsack.items import arrange
from l2o_envs.solvers.knapsack.solver import greedy_packing
from l2o_envs.solvers.parameters import preset

#: The sums are those of the items before it. After the last item comes an empty one.
_ITEM = np.dtype([(name, "i8") for name in ("origin", "profit", "weight", "profits", "weights")])
#: The ``place`` of the item to decide on, and how many were ``left_out`` though they fitted.
_CURSOR = np.dtype([("place", "i8"), ("left_out", "i8")])
#: A quotient of doubles times this is no less than the exact one.
_ROUNDED_UP = 1 + 2**-50


class KnapsackRules(NamedTuple):
    """An action is twice an item's place in ``ranked``, plus one to pack it. The rollout packs."""

    items: Items
    state: State
    rows: Ints
    capacities: Ints
    ranked: Records
    cursor: Records
    left_out: Ints

    def restart(self, clock: Clock) -> None:
        items = self.items
        begin(items, self.state, self.rows, items.profits, items.weights, self.capacities, 0)
        self.cursor[0].place = self.cursor[0].left_out = 0
        charge(clock, 40 + 3 * items.profits.shape[1])

    def play(self, action: int, clock: Clock) -> None:
        cursor, episode, ranked = self.cursor[0], self.state.episodes[0], self.ranked
        if action & 1:
            heaviest = episode.heaviest
            pack(self.items, self.state, 0, ranked[cursor.place].origin)
            charge(clock, len(ranked) // 2 * (episode.room < heaviest))
        else:
            self.left_out[cursor.left_out], cursor.left_out = cursor.place, cursor.left_out + 1
        place = cursor.place + 1
        while ranked[place].weight > episode.room:
            place += 1
        charge(clock, 4 + place - cursor.place)
        cursor.place = place

    def suggest(self, clock: Clock) -> int:
        place: int = self.cursor[0].place
        return DONE if place == len(self.ranked) - 1 else 2 * place + 1

    def branch(self, actions: Ints, bounds: Array, clock: Clock) -> int:
        cursor, episode, ranked = self.cursor[0], self.state.episodes[0], self.ranked
        place = cursor.place
        if place == len(ranked) - 1:
            return 0
        charge(clock, 60 + cursor.left_out)
        actions[0], bounds[0] = 2 * place, -episode.profit - _gain(ranked, place + 1, episode.room)
        for other in self.left_out[: cursor.left_out]:
            better, item = ranked[other], ranked[place]
            if better.weight <= item.weight and better.profit >= item.profit:
                return 1
        actions[1], bounds[1] = 2 * place + 1, -episode.profit - _gain(ranked, place, episode.room)
        return 2

    def cost(self) -> int:
        return -int(self.state.episodes[0].profit)


@kernel
def _gain(ranked: Records, first: int, room: int) -> int:
    """Dantzig's bound on the profit of the items from one on."""
    limit, low, high = ranked[first].weights + room, first, len(ranked) - 1
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if ranked[middle].weights <= limit else (low, middle - 1)
    critical = ranked[low]
    part = (limit - critical.weights) / max(critical.weight, 1) * critical.profit * _ROUNDED_UP
    return int(critical.profits - ranked[first].profits) + int(part)


@kernel
def _grow(rules: KnapsackRules, tree: Tree, rng: Stream, clock: Clock, until: int) -> bool:
    return grow(rules, tree, rng, clock, until)


def _packed(origin: Ints, actions: Ints) -> Ints:
    packed: Ints = origin[actions[actions % 2 == 1] // 2]
    return np.sort(packed)


class _Knapsack:
    maximize: ClassVar[bool] = True

    def space(self, instance: KnapsackInstance) -> SearchSpace:
        useful = arrange(instance.profits, instance.weights, instance.capacity)
        count, rows = len(useful.origin), np.zeros(1, np.int64)
        ranked = np.zeros(count + 1, _ITEM)
        ranked["origin"][:-1] = useful.origin
        ranked["profit"][:-1], ranked["profits"][1:] = useful.profits, useful.profits.cumsum()
        ranked["weight"][:-1], ranked["weights"][1:] = useful.weights, useful.weights.cumsum()
        dynamics = Knapsack(1, instances=[instance])
        dynamics.load(rows, [instance], dynamics.streams[0])
        given = dynamics.items, dynamics.state, rows, np.array([instance.capacity])
        rules = KnapsackRules(*given, ranked, np.zeros(1, _CURSOR), np.empty(count, np.int64))
        solution = partial(_packed, useful.origin)
        unit, greedy = 10**instance.decimals, Stopgap(lambda: np.sort(greedy_packing(useful)))
        return SearchSpace(rules, count, 2, solution, np.int64, unit, _grow, stopgap=greedy)


@preset(detours=1.0)
class Mcts(_Knapsack, MonteCarloTreeSearch[KnapsackInstance]):
    """Monte Carlo tree search. It packs no item after leaving out a lighter and dearer one."""


class Rollouts(_Knapsack, RepeatedRollouts[KnapsackInstance]):
    """The rollouts of ``Mcts``, without its tree."""
