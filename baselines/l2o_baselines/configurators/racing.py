"""Racing: run all candidates task by task, and drop each as soon as it is shown to be worse.

The race is that of F-Race (Birattari et al., 2002), with the elites of López-Ibáñez et al. (2016)
and the capping of Pérez Cáceres et al. (2017).
"""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from l2o_baselines.configurators.configurator import Configurator
from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.configurators.racing_statistics import conover, friedman, midranks, paired_t
from l2o_baselines.configurators.sizing import pilot, run_work
from l2o_baselines.search import Search
from l2o_envs.core.arrays import Array, Floats
from l2o_envs.scenarios.tuning.target import FAILED
from l2o_envs.solvers.parameters import categorical, numeric, preset

#: A race is planned for this share of its work, so that it ends in time to promote its winner.
_PLANNED = 0.9
#: No race is larger, whatever the budget. More races follow instead.
_MOST_CANDIDATES = 10_000
#: Steps grow by a task, and are not capped, after each this many. Testing then takes linear time.
_LONG = 100


class Race:
    """The candidates that are still alive, and their costs on the tasks so far.

    Attributes
    ----------
    entrants
        The place of each among those that started. The first ``elites`` of those are elite.
    costs
        A row for each task and a column for each candidate.
    """

    def __init__(self, points: Floats, elites: int, by_rank: bool) -> None:
        self.points, self.entrants = points, np.arange(len(points))
        self.elites, self.by_rank = elites, by_rank
        self.costs = self._ranks = np.empty((0, len(points)))

    def __len__(self) -> int:
        return len(self.points)

    @property
    def elite(self) -> Array:
        """Which candidates have come from an earlier race."""
        return self.entrants < self.elites

    def record(self, costs: Floats) -> None:
        """Add the rows of some more tasks."""
        self.costs = np.vstack([self.costs, costs])

    def drop(self, losers: Array) -> None:
        """Take out the candidates that a mask marks."""
        if losers.any():
            self.points, self.entrants = self.points[~losers], self.entrants[~losers]
            self.costs = self.costs[:, ~losers]
            self._ranks = self.costs[:0]

    def ranks(self) -> Floats:
        """The costs as ranks among the living. Only new rows are ranked, until one is dropped."""
        self._ranks = np.vstack([self._ranks, midranks(self.costs[len(self._ranks) :])])
        return self._ranks

    def order(self) -> Array:
        """The candidates from the best down. Failures count first, as ranks make light of them."""
        totals = (self.ranks() if self.by_rank else self.costs).sum(axis=0)
        return np.lexsort([totals, (self.costs > FAILED / 2).sum(axis=0)])

    def beaten(self, significance: float) -> Array:
        """Which candidates the test shows to be worse than the best."""
        if len(self) < 2 or len(self.costs) < 2:
            return np.zeros(len(self), bool)
        best = self.order()[0]
        if not self.by_rank:
            return paired_t(self.costs, best) < significance
        ranks = self.ranks()
        return (conover(ranks, best) < significance) & (friedman(ranks) < significance)


