"""The genetic algorithm with edge assembly crossover (Nagata and Kobayashi, 2013).

A population of locally optimal tours breeds in two stages. In the local one a child takes one
AB-cycle from its second parent, which is cheap and keeps the population diverse. When that
stops paying, the global one takes whole blocks of cycles.

Unlike in the paper, a child is dropped as soon as it is unlikely to beat its parent, a stage
ends when few members improve, and ties may be accepted where they add entropy.
"""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np

from l2o_envs.core.arrays import Ints
from l2o_envs.core.clock import Clock, charge
from l2o_envs.core.random import Stream, below, uniform
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.solvers.anytime import AnytimeSolver, Progress
from l2o_envs.solvers.parameters import categorical, numeric, preset
from l2o_envs.solvers.tsp.construction import follow_curve, visit_nearest
from l2o_envs.solvers.tsp.eax.breeding import Nursery, Stage, breed
from l2o_envs.solvers.tsp.eax.cycles import new_cycles
from l2o_envs.solvers.tsp.eax.e_sets import STRATEGIES, Tabu, new_e_sets
from l2o_envs.solvers.tsp.eax.member import new_patch
from l2o_envs.solvers.tsp.eax.population import Population, enrol, new_population
from l2o_envs.solvers.tsp.eax.selection import new_selection
from l2o_envs.solvers.tsp.eax.subtours import new_subtours
from l2o_envs.solvers.tsp.local_search import (
    LIN_KERNIGHAN,
    OR_OPT,
    TWO_OPT,
    begin,
    descend,
    new_local_search,
)
from l2o_envs.solvers.tsp.preparation import CandidateSettings, Preparation
from l2o_envs.solvers.tsp.tour import store
from l2o_envs.solvers.work import CALL_TICKS, Work, sliced, spend

#: Below this many cities, the population shrinks with the root of their number.
_FULL_SIZE_CITIES = 1000
#: Members times cities, at 32 bytes each: no population grows past this.
_ROOM = 12_000_000
_MIN_MEMBERS = 4
_SHAPES = {"2-opt": TWO_OPT, "or-opt": OR_OPT, "lin-kernighan": LIN_KERNIGHAN}
_BLOCK2, _RESTARTING = {"global_stage": ["block2"]}, {"restart": [True]}


@preset(candidates="quadrant", candidate_count=8)
class EdgeAssembly(CandidateSettings, AnytimeSolver[TSPInstance]):
    """One population, bred until it stops improving. The search ends there, budget or not."""

    population: int = numeric(
        100, _MIN_MEMBERS, 2000, "Members, from 1,000 cities up; fewer below.", log=True
    )
    start: Literal["curve", "nearest-neighbor", "random"] = categorical(
        "curve", "How the first members are built."
    )
    local_search: Literal["2-opt", "or-opt", "lin-kernighan"] = categorical(
        "2-opt", "How the first members are improved."
    )
    children: int = numeric(30, 1, 100, "Children of a pair in the local stage.", log=True)
    selection: Literal["entropy", "distance", "greedy"] = categorical(
        "entropy", "What a child's gain is set against: lost entropy, lost distance, or nothing."
    )
    accept_ties: bool = categorical(
        True, "Whether a child as long as its parent may replace it, if that adds entropy."
    )
    optimism: float = numeric(
        0.0, 0.0, 2.0, "What merging subtours is hoped to gain, in longest new edges."
    )
    merge_reach: int = numeric(
        1000, 1, 1000, "Cities on each side of a cut at which subtours may merge.", log=True
    )
    switch_rate: float = numeric(
        0.1, 0.01, 0.9, "A local generation fails if no greater share improves.", log=True
    )
    patience: int = numeric(5, 1, 50, "Failed generations in a row that end a stage.", log=True)
    global_stage: Literal["block2", "multiple", "random", "single"] = categorical(
        "block2", "Its E-sets: a block, a few random cycles, half of them, or still one."
    )
    global_children: int = numeric(30, 1, 100, "Children of a pair in that stage.", log=True)
    cycles: int = numeric(
        5, 2, 20, "AB-cycles in an E-set.", log=True, when={"global_stage": ["multiple"]}
    )
    tabu_tenure: int = numeric(
        10, 1, 30, "Moves for which a cycle stays tabu, at most.", log=True, when=_BLOCK2
    )
    tabu_patience: int = numeric(
        20, 1, 50, "Moves in vain that end the search for a block.", log=True, when=_BLOCK2
    )
    restart: bool = categorical(False, "Whether a new population follows each that has ended.")
    growth: float = numeric(
        1.5, 1.0, 3.0, "By what factor each population is larger than the last.", when=_RESTARTING
    )
    elitism: bool = categorical(
        True, "Whether the best tour so far joins a later global stage.", when=_RESTARTING
    )

    def default_ticks(self, instance: TSPInstance) -> int:
        return 10**11

    def search(self, instance: TSPInstance, rng: Stream, clock: Clock) -> Iterator[Progress]:
        evolution = _Evolution(self, (yield from self.prepare(instance, clock)), rng, clock)
        size = self.population * math.sqrt(min(instance.n / _FULL_SIZE_CITIES, 1))
        yield from evolution.run(size := _bounded(size, instance.n), with_best=False)
        while self.restart:
            size = _bounded(size * self.growth, instance.n)
            yield from evolution.run(size, with_best=self.elitism)

    def _log(self, clock, g): pass


