"""A proven optimum for a small ship, from a mixed-integer program.

``x[b, c]`` says that crane c has bay b, and ``ready[b, c]`` when it is free after that bay. The
first program ignores the room between cranes that work at once. If its optimum needs that room,
a second one adds it, with the binaries that keep every crane from waiting longer than it must.
"""

import math
import time
from contextlib import suppress
from itertools import product

import numpy as np

from l2o_baselines.cranes.heuristics import best_blocks
from l2o_envs.core.agents import DEFAULT_BUDGET, Answer, Budget
from l2o_envs.core.errors import InputError, InvalidSolutionError
from l2o_envs.problems.cranes.instance import CraneInstance
from l2o_envs.problems.cranes.schedule import makespan
from l2o_envs.problems.mip.draft import Draft
from l2o_envs.problems.mip.instance import MIPInstance
from l2o_envs.solvers.anytime import SerialSolver
from l2o_envs.solvers.mip.scip import Scip

#: The most bays times cranes, and the longest schedule in which SCIP's tolerances tell one unit.
MAX_CHOICES, MAX_HORIZON = 5_000, 100_000


class Exact(SerialSolver[CraneInstance]):
    """SCIP on the program. Without a budget it runs until it has a proof."""

    def run(
        self, instance: CraneInstance, seed: int = 0, budget: Budget = DEFAULT_BUDGET
    ) -> Answer:
        unit = max(int(np.gcd.reduce(instance.times)), 1)
        ship = CraneInstance(instance.times // unit, instance.cranes)
        (best, length), bound = best_blocks(ship), ship.bound
        if length > bound and (ship.n * ship.cranes > MAX_CHOICES or length > MAX_HORIZON):
            raise InputError(
                f"exact takes at most {MAX_CHOICES:,} bays times cranes, and schedules of up to "
                f"{MAX_HORIZON:,} units; use auto, which proves optima too"
            )
        deadline, ticks, interrupted = time.monotonic() + (budget.seconds or math.inf), 0, False
        target = None if budget.target is None else budget.target / unit
        for spaced in False, True:
            seconds, work = deadline - time.monotonic(), (budget.ticks or math.inf) - ticks
            if length <= max(bound, target or 0) or min(seconds, work) <= 0 or interrupted:
                break
            rest = Budget(budget.ticks and work, budget.seconds and seconds, target)
            found = Scip().run(_Model(ship, bound, length - 1).program(spaced), seed, rest)
            ticks, interrupted = ticks + (found.ticks or 0), found.interrupted
            proven = length if found.infeasible else math.ceil((found.bound or 0) - 0.01)
            bound = max(bound, min(proven, length))
            if found.solution is not None:
                choices = found.solution[: ship.n * ship.cranes].reshape(ship.n, -1).argmax(axis=1)
                with suppress(InvalidSolutionError):
                    if (shorter := int(makespan(ship, choices))) < length:
                        best, length = choices, shorter
        return Answer(
            best, length <= bound, ticks, interrupted=interrupted, bound=min(bound, length) * unit
        )


class _Model:
    """The schedules whose makespan lies between two limits."""

    def __init__(self, ship: CraneInstance, least: int, most: int) -> None:
        self.ship, self.most, self.draft = ship, most, Draft()
        self.times: list[int] = ship.times.tolist()
        self.cells = list(product(range(ship.n), range(ship.cranes)))
        self.x = {
            (bay, crane): self._variable(ship.cranes - ship.n + bay <= crane <= bay, integer=True)
            for bay, crane in self.cells
        }
        self.ready = {cell: self._variable(most) for cell in self.cells}
        self.ready |= {(-1, crane): self._variable(0) for crane in range(ship.cranes)}
        self.end = self._variable(most, integer=True)
        self.draft.costs[self.end], self.draft.lower[self.end] = 1, least

    def program(self, spaced: bool) -> MIPInstance:
        self._order_cranes()
        if spaced:
            self._forbid_delays()
            self._space_cranes()
        return self.draft.finish("cranes")

    def _order_cranes(self) -> None:
        ready, cranes = self.ready, self.ship.cranes
        for bay in range(self.ship.n):
            self._row({self.x[bay, crane]: 1 for crane in range(cranes)}, low=1, high=1)
        for bay, crane in self.cells:
            self._row(self._wait(bay, crane), low=0)
            if crane:
                self._row({ready[bay, crane - 1]: 1, ready[bay, crane]: -1}, low=0)
        self._row({self.end: 1, ready[self.ship.n - 1, 0]: -1}, low=0)

    def _forbid_delays(self) -> None:
        """A crane that waits at a bay is ready exactly when the one to its right is."""
        for bay, crane in self.cells:
            waits = self._variable(crane + 1 < self.ship.cranes, integer=True)
            self._row(self._wait(bay, crane) | {waits: -self.times[bay]}, high=0)
            if crane + 1 < self.ship.cranes:
                lead = {self.ready[bay, crane]: 1, self.ready[bay, crane + 1]: -1}
                self._row(lead | {waits: self.most}, high=self.most)

    def _space_cranes(self) -> None:
        """Two bays whose cranes differ by more than they do must not overlap in time."""
        most, cranes = self.most, self.ship.cranes
        starts = [self._variable(most) for _ in self.times]
        for bay, crane in self.cells:
            delay = {starts[bay]: 1, self.ready[bay - 1, crane]: -1}
            self._row(delay | {self.x[bay, crane]: most}, high=most)
            self._row(delay | {self.x[bay, crane]: -most}, low=-most)
        for left, apart in product(range(self.ship.n), range(1, cranes - 1)):
            if (right := left + apart) < self.ship.n and self.times[left] and self.times[right]:
                orders = {}
                for first, second in (left, right), (right, left):
                    orders[order := self._variable(1, integer=True)] = -1
                    gap = {starts[first]: 1, starts[second]: -1, order: most}
                    self._row(gap, high=most - self.times[first])
                for crane in range(cranes - 1 - apart):
                    lower = {self.x[left, other]: 1 for other in range(crane + 1)}
                    upper = {self.x[right, other]: 1 for other in range(crane + apart + 1, cranes)}
                    self._row(lower | upper | orders, high=1)

    def _wait(self, bay: int, crane: int) -> dict[int, int]:
        """How much later a crane is ready after a bay, beyond its own work on it."""
        later = {self.ready[bay, crane]: 1, self.ready[bay - 1, crane]: -1}
        return later | {self.x[bay, crane]: -self.times[bay]}

    def _variable(self, upper: float, integer: bool = False) -> int:
        column = self.draft.column(f"x{len(self.draft.columns)}")
        self.draft.upper[column], self.draft.integer[column] = float(upper), integer
        return column

    def _row(self, terms: dict[int, int], low: float = -math.inf, high: float = math.inf) -> None:
        row = self.draft.add_row(f"c{len(self.draft.row_names)}", low, high)
        for column, value in terms.items():
            self.draft.add_entry(row, column, value)
