"""What the knapsack solvers share: they start from the greedy packing and Dantzig's bound."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from l2o_envs.core.agents import Answer
from l2o_envs.core.arrays import Ints
from l2o_envs.core.clock import Clock, report
from l2o_envs.core.jit import kernel
from l2o_envs.core.random import Stream
from l2o_envs.problems.knapsack.instance import KnapsackInstance
from l2o_envs.solvers.anytime import AnytimeSolver, Progress
from l2o_envs.solvers.knapsack.items import (
    Items,
    arrange,
    arranging_ticks,
    dantzig_bound,
    packing_of,
)
from l2o_envs.solvers.work import CALL_TICKS, Work, spend


class Incumbent:
    """The best packing so far, and a profit that none exceeds."""

    def __init__(self, instance: KnapsackInstance, bound: int, clock: Clock) -> None:
        self.instance, self.bound, self.clock = instance, bound, clock
        self.packing: Ints = np.empty(0, np.int64)
        self.profit = -1

    @property
    def proven(self) -> bool:
        """Whether there is nothing better."""
        return self.profit >= self.bound

    def offer(self, packing: Ints) -> None:
        """Keep a packing if it fits and is better."""
        instance = self.instance
        profit = int(instance.profits[packing].sum())
        if profit > self.profit and instance.weights[packing].sum() <= instance.capacity:
            self.packing, self.profit = packing, profit
            report(self.clock, -float(instance.in_units(profit)))

    def answer(self) -> Answer:
        """As a solver returns it."""
        bound = self.instance.in_units(max(self.bound, self.profit))
        return Answer(np.sort(self.packing), self.proven, bound=bound)


class KnapsackSolver(AnytimeSolver[KnapsackInstance]):
    """A solver that gives its bound, and claims an optimum only when its packing meets that."""

    maximize: ClassVar[bool] = True

    @abstractmethod
    def improve(self, items: Items, best: Incumbent, clock: Clock) -> Work[None]:
        """Raise the incumbent and lower its bound, which it has not met yet."""

    def default_ticks(self, instance: KnapsackInstance) -> int:
        """About a minute."""
        return 6 * 10**10

    def search(self, instance: KnapsackInstance, rng: Stream, clock: Clock) -> Iterator[Progress]:
        items = arrange(instance.profits, instance.weights, instance.capacity)
        best = Incumbent(instance, dantzig_bound(items), clock)
        clock.meter["ticks"] += arranging_ticks(instance.n) + 4 * CALL_TICKS
        best.offer(greedy_packing(items))
        if len(items.origin):
            best.offer(items.origin[[items.profits.argmax()]])
        yield best.answer
        if not best.proven:
            yield from self.improve(items, best, clock)


class Greedy(KnapsackSolver):
    """Pack whatever fits, by falling efficiency; or the best item alone, if that brings more.

    It never gets less than half of the optimum.
    """

    def improve(self, items: Items, best: Incumbent, clock: Clock) -> Work[None]:
        yield from spend(clock, 0)


def greedy_packing(items: Items) -> Ints:
    """The break solution, and each later item that still fits."""
    flips = np.empty_like(items.origin)
    return packing_of(items, flips[: _fill(items, flips)])


@kernel
def _fill(items: Items, flips: Ints) -> int:
    room, count = items.capacity - items.weight, 0
    for item in range(items.critical, len(items.weights)):
        if items.weights[item] <= room:
            flips[count], room, count = item, room - items.weights[item], count + 1
    return count
