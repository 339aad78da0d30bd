"""The genetic algorithm with edge assembly crossover (Nagata and Kobayashi, 2013).

A population of locally optimal tours breeds in two stages. In the local one a child takes one
AB-cycle from its second parent, which is cheap and keeps the population diverse. When that
stops paying, the global one takes whole blocks of cycles.

Unlike in the paper, the first members come from shallow Lin-Kernighan descents, a child is
dropped as soon as it is unlikely to beat its parent, the children that cost most entropy for
their gain are refused, ties may be accepted, and a stage ends when few members improve.
"""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np

from l2o_envs.core.arrays import Ints
from l2o_envs.core.clock import Clock, charge
from l2o_envs.core.random import Stream, below, shuffle, uniform
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.solvers.anytime import Progress
from l2o_envs.solvers.parameters import categorical, numeric, preset
from l2o_envs.solvers.tsp.construction import follow_curve, visit_nearest
from l2o_envs.solvers.tsp.eax.breeding import Nursery, Stage, breed
from l2o_envs.solvers.tsp.eax.cycles import new_cycles
from l2o_envs.solvers.tsp.eax.e_sets import STRATEGIES, Tabu, new_e_sets
from l2o_envs.solvers.tsp.eax.member import new_patch
from l2o_envs.solvers.tsp.eax.population import Population, enrol, new_population
from l2o_envs.solvers.tsp.eax.selection import new_selection
from l2o_envs.solvers.tsp.eax.subtours import new_subtours
from l2o_envs.solvers.tsp.local_search import ChainShape, begin, descend, new_local_search
from l2o_envs.solvers.tsp.preparation import CandidateSolver, Preparation
from l2o_envs.solvers.tsp.tour import store
from l2o_envs.solvers.work import CALL_TICKS, Work, sliced, spend

#: Below this many cities, the population shrinks with the root of their number.
_FULL_SIZE_CITIES = 1000
#: Members times cities, at 32 bytes each: no population grows past this.
_ROOM = 12_000_000
_MIN_MEMBERS, _MAX_MEMBERS = 4, 2000
_BLOCK2, _RESTARTING = {"global_stage": ["block2"]}, {"restart": [True]}


class EdgeAssembly(CandidateSolver):
    """One population, bred until it stops improving. The search ends there, budget or not."""

    population: int = numeric(
        170, _MIN_MEMBERS, _MAX_MEMBERS, "Members, from 1,000 cities up; fewer below.", log=True
    )
    start: Literal["curve", "nearest-neighbor", "random"] = categorical(
        "curve", "How the first members are built."
    )
    move_size: int = numeric(3, 2, 3, "Edges that a move of their local search may exchange.")
    depth: int = numeric(
        6, 1, 30, "Moves in its chains: 1 is 2-opt or Or-opt, more is Lin-Kernighan.", log=True
    )
    breadth: int = numeric(2, 1, 8, "Candidates tried at each city of a move but the first.")
    children: int = numeric(30, 1, 100, "Children of a pair in the local stage.", log=True)
    selection: Literal["entropy", "distance", "greedy"] = categorical(
        "entropy", "What a child's gain is set against: lost entropy, lost distance, or nothing."
    )
    strictness: float = numeric(
        0.3, 0.0, 0.9, "The share of improving children, those of least merit, that is refused."
    )
    accept_ties: bool = categorical(
        True, "Whether a child as long as its parent may replace it, if that adds entropy."
    )
    optimism: float = numeric(
        0.6, 0.0, 2.0, "What merging subtours is hoped to gain, in longest new edges."
    )
    merge_reach: int = numeric(
        30, 1, 1000, "Cities on each side of a cut at which subtours may merge.", log=True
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
        """A few times what a population needs. Without restarts, the search ends sooner."""
        return round(self._first_size(instance.n)) * instance.n * (20_000 + instance.n) + 10**6

    def improve(self, prepared: Preparation, rng: Stream, clock: Clock) -> Iterator[Progress]:
        n = len(prepared.greedy)
        evolution, size = _Evolution(self, prepared, rng, clock), self._first_size(n)
        yield from evolution.run(size, with_best=False)
        while self.restart:
            size = _bounded(size * self.growth, n)
            yield from evolution.run(size, with_best=self.elitism)

    def _first_size(self, n: int) -> float:
        return _bounded(self.population * math.sqrt(min(n / _FULL_SIZE_CITIES, 1)), n)


@preset(restart=True, population=60, candidates="quadrant", candidate_count=10)
class RestartingEdgeAssembly(EdgeAssembly):
    """Ever larger populations, one after the other, for as long as the budget lasts.

    Its wider candidate lists are slower on uniform cities, and safer on rows and lattices.
    """


def _bounded(size: float, n: int) -> float:
    return max(min(size, _MAX_MEMBERS, _ROOM / n), _MIN_MEMBERS)


class _Evolution:
    """The room that all populations of a search share, and the life of each."""

    def __init__(self, solver: EdgeAssembly, prepared: Preparation, rng: Stream, clock: Clock):
        self.solver, self.prepared, self.rng, self.clock = solver, prepared, rng, clock
        n, geometry, candidates = len(prepared.greedy), prepared.geometry, prepared.candidates
        shape = ChainShape(solver.move_size, solver.move_size, solver.depth, solver.breadth)
        self.search = new_local_search(geometry, candidates, shape)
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
        yield from spend(self.clock, CALL_TICKS)

    def _construct(self) -> Work[Ints]:
        rng, n = self.rng, len(self.prepared.greedy)
        if self.solver.start == "nearest-neighbor":
            return (yield from visit_nearest(self.prepared.tree, below(rng, n), self.clock))
        if self.solver.start == "random":
            cities = np.arange(n)
            shuffle(rng, cities)
            charge(self.clock, 2 * n)
            return cities
        # Turned by a random angle, the cities meet the curve differently each time.
        x, y = self.prepared.geometry.coordinates.T[:2]
        cosine, sine = uniform(rng) - 0.5, uniform(rng) - 0.5
        points = np.column_stack([cosine * x - sine * y, sine * x + cosine * y])
        points.flags.writeable = False  # like an instance's, so that no kernel compiles twice
        return follow_curve(points, self.clock)

    def _breed(
        self, population: Population, count: int, strategy: str, children: int, rate: float
    ) -> Work[None]:
        """Breed the first members while more than a share ``rate`` has a shorter child."""
        solver, merits, turns = self.solver, population.merits[:count], np.arange(count)
        stage = Stage(
            STRATEGIES.index(strategy),
            children,
            solver.cycles,
            solver.optimism,
            Tabu(solver.tabu_tenure, solver.tabu_patience),
            new_selection(solver.selection, solver.accept_ties, count),
            threshold=0.0,
        )
        failures = 0
        while failures < solver.patience:
            yield from sliced(breed, count, self.clock, population, turns, stage, self.nursery)
            self._offer(population, int(population.totals[:count].argmin()))
            found = np.sort(merits[merits > 0])
            failures = 0 if len(found) > rate * count else failures + 1
            refused = int(solver.strictness * len(found))
            stage = stage._replace(threshold=found[refused] if refused else 0.0)
            charge(self.clock, CALL_TICKS // 3)

    def _offer(self, population: Population, index: int) -> None:
        if population.totals[index] < self.prepared.best.length:
            self.prepared.best.offer(population.orders[index].astype(np.int64))
