"""The tree of ``TSPConstruct``: paths from the first city, bounded by spanning trees."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from l2o_baselines.mcts import DONE, MonteCarloTreeSearch, RepeatedRollouts, SearchSpace, grow
from l2o_baselines.mcts.tree import Tree
from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.clock import Clock, charge, new_clock
from l2o_envs.core.errors import InputError
from l2o_envs.core.jit import kernel
from l2o_envs.core.random import Stream
from l2o_envs.envs.tsp_construct import State, TSPConstruct, begin, visit
from l2o_envs.problems.tsp.batch import Cities, geometry_of
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.problems.tsp.metrics import Geometry, distance
from l2o_envs.solvers.parameters import preset
from l2o_envs.solvers.tsp.best_tour import BestTour
from l2o_envs.solvers.tsp.distances import distance_ticks

#: A rollout takes time in the square of the size, and nothing interrupts the first.
MAX_CITIES = 20_000
#: With more cities left than this, spanning trees and dominance cost more than they prune.
_FEW_CITIES = 200
#: A saving below this share of the lengths compared may be rounding.
_ROUNDING = 1e-12
#: Under these it never pays to come back to a spot, so a proof holds with its cities merged.
_TRIANGULAR = ("EUCLIDEAN", "GREAT_CIRCLE", "CEIL_2D", "ATT")


class TourRules(NamedTuple):
    """The rollout goes to the nearest city. ``cities_by_step`` ends in the unvisited ones."""

    cities: Cities
    state: State
    rows: Ints
    cities_by_step: Ints
    step_of: Ints
    gaps: Floats

    def restart(self, clock: Clock) -> None:
        begin(self.cities, self.state, self.rows)
        visit(self.cities, self.state, 0, 0, False)
        for city in range(len(self.step_of)):
            self.cities_by_step[city] = self.step_of[city] = city
        charge(clock, 30 + 2 * len(self.step_of))

    def play(self, action: int, clock: Clock) -> None:
        step, later = self.state.episodes[0].steps, self.step_of[action]
        other = self.cities_by_step[later] = self.cities_by_step[step]
        self.step_of[other], self.cities_by_step[step] = later, action
        visit(self.cities, self.state, 0, action, False)
        charge(clock, 8 + distance_ticks(geometry_of(self.cities, 0)))

    def suggest(self, clock: Clock) -> int:
        episode, geometry = self.state.episodes[0], geometry_of(self.cities, 0)
        unvisited, nearest, least = self.cities_by_step[episode.steps :], DONE, math.inf
        for city in unvisited:
            gap = distance(geometry, episode.city, city)
            if gap < least:
                nearest, least = city, gap
        charge(clock, 6 + len(unvisited) * distance_ticks(geometry))
        return nearest

    def branch(self, actions: Ints, bounds: Array, clock: Clock) -> int:
        episode, geometry = self.state.episodes[0], geometry_of(self.cities, 0)
        path, unvisited = self.cities_by_step[: episode.steps], self.cities_by_step[episode.steps :]
        few, rest, count = len(unvisited) <= _FEW_CITIES, 0.0, 0
        if few:
            rest = _way_home(geometry, unvisited, actions, self.gaps)
        for city in unvisited:
            if not (few and _is_tangled(geometry, path, city)):
                actions[count] = city
                bounds[count] = episode.length + distance(geometry, episode.city, city) + rest
                count += 1
        distances = len(unvisited) * (1 + few * (len(unvisited) + 2 * len(path)))
        charge(clock, 20 + distances * distance_ticks(geometry))
        return count

    def cost(self) -> float:
        return float(self.state.episodes[0].length)


@kernel
def _way_home(geometry: Geometry, unvisited: Ints, outside: Ints, gaps: Floats) -> float:
    """A bound on any path through the cities to city 0: Prim's spanning tree, and an edge."""
    if not len(unvisited):
        return 0.0
    home = math.inf
    for index, city in enumerate(unvisited):
        outside[index], gaps[index], home = city, math.inf, min(home, distance(geometry, city, 0))
    length = home
    for last in range(len(unvisited) - 1, 0, -1):
        nearest = 0
        for index in range(last):
            gaps[index] = min(gaps[index], distance(geometry, outside[last], outside[index]))
            if gaps[index] < gaps[nearest]:
                nearest = index
        length += gaps[nearest]
        outside[nearest], outside[last - 1] = outside[last - 1], outside[nearest]
        gaps[nearest] = gaps[last - 1]
    return length


@kernel
def _is_tangled(geometry: Geometry, path: Ints, city: int) -> bool:
    """Whether a 2-opt move shortens the path once it goes on to a city."""
    end = path[len(path) - 1]
    edge = distance(geometry, end, city)
    for step in range(len(path) - 3, -1, -1):
        a, b = path[step], path[step + 1]
        old = distance(geometry, a, b) + edge
        if distance(geometry, a, end) + distance(geometry, b, city) < old - _ROUNDING * abs(old):
            return True
    return False


@kernel
def _grow(rules: TourRules, tree: Tree, rng: Stream, clock: Clock, until: int) -> bool:
    return grow(rules, tree, rng, clock, until)


def _tour(spots: Ints, labels: Ints, actions: Ints) -> Ints:
    """All cities, in the order in which the search comes to their spots."""
    steps: Ints = spots[labels[np.append(0, actions)]].argsort()
    return steps[spots].argsort(kind="stable")


class _Tours:
    def space(self, instance: TSPInstance) -> SearchSpace:
        if (n := instance.n) > MAX_CITIES:
            raise InputError(f"this agent takes at most {MAX_CITIES:,} cities, not {n:,}; use auto")
        distinct = BestTour(instance, new_clock(), merge=instance.metric in _TRIANGULAR)
        labels = np.sort(distinct.labels)
        if (n := len(labels)) < instance.n:
            instance = TSPInstance(instance.coordinates[labels], metric=instance.metric)
        dynamics, rows = TSPConstruct(1, instances=[instance]), np.zeros(1, np.int64)
        dynamics.load(rows, [instance], dynamics.streams[0])
        scratch = np.arange(n), np.arange(n), np.empty(n)
        rules = TourRules(dynamics.batch.cities, dynamics.state, rows, *scratch)
        solution = partial(_tour, distinct.numbers(), labels)
        return SearchSpace(rules, n - 1, n - 1, solution, grow=_grow)


@preset(detours=0.3, exploration=1.0, beam=3)
class Mcts(_Tours, MonteCarloTreeSearch[TSPInstance]):
    """Monte Carlo tree search. It follows no path that a 2-opt move would shorten."""


class Rollouts(_Tours, RepeatedRollouts[TSPInstance]):
    """The rollouts of ``Mcts``, without its tree."""