class Racing(Configurator):
    """The rules of a race, for the configurators that hold one after another."""

    test: Literal["auto", "friedman", "t"] = categorical(
        "auto", "What drops candidates; auto is the t-test for runtime and Friedman's for quality."
    )
    confidence: float = numeric(0.95, 0.5, 0.999, "The level of the test.")
    first_test: int = numeric(5, 2, 50, "Tasks before the first test.", log=True)
    capping: bool = categorical(True, "Whether one slower than the elites is stopped and dropped.")
    slack: float = numeric(
        1.3, 1.0, 4.0, "How many times slower it may be.", log=True, when={"capping": [True]}
    )
    width: int = numeric(4, 1, 256, "The fewest new candidates of a race.", log=True)

    def caps(self, ledger: Ledger) -> bool:
        """Whether runs are capped on this target."""
        return self.capping and ledger.brief.cutoff is not None

    def pilot(self, ledger: Ledger) -> Search[float]:
        """Under caps a run takes about the default's work. Without, it takes any candidate's."""
        blind = ledger.brief.cutoff is not None and not self.capping
        return pilot(ledger, strangers=self.width * blind)

    def race(
        self,
        ledger: Ledger,
        elites: Floats,
        challengers: Floats,
        work: float,
        survivors: int = 1,
        patience: float = math.inf,
    ) -> Search[Array]:
        """Race challengers against elites, the incumbent first, and promote whoever leads.

        All run a new task, then the elites' tasks in a random order, then more new ones. Until
        those of the elites are done, no elite is dropped and the race goes on. After that it ends
        when ``survivors`` are left, the ``work`` is spent, or ``patience`` tests in a row have
        dropped nobody. Returns the places of the living among all entrants, from the best down.
        """
        by_rank = self.test == "friedman" or (self.test == "auto" and not ledger.brief.cutoff)
        race = Race(np.vstack([elites, challengers]), len(elites), by_rank)
        end, quiet = ledger.spent + work, 0
        owed = _opening_tasks(ledger, challengers)
        while len(race.costs) < ledger.task_limit:
            alive, before = len(race), ledger.spent
            yield from self._step(ledger, race, _next_tasks(ledger, race, owed))
            level, testing = len(race.costs) >= len(owed), len(race.costs) >= self.first_test
            if testing:
                race.drop(race.beaten(1 - self.confidence) & (level | ~race.elite))
            if level:
                yield from ledger.promote(race.points[race.order()[0]])
                quiet = quiet + 1 if testing and len(race) == alive else 0
                settled = (testing and len(race) <= survivors) or quiet >= patience
                if settled or ledger.spent + (ledger.spent - before) > end:
                    break
        return race.entrants[race.order()]

    def _step(self, ledger: Ledger, race: Race, tasks: Sequence[int]) -> Search[None]:
        """Run the living. With capping the elites go first, and their median total is the bound."""
        pacers = race.elite
        if not self.caps(ledger) or pacers.all() or len(tasks) > 1:
            race.record((yield from ledger.costs(race.points, tasks)).T)
            return
        if not pacers.any():
            pacers[race.order()[0]] = True
        (task,), totals, costs = tasks, race.costs.sum(axis=0), np.zeros(len(race))
        costs[pacers] = (yield from ledger.costs(race.points[pacers], tasks))[:, 0]
        caps = self.slack * np.median((totals + costs)[pacers]) - totals[~pacers]
        jobs = zip(race.points[~pacers], caps.tolist(), strict=True)
        results = yield from ledger.run((point, task, cap) for point, cap in jobs)
        costs[~pacers] = [result.cost for result in results]
        dominated = np.zeros(len(race), bool)
        dominated[~pacers] = (costs[~pacers] > caps) | [result.capped for result in results]
        race.record(costs[None])
        race.drop(dominated)


def _opening_tasks(ledger: Ledger, challengers: Floats) -> list[int]:
    """One new task and then the incumbent's.

    Where every challenger has raced before, the space is small, and only more tasks tell more.
    """
    seen = len(ledger.of(ledger.incumbent))
    more = 1 + seen // 2 * all(map(ledger.of, challengers))
    new = range(seen, ledger.available(seen + more))
    return [*new, *ledger.rng.permutation(seen).tolist()]


def _next_tasks(ledger: Ledger, race: Race, owed: list[int]) -> Sequence[int]:
    """The tasks of the next step, which is a single one unless the race is long."""
    done = len(race.costs)
    # With no challenger left, the elites' old results need only be looked up.
    end = len(owed) if race.elite.all() and done < len(owed) else done + 1 + done // _LONG
    return owed[done:end] or range(done, ledger.available(end))


def affordable(ledger: Ledger, work: float, tasks: float) -> int:
    """How many candidates can run that many tasks for that work, at the mean work of a run."""
    count = _PLANNED * work / run_work(ledger) / min(tasks, ledger.task_limit)
    # Drawing many times more than the space holds finds nothing new.
    return int(min(count, _MOST_CANDIDATES, 8 * math.prod(ledger.space.levels.tolist())))


def distinct(points: Floats, taken: Floats) -> Floats:
    """Some points without repeats, and without those that are taken."""
    kept = {point.tobytes(): place for place, point in enumerate(points)}
    for point in taken:
        kept.pop(point.tobytes(), None)
    return points[list(kept.values())]


@preset(test="friedman", capping=False)
class FRace(Racing):
    """F-Race (Birattari et al., 2002): one race, by Friedman's test and Conover's comparisons.

    The paper races a full factorial design. Here the candidates are the default and a uniform
    sample that suits the budget, as in Balaprakash et al. (2007). Two candidates are compared by
    the same test, not by Wilcoxon's. If a winner stands before the budget is spent, it meets a new
    sample as an elite.
    """

    tasks: int = numeric(10, 2, 500, "Runs that the budget allows for each candidate.", log=True)

    def search(self, ledger: Ledger) -> Search[None]:
        yield from self.pilot(ledger)
        runs = -1
        while ledger.runs > runs:  # a race that needs no run has used the space up
            runs, elites = ledger.runs, ledger.incumbent[None]
            count = max(affordable(ledger, ledger.remaining, self.tasks), self.width)
            challengers = distinct(ledger.space.sample(ledger.rng, count), elites)
            yield from self.race(ledger, elites, challengers, ledger.remaining)
