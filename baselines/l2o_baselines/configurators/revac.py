"""REVAC: relevance estimation and value calibration (Nannen and Eiben, 2007).

Each new configuration is drawn from the smoothed values of the population's better part, and
replaces the oldest. The narrower a parameter's distribution becomes, the more it matters.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from pydantic import PrivateAttr

from l2o_baselines.configurators.configurator import Configurator
from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.configurators.offspring import viable
from l2o_baselines.configurators.random_search import total_cost
from l2o_baselines.configurators.revac_density import Density
from l2o_baselines.configurators.sizing import pilot
from l2o_baselines.search import Search, together
from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError
from l2o_envs.solvers.parameters import numeric


class _Member(NamedTuple):
    """A genome has values for inactive parameters too. A capped member's total is infinite."""

    genome: Floats
    total: float


class Revac(Configurator):
    """REVAC, with a population and a number of tasks that suit the budget.

    The paper knows numbers only; ``Density`` says how choices are drawn. Other departures: each
    member runs the same few tasks, and not one. Runtimes are capped, and a capped member is no
    parent. ``width`` children are drawn at once. One that beats the incumbent must do so again on
    more tasks to replace it, and the incumbent, at first the default, is always a parent.
    """

    population: float = numeric(1.0, 0.2, 8.0, "Members, per root of the budget's runs.", log=True)
    tasks: float = numeric(0.1, 0.01, 2.0, "Each member's runs, in that unit.", log=True)
    parents: float = numeric(0.5, 0.05, 1.0, "The share of members that are parents.", log=True)
    smoothing: float = numeric(0.1, 0.01, 0.5, "A mutation's reach, among parents.", log=True)
    sharpening: int = numeric(4, 1, 20, "How many times more tasks an incumbent runs.", log=True)
    slack: float = numeric(2.0, 1.0, 100.0, "The cap, in costs of the incumbent.", log=True)
    width: int = numeric(4, 1, 256, "Children that run side by side.", log=True)

    _density: Density | None = PrivateAttr(None)

    def relevance(self) -> dict[str, float]:
        """How much each parameter has mattered in the latest episode, in shares that sum to 1."""
        density: Density | None = getattr(self, "_density", None)
        if density is None:
            raise InputError("the configurator has no population yet; play an episode first")
        return density.relevance()

    def search(self, ledger: Ledger) -> Search[None]:
        self._density = None
        space, unit = ledger.space, math.sqrt((yield from pilot(ledger)))
        size = math.ceil(min(self.population * unit, 200))
        tasks = range(ledger.available(math.ceil(self.tasks * unit)))
        best = _Member(
            space.default, (yield from total_cost(ledger, space.default, tasks, math.inf))
        )
        population: deque[_Member] = deque(maxlen=size)
        while True:
            self._density = self._estimate(ledger, best, population, size)
            # Until the population is full, nothing is drawn, and its members are uniform.
            drawn = self._density.draw(ledger.rng, 4 * self.width * (len(population) == size))
            genomes, points = viable(ledger, drawn, self.width)
            bound = self.slack * best.total if ledger.brief.cutoff else math.inf
            totals = yield from together(total_cost(ledger, x, tasks, bound) for x in points)
            children = list(map(_Member, genomes, totals, strict=True))
            population += children
            child = min(children, key=lambda member: member.total)
            if child.total < best.total and (yield from self._confirm(ledger, child, tasks)):
                best = child

    def _estimate(
        self, ledger: Ledger, best: _Member, population: deque[_Member], size: int
    ) -> Density:
        finished = (m for m in population if m.total < math.inf and m is not best)
        ranked = [best, *sorted(finished, key=lambda member: member.total)]
        parents = np.array([m.genome for m in ranked[: math.ceil(self.parents * size)]])
        return Density(ledger.space, parents, math.ceil(self.smoothing * len(parents)))

    def _confirm(self, ledger: Ledger, child: _Member, tasks: range) -> Search[bool]:
        """Promote a child if it beats the incumbent on more tasks."""
        tasks = range(ledger.available(self.sharpening * len(tasks)))
        target = yield from total_cost(ledger, ledger.incumbent, tasks, math.inf)
        point, bound = ledger.space.snap(child.genome), target if ledger.brief.cutoff else math.inf
        if (yield from total_cost(ledger, point, tasks, bound)) >= target:
            return False
        yield from ledger.promote(point)
        return True
