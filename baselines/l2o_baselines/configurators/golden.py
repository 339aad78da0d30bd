"""Golden Parameter Search (Pushak and Hoos, 2020): tune each parameter by itself, side by side.

It trusts that cost has one valley along each number, and that parameters interact little.
"""

import math

import numpy as np

from l2o_baselines.configurators.configurator import Configurator
from l2o_baselines.configurators.golden_line import GOLDEN, Heat, Line, moved
from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.configurators.random_search import total_cost
from l2o_baselines.configurators.sizing import pilot
from l2o_baselines.search import Search, together
from l2o_envs.core.arrays import Floats
from l2o_envs.solvers.parameters import numeric

#: No parameter is chosen more than ``GOLDEN`` to this power times as often as another.
_MOST_CREDIT = 6


class GoldenSearch(Configurator):
    """A golden-section bracket for each number, a race for each parameter, and a bandit over them.

    Departures from the paper: it works in rounds, not through a queue. In each, ``width``
    parameters run a heat of a fixed number of tasks that suits the budget. Values are tested
    against the incumbent's alone, at a level of 0.25, since a small budget leaves few runs for a
    test. The cap is a fixed multiple of the incumbent's cost in the heat. The bandit's weights
    rise by the golden ratio with each change of the incumbent, and fall with each heat without one.
    A race that has been decided starts again, in a bracket of random width. Without seeds, it may
    end early at a point that no single change improves.
    """

    tasks: float = numeric(1.5, 0.1, 4.0, "A heat, per root of a parameter's runs.", log=True)
    significance: float = numeric(0.25, 0.005, 0.5, "The permutation test's level.", log=True)
    reach: float = numeric(0.5, 0.05, 1.0, "The first bracket's half width, in ranges.", log=True)
    decay: float = numeric(0.2, 0.01, 1.0, "A result's weight, a whole range away.", log=True)
    slack: float = numeric(1.3, 1.1, 20.0, "The cap, in costs of the incumbent.", log=True)
    width: int = numeric(2, 1, 256, "Parameters that race side by side.", log=True)

    def search(self, ledger: Ledger) -> Search[None]:
        space, runs = ledger.space, (yield from pilot(ledger))
        size = ledger.available(max(round(self.tasks * math.sqrt(runs / len(space))), 2))
        lines = [Line(space, column, self.reach) for column in range(len(space))]
        while chosen := self._choose(ledger, lines):
            context, heats = ledger.incumbent, [_next_tasks(ledger, line, size) for line in chosen]
            yield from ledger.costs([context], sorted(set().union(*heats)))
            yield from together(
                self._heat(ledger, line, tasks, size)
                for line, tasks in zip(chosen, heats, strict=True)
            )
            for line in chosen:
                yield from self._decide(ledger, line, size)

    def _choose(self, ledger: Ledger, lines: list[Line]) -> list[Line]:
        """The bandit: draw active parameters by their credit."""
        free = np.flatnonzero(ledger.space.active(ledger.incumbent) & (ledger.space.levels > 1))
        weights = GOLDEN ** np.array([lines[column].credit for column in free])
        waits = ledger.rng.exponential(1 / weights)
        return [lines[column] for column in free[waits.argsort()[: self.width]]]

    def _heat(self, ledger: Ledger, line: Line, tasks: range, size: int) -> Search[None]:
        """Run the values that the incumbent's has not beaten."""
        context, before = ledger.incumbent, ledger.runs
        best, points = float(context[line.column]), _variants(ledger, line, line.values)
        line.values = sorted({best, *points})
        line.weigh(context, self.decay)
        racing = [
            value for value in points if value != best and not self._lead(line, best, value, size)
        ]
        costs = {best: (yield from ledger.costs([context], tasks))[0]}
        bound = self.slack * costs[best].sum() if ledger.brief.cutoff else math.inf
        totals = yield from together(total_cost(ledger, points[x], tasks, bound) for x in racing)
        for value, total in zip(racing, totals, strict=True):
            known = ledger.of(points[value])
            capped = total == math.inf
            costs[value] = (
                self.slack * costs[best] if capped else np.array([known[t].cost for t in tasks])
            )
        line.heats[tasks.start] = Heat(context, costs)
        if not racing or (ledger.runs == before and len(tasks) == ledger.task_limit):
            line.start(best, ledger.rng.uniform(0, 2 * self.reach))

    def _decide(self, ledger: Ledger, line: Line, size: int) -> Search[None]:
        """Give the incumbent the value that leads its own by most, and move the bracket."""
        best = float(ledger.incumbent[line.column])
        lead, value = max((self._lead(line, x, best, size), x) for x in line.values)
        # A parameter decided just before may have made the value inactive or forbidden.
        if lead and value in (points := _variants(ledger, line, [value])):
            yield from ledger.promote(points[value])
            best, line.credit = value, min(line.credit + 1, _MOST_CREDIT)
        else:
            line.credit = max(line.credit - 1, 0)
        if line.bracketed and line.heats and best in line.values:
            beaten = [value for value in line.values if self._lead(line, best, value, size)]
            line.values = moved(line.values, best, beaten)

    def _lead(self, line: Line, value: float, rival: float, size: int) -> float:
        return line.lead(value, rival, self.significance, size / 2)


def _next_tasks(ledger: Ledger, line: Line, size: int) -> range:
    """A parameter's next tasks. Where there are no more, it goes through them again."""
    start = line.next_task if line.next_task < ledger.task_limit else 0
    line.next_task = ledger.available(start + size)
    return range(start, line.next_task)


def _variants(ledger: Ledger, line: Line, values: list[float]) -> dict[float, Floats]:
    """The incumbent with each value that is allowed, by the value's snapped coordinate."""
    points = np.tile(ledger.incumbent, (len(values), 1))
    points[:, line.column] = values
    points = ledger.space.snap(points[ledger.space.allowed(points)])
    return dict(zip(points[:, line.column].tolist(), points, strict=True))
