"""GGA: a genetic algorithm in which only one gender is ever run (Ansótegui et al., 2009).

The competitive gender races for the right to mate. The other costs nothing and keeps variety.
"""

import math
from typing import NamedTuple

import numpy as np

from l2o_baselines.configurators.configurator import Configurator
from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.configurators.offspring import viable
from l2o_baselines.configurators.random_search import total_cost
from l2o_baselines.configurators.sizing import pilot
from l2o_baselines.search import Search, together
from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.solvers.parameters import numeric


class Gender(NamedTuple):
    """The members' genomes, which have values for inactive parameters too, and their ages."""

    genomes: Floats
    ages: Ints

    def next_generation(self, children: Floats, lifespan: int) -> Gender:
        """All grow older, the oldest die, and children join."""
        living = self.ages + 1 < lifespan
        ages = np.append(self.ages[living] + 1, np.zeros(len(children), int))
        return Gender(np.vstack([self.genomes[living], children]), ages)


class GenderedGenetic(Configurator):
    """GGA, with a population and a set of tasks that suit the budget.

    Departures from the paper: runs cannot be stopped when the winners finish, so caps find the same
    winners (see ``tournament``). The tasks are the first of one sequence and not a new subset in
    each generation, so results are used again. The incumbent, at first the default, competes for as
    long as it wins. Half the children have each gender. There is no tree of parameters: crossover
    is uniform, but what is active in one parent alone comes from that one.
    """

    population: float = numeric(2.0, 0.2, 8.0, "Members, per root of the budget's runs.", log=True)
    tasks: float = numeric(1.2, 0.05, 4.0, "The last tournament's tasks, in that unit.", log=True)
    winners: float = numeric(0.1, 0.02, 0.5, "The share of competitors that mate.", log=True)
    lifespan: int = numeric(3, 1, 10, "Generations that a member lives.")
    mutation: float = numeric(0.1, 0.01, 0.5, "The chance that a gene mutates.", log=True)
    deviation: float = numeric(0.1, 0.01, 0.5, "Of a number's mutation, in ranges.", log=True)
    width: int = numeric(4, 1, 256, "Competitors side by side; the fewest born.", log=True)

    def search(self, ledger: Ledger) -> Search[None]:
        space, rng, unit = ledger.space, ledger.rng, math.sqrt((yield from pilot(ledger)))
        births = max(math.ceil(min(self.population * unit, 500) / 2 / self.lifespan), self.width)
        ages = np.arange(births * self.lifespan) % self.lifespan
        competitive, others = (Gender(space.sample(rng, len(ages)), ages) for _ in range(2))
        champion, mating, extra = ledger.incumbent, math.ceil(self.winners * len(ages)), 0
        while True:
            runs, share = ledger.runs, ledger.spent / ledger.brief.budget
            tasks = range(ledger.available(1 + share * self.tasks * unit + extra))
            genomes = np.vstack([champion, competitive.genomes])
            points = space.snap(genomes)
            best = yield from tournament(ledger, points, tasks, mating, self.width)
            yield from ledger.promote(points[best[0]])
            champion = genomes[best[0]]
            children = self._children(ledger, genomes[best], others.genomes, 2 * births)
            competitive = competitive.next_generation(children[1::2], self.lifespan)
            others = others.next_generation(children[::2], self.lifespan)
            if ledger.runs == runs:  # the space is small, and only more tasks tell more
                extra += len(tasks)

    def _children(self, ledger: Ledger, winners: Floats, mates: Floats, count: int) -> Floats:
        """Mutated crosses of random winners and mates."""
        space, rng = ledger.space, ledger.rng
        fathers, mothers = rng.choice(winners, 4 * count), rng.choice(mates, 4 * count)
        his, hers = np.split(space.active(np.vstack([fathers, mothers])), 2)
        paternal = np.where(his == hers, rng.random(his.shape) < 0.5, his)
        genomes = np.where(paternal, fathers, mothers)
        moved = np.clip(rng.normal(genomes, self.deviation), 0, 1)
        mutated = np.where(space.ordered, moved, rng.random(genomes.shape))
        genomes = np.where(rng.random(genomes.shape) < self.mutation, mutated, genomes)
        return viable(ledger, genomes, count)[0]


def tournament(
    ledger: Ledger, points: Floats, tasks: range, winners: int, width: int
) -> Search[Array]:
    """The places of the distinct points with the lowest totals, from the best down.

    The first point sets the pace. The others are stopped at its total or, once there are enough
    winners, at the last winner's. While too few finish, the pace is halved.
    """
    places = sorted({x.tobytes(): place for place, x in reversed(list(enumerate(points)))}.values())
    totals, winners = np.full(len(points), math.inf), min(winners, len(places))
    totals[0] = yield from total_cost(ledger, points[0], tasks, math.inf)
    pace = max(totals[0], math.ulp(1)) if ledger.brief.cutoff else math.inf
    while True:
        waiting = [place for place in places if totals[place] == math.inf]
        step = width if ledger.brief.cutoff else len(points)
        for group in (waiting[start : start + step] for start in range(0, len(waiting), step)):
            bound = min(pace, np.sort(totals)[winners - 1]) if ledger.brief.cutoff else math.inf
            totals[group] = yield from together(
                total_cost(ledger, points[place], tasks, bound) for place in group
            )
        if np.isfinite(totals).sum() >= winners:
            return totals.argsort(kind="stable")[:winners]
        pace *= 2