@preset(restart=True)
class RestartingEdgeAssembly(EdgeAssembly):
    """Ever larger populations, one after the other, for as long as the budget lasts."""


def _bounded(size: float, n: int) -> float:
    return max(min(size, _ROOM / n), _MIN_MEMBERS)


class _Evolution:
    """The room that all populations of a search share, and the life of each."""

    def __init__(self, solver: EdgeAssembly, prepared: Preparation, rng: Stream, clock: Clock):
        self.solver, self.prepared, self.rng, self.clock = solver, prepared, rng, clock
        n, geometry, candidates = len(prepared.greedy), prepared.geometry, prepared.candidates
        self.search = new_local_search(geometry, candidates, _SHAPES[solver.local_search])
        subtours = new_subtours(geometry, candidates, solver.merge_reach)
        patches, tour = (new_patch(n), new_patch(n)), np.empty(n, np.int32)
        self.nursery = Nursery(rng, new_cycles(n), new_e_sets(n), subtours, patches, tour)
        charge(clock, 5 * CALL_TICKS + 10 * n)

    def run(self, size: float, with_best: bool) -> Work[None]:
        """Found a population and take it through both stages."""
        solver, best, count = self.solver, self.prepared.best, round(size)
        population = new_population(count + with_best, len(best.cities))
        earlier = best.cities.copy()
        for index in range(count):
            yield from self._found(population, index)
        solver._log(self.clock, 0)
        yield from self._breed(population, count, "single", solver.children, solver.switch_rate)
        if with_best:  # any sooner, it would take the population over
            enrol(population, count, self.prepared.geometry, earlier, self.clock)
        yield from self._breed(
            population, count + with_best, solver.global_stage, solver.global_children, 0.0
        )

    def _found(self, population: Population, index: int) -> Work[None]:
        cities = yield from self._construct()
        begin(self.search, cities, self.clock)
        while not descend(self.search, self.clock):
            yield
        store(self.search.tour, cities, self.clock)
        enrol(population, index, self.prepared.geometry, cities, self.clock)
        self._offer(population, index)
        yield from spend(self.clock, 3 * CALL_TICKS)

    def _construct(self) -> Work[Ints]:
        rng, n = self.rng, len(self.prepared.greedy)
        if self.solver.start == "nearest-neighbor":
            return (yield from visit_nearest(self.prepared.tree, below(rng, n), self.clock))
        if self.solver.start == "random":
            charge(self.clock, 2 * CALL_TICKS + 5 * n)
            return np.random.RandomState(below(rng, 2**32)).permutation(n)
        # Turned by a random angle, the cities meet the curve differently each time.
        x, y = self.prepared.geometry.coordinates.T[:2]
        cosine, sine = uniform(rng) - 0.5, uniform(rng) - 0.5
        points = np.column_stack([cosine * x - sine * y, sine * x + cosine * y])
        points.flags.writeable = False  # like an instance's, so that no kernel compiles twice
        return follow_curve(points, self.clock)

    def _breed(
        self, population: Population, count: int, strategy: str, children: int, rate: float
    ) -> Work[None]:
        """Breed the first members while more than a share ``rate`` of them improves."""
        solver, totals, turns = self.solver, population.totals[:count], np.arange(count)
        tabu = Tabu(solver.tabu_tenure, solver.tabu_patience)
        selection = new_selection(solver.selection, solver.accept_ties, count)
        stage = Stage(
            STRATEGIES.index(strategy), children, solver.cycles, solver.optimism, tabu, selection
        )
        failures = 0
        g = 0
        while failures < solver.patience:
            g += 1
            before = totals.copy()
            yield from sliced(breed, count, self.clock, population, turns, stage, self.nursery)
            self._offer(population, int(totals.argmin()))
            failures = 0 if np.count_nonzero(totals < before) > rate * count else failures + 1
            yield from spend(self.clock, CALL_TICKS)
        solver._log(self.clock, g)

    def _offer(self, population: Population, index: int) -> None:
        if population.totals[index] < self.prepared.best.length:
            self.prepared.best.offer(population.orders[index].astype(np.int64))
