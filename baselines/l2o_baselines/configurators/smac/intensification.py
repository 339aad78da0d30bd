"""Racing a challenger against the incumbent, one run at a time."""

import math

import numpy as np

from l2o_baselines.configurators.ledger import Ledger, Search
from l2o_baselines.configurators.smac.history import History, score
from l2o_envs.core.arrays import Floats

K = dict(blend=0.7, margin=0.0, easy=0.0, tot=0.5, capx=0.0)


class Intensifier:
    """Holds challengers against the incumbent on the first ``tasks`` tasks, which it has run."""

    def __init__(self, ledger: Ledger, history: History, tasks: int, tolerance: float) -> None:
        self.ledger, self.tasks, self.leeway = ledger, tasks, tolerance * history.noise
        self.noise = history.noise
        self.hardness = history.hardness[[ledger.task(task)[0] for task in range(tasks)]]
        self._measure_incumbent()

    def advance(self, point: Floats) -> Search[bool]:
        """Give a challenger another run. Return whether it is still in the race."""
        ledger, results = self.ledger, self.ledger.of(point)
        done = [task for task, result in results.items() if not result.capped]
        if len(done) == self.tasks:
            return False
        lead = math.fsum(self.par[done] - score(ledger.brief, [results[t].cost for t in done]))
        task, runs = self._next_task(point), len(done) + 1
        limit = self.par[task] + lead + self.leeway * math.sqrt(runs)
        cutoff = ledger.brief.cutoff
        cap = (
            math.exp(min(limit + K["capx"] * self.noise, math.log(cutoff) + 1))
            if cutoff
            else math.inf
        )
        if task in results:
            cap = max(cap, 2 * results[task].cost)
        (result,) = yield from ledger.run([(point, task, cap)])
        return not result.capped and bool(score(ledger.brief, result.cost) <= limit)

    def challenge(self, point: Floats) -> Search[None]:
        """Promote a challenger that has finished all the tasks, if it did better."""
        ledger = self.ledger
        if sum(not result.capped for result in ledger.of(point).values()) < self.tasks:
            return
        ours, theirs = self._costs(point), self._costs(ledger.incumbent)
        gap = math.fsum(score(ledger.brief, ours) - score(ledger.brief, theirs)) / self.tasks
        if ledger.brief.cutoff:
            totals = score(ledger.brief, [ours.mean(), theirs.mean()])
            gap += (1 if self.tasks == ledger.task_limit else K["tot"]) * (
                totals[0] - totals[1] - gap
            )
        if gap < -K["margin"] * self.noise / math.sqrt(self.tasks):
            yield from ledger.promote(point)
            self._measure_incumbent()

    def _next_task(self, point: Floats) -> int:
        results = self.ledger.of(point)
        order = self.ledger.rng.gumbel(size=self.tasks) - K["easy"] * self.hardness
        order[list(results)] = [math.inf if r.capped else -math.inf for r in results.values()]
        return int(order.argmax())

    def _costs(self, point: Floats) -> Floats:
        results = self.ledger.of(point)
        return np.array([results[task].cost for task in range(self.tasks)])

    def _measure_incumbent(self) -> None:
        scores = score(self.ledger.brief, self._costs(self.ledger.incumbent))
        usual = self.hardness + np.mean(scores - self.hardness)
        self.par = scores + K["blend"] * (usual - scores) if self.ledger.brief.cutoff else scores
