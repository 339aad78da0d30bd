"""Dynamic programming over a minimal core, without and with stronger bounds."""

from operator import attrgetter

import numpy as np
from pydantic import Field

from l2o_envs.core.clock import Clock
from l2o_envs.solvers.knapsack.items import Items, dantzig_bound, packing_of
from l2o_envs.solvers.knapsack.programme import Programme, core_first, heavy_first
from l2o_envs.solvers.knapsack.solver import Incumbent, KnapsackSolver
from l2o_envs.solvers.knapsack.surrogate import surrogate
from l2o_envs.solvers.parameters import numeric
from l2o_envs.solvers.work import Work, spend


class Minknap(KnapsackSolver):
    """In the manner of Minknap (Pisinger, 1997): the core grows only while a state is left.

    When the states outgrow ``megabytes``, it answers with the best packing so far.
    """

    megabytes: float = Field(2000, gt=0)

    def improve(self, items: Items, best: Incumbent, clock: Clock) -> Work[None]:
        yield from self.run_all([Programme(items, core_first(items), strong=False)], best, clock)

    def run_all(
        self, programmes: list[Programme], best: Incumbent, clock: Clock, crowd: float = np.inf
    ) -> Work[None]:
        """Share the work equally, until the proof or until the states are more than a crowd."""
        while not best.proven and 0 < sum(each.size for each in programmes) <= crowd:
            spare = 1e6 * self.megabytes - sum(each.bytes for each in programmes)
            programme = min(programmes, key=attrgetter("ticks"))
            programme.take_turn(best, spare, clock)
            if programme.optimum is not None:
                best.bound = min(best.bound, programme.optimum)
                programmes.remove(programme)
            elif programme.starved:
                programmes.remove(max(programmes, key=attrgetter("bytes")))
            yield from spend(clock, 0)


class Combo(Minknap):
    """In the manner of Combo (Martello, Pisinger and Toth, 1999).

    To Minknap it adds the weights' common divisor, the pairing of states with items outside the
    core, and the surrogate of a bound on the number of items. Beyond the paper, a state is bounded
    by all undecided items, a flip that adds no state rules out those that it dominates, and a
    second programme, which decides the heavy items first, gets an equal share of the work. That
    one keeps far fewer states where the weights are of many magnitudes.
    """

    crowd: int = numeric(2000, 1, 10**6, "states above which more is tried", log=True)

    def improve(self, items: Items, best: Incumbent, clock: Clock) -> Work[None]:
        unit = int(np.gcd.reduce(items.weights))
        items = items._replace(capacity=items.capacity // unit * unit)
        best.bound = dantzig_bound(items)
        programmes = [Programme(items, core_first(items), strong=True)]
        yield from self.run_all(programmes, best, clock, self.crowd)
        if best.proven:
            return
        programmes.append(Programme(items, heavy_first(items), strong=True))
        if relaxed := (yield from surrogate(items, best.profit + 1, clock)):
            best.bound = min(best.bound, max(dantzig_bound(relaxed), best.profit))
            best.offer(packing_of(relaxed, np.empty(0, np.int64)))
            if relaxed.critical < len(relaxed.weights):
                programmes.append(Programme(relaxed, core_first(relaxed), strong=True))
        yield from self.run_all(programmes, best, clock)
