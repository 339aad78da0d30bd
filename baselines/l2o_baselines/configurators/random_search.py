"""The baseline that any configurator must beat."""

import math

from l2o_baselines.configurators.configurator import Configurator
from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.search import Search, together
from l2o_envs.core.arrays import Floats
from l2o_envs.solvers.parameters import categorical, numeric


class RandomSearch(Configurator):
    """Uniform configurations, each on the same tasks as the default. The lowest total wins.

    This is RandomSearch(N) of Hutter et al. (2009), with their capping, which changes no choice.
    """

    tasks: int = numeric(10, 1, 200, "Runs of each configuration.", log=True)
    capping: bool = categorical(True, "Whether one is stopped once it has cost more than the best.")
    width: int = numeric(4, 1, 256, "Configurations that run side by side.", log=True)

    def search(self, ledger: Ledger) -> Search[None]:
        tasks = range(ledger.available(self.tasks))
        best = float((yield from ledger.costs([ledger.incumbent], tasks)).sum())

        def enter(point: Floats) -> Search[None]:
            nonlocal best
            bound = best if self.capping and ledger.brief.cutoff else math.inf
            if (total := (yield from total_cost(ledger, point, tasks, bound))) < best:
                best = total
                yield from ledger.promote(point)

        while True:
            # The results of an episode's last batch come too late, so counted runs end before it.
            room = math.inf if ledger.brief.cutoff else (ledger.remaining - 0.5) / len(tasks)
            points = ledger.space.sample(ledger.rng, max(int(min(self.width, room)), 1))
            yield from together(map(enter, points))


def total_cost(ledger: Ledger, point: Floats, tasks: range, bound: float) -> Search[float]:
    """A configuration's summed cost, or infinity as soon as runtimes have passed a bound."""
    if bound == math.inf:
        return float((yield from ledger.costs([point], tasks)).sum())
    total, known = 0.0, ledger.of(point)
    for task in tasks:
        # One call tells the ledger of a repeat. One for each task would look like a used-up space.
        if task == tasks[0] or (result := known.get(task)) is None or result.capped:
            (result,) = yield from ledger.run([(point, task, bound - total)])
        total += result.cost
        if result.capped or total > bound:
            return math.inf
    return total
