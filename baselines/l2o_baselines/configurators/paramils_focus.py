"""How FocusedILS compares configurations: on as few runs as tell them apart (Hutter et al., 2009).

All run the same tasks in the same order. Nobody has had more of them than the incumbent.
"""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.search import Search, together
from l2o_envs.core.arrays import Floats

#: The most tasks that a configuration is judged on.
_MOST_TASKS = 2000


class Score(NamedTuple):
    """How many runs did not fit under the bound, or else the total cost. Lower is better."""

    missing: int
    total: float = math.inf


@dataclass
class _Record:
    """The number of tasks that it has been judged on, and the total of each finished prefix."""

    depth: int = 0
    totals: list[float] = field(default_factory=lambda: [0.0])


class Focus:
    """Comparisons on a growing number of tasks.

    Parameters
    ----------
    bonus
        The runs that a winner is given for each comparison since the last win.
    capping
        Whether a run is stopped once it has lost the comparison.
    multiplier
        It is also stopped at this many times the incumbent's cost, if finite.
    """

    def __init__(self, ledger: Ledger, bonus: float, capping: bool, multiplier: float) -> None:
        self.ledger, self.bonus, self.multiplier = ledger, bonus, multiplier
        self.capping = capping and ledger.brief.cutoff is not None
        self.limit, self._owed = ledger.available(_MOST_TASKS), 0.0
        self._records: dict[bytes, _Record] = defaultdict(_Record)

    def depth(self, point: Floats) -> int:
        """How many tasks a configuration has been judged on."""
        return self._records[point.tobytes()].depth

    def best_of(self, challengers: Sequence[Floats], rival: Floats) -> Search[Floats | None]:
        """The best of the challengers that dominate a rival, after its bonus runs."""
        self._owed += self.bonus * len(challengers)
        if self.depth(rival) <= max(map(self.depth, challengers), default=0):
            yield from self.deepen(rival, 1)
        scores = yield from together(self._chase(point, rival) for point in challengers)
        if not scores or min(scores) >= (yield from self.score(rival, self.depth(rival))):
            return None
        winner = challengers[scores.index(min(scores))]
        runs, self._owed = divmod(self._owed, 1)
        yield from self.deepen(winner, int(runs))
        return winner

    def _chase(self, point: Floats, rival: Floats) -> Search[Score]:
        """A score on all the rival's tasks, or the worst possible once it falls behind on some."""
        depth = self.depth(rival)
        for tasks in range(min(self.depth(point) + 1, depth), depth + 1):
            target = yield from self.score(rival, tasks)
            score = yield from self.score(point, tasks, target.total)
            if score > target or (score.missing and score == target):
                return Score(self.limit + 1)
        return score

    def deepen(self, point: Floats, runs: int) -> Search[None]:
        """Judge a configuration on more tasks, and before it the incumbent."""
        tasks = min(self.depth(point) + runs, self.limit)
        yield from self.score(self.ledger.incumbent, tasks)
        yield from self.score(point, tasks)

    def score(self, point: Floats, tasks: int, bound: float = math.inf) -> Search[Score]:
        """The score on the first tasks. Whoever beats the incumbent on all of them replaces it."""
        ledger = self.ledger
        record, best = self._records[point.tobytes()], self._records[ledger.incumbent.tobytes()]
        if not self.capping or record is best:
            bound = math.inf
        elif self.multiplier < math.inf:
            bound = min(bound, self.multiplier * best.totals[tasks])
        yield from self._extend(point, record.totals, tasks, bound)
        record.depth = max(record.depth, tasks)
        if (fitting := bisect(record.totals, bound) - 1) < tasks:
            return Score(tasks - fitting)
        # A comparison that runs beside this one may have changed the incumbent.
        best = self._records[ledger.incumbent.tobytes()]
        if tasks == best.depth and record.totals[tasks] < best.totals[tasks]:
            yield from ledger.promote(point)
        return Score(0, record.totals[tasks])

    def _extend(self, point: Floats, totals: list[float], tasks: int, bound: float) -> Search[None]:
        """Run the missing tasks: all at once, or under a bound one by one."""
        while (done := len(totals) - 1) < tasks and totals[-1] < bound:
            batch = range(done, tasks if bound == math.inf else done + 1)
            for result in (
                yield from self.ledger.run((point, t, bound - totals[-1]) for t in batch)
            ):
                if result.capped:
                    return
                totals.append(totals[-1] + result.cost)
