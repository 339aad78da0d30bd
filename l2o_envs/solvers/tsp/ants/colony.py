"""The colony's loop: ants walk, local search improves their tours, and the trails learn."""

import math
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Ints, Records
from l2o_envs.core.clock import Clock, charge, must_pause, report
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.random import uniform
from l2o_envs.solvers.tsp.ants.trails import FAINTEST, Trails, blend, deposit, level, update
from l2o_envs.solvers.tsp.ants.walk import Ant, walk
from l2o_envs.solvers.tsp.local_search import LocalSearch, descend, enqueue
from l2o_envs.solvers.tsp.tour import length, linked, load, store

VARIANTS = ("ant-system", "max-min", "colony-system")
_ANT_SYSTEM, _MAX_MIN, _COLONY_SYSTEM = range(3)
#: A tour earns the first tour's length over its own, but no more than this.
_RICHEST = 1e6
STATE = np.dtype(
    [(name, "i8") for name in ("visited", "ants", "age", "failures")]
    + [("leader", "f8"), ("elite", "f8")]
)


class Rules(NamedTuple):
    """The parameters of ``AntColony`` that the loop reads."""

    variant: int
    ants: int
    evaporation: float
    elitism: float
    floor: float
    ramp: int
    local_evaporation: float
    patience: int
    improving: bool
    focused: bool
    first_length: float


class Colony(NamedTuple):
    """All that a run changes. ``state`` has the lengths of the leader and of the elite."""

    rules: Rules
    trails: Trails
    ant: Ant
    search: LocalSearch
    leader: Ints  #: the best tour of this iteration
    elite: Ints  #: the best since the trails were last levelled
    best: Ints  #: the best of all
    state: Records


@kernel
def restart(colony: Colony, clock: Clock) -> None:
    """Forget all but the best tour."""
    rules, state = colony.rules, colony.state[0]
    state.age, state.failures, state.leader, state.elite = 0, 0, math.inf, math.inf
    for city in range(len(colony.best)):
        colony.search.settled[city, 0] = colony.search.settled[city, 1] = -1
    if rules.variant == _COLONY_SYSTEM:
        level(colony.trails, 1 / len(colony.best), clock)
    elif rules.variant == _MAX_MIN:  # the first update cuts this down to the upper limit
        level(colony.trails, _RICHEST / rules.evaporation, clock)
    else:
        level(colony.trails, float(rules.ants), clock)


@kernel
def forage(colony: Colony, clock: Clock) -> bool:
    """Run iterations until ``patience`` in a row have found no new elite. False means a pause."""
    state, n = colony.state[0], len(colony.best)
    while state.failures < colony.rules.patience:
        if must_pause(clock):
            return False
        if state.visited < n:
            state.visited = walk(colony.ant, colony.trails, clock, state.visited)
            if state.visited == n:
                _hand_over(colony, clock)
        elif colony.search.state[0].waiting:
            descend(colony.search, clock)
        else:
            _judge(colony, clock)
            state.visited, state.ants = 0, state.ants + 1
            if state.ants == colony.rules.ants:
                _learn(colony, clock)
                state.ants, state.leader = 0, math.inf
                state.age, state.failures = state.age + 1, state.failures + 1
    return True


@inline
def _hand_over(colony: Colony, clock: Clock) -> None:
    """Give the ant's tour to the local search."""
    rules, search, tour = colony.rules, colony.search, colony.ant.tour
    if rules.variant == _COLONY_SYSTEM:
        # An ant never weighs an edge that it has used, so the local update can wait until now.
        blend(colony.trails, tour, rules.local_evaporation, 1 / len(tour), clock)
    load(search.tour, tour, clock)
    if rules.improving:
        links = search.tour.links
        for city in tour:
            known = linked(search.settled, city, links[city, 0])
            if not (known & linked(search.settled, city, links[city, 1])):
                enqueue(search, city)
        charge(clock, 2 * len(tour))


@inline
def _judge(colony: Colony, clock: Clock) -> None:
    """Keep the finished tour wherever it is the best."""
    rules, state, tour = colony.rules, colony.state[0], colony.search.tour
    reached = length(tour.state)
    charge(clock, 30)
    if rules.variant == _ANT_SYSTEM:
        store(tour, colony.ant.tour, clock)
        deposit(colony.trails, colony.ant.tour, _reward(rules, reached), clock)
    if reached < state.leader:
        state.leader = reached
        store(tour, colony.leader, clock)
    if reached < state.elite:
        state.elite, state.failures = reached, -1
        store(tour, colony.elite, clock)
        for city in range(len(tour.links) if rules.focused else 0):
            for side in range(2):
                colony.search.settled[city, side] = tour.links[city, side]
    if report(clock, reached):
        store(tour, colony.best, clock)


@inline
def _learn(colony: Colony, clock: Clock) -> None:
    """Update the pheromone at the end of an iteration."""
    rules, trails, state = colony.rules, colony.trails, colony.state[0]
    reward = _reward(rules, state.elite)
    if rules.variant == _COLONY_SYSTEM:
        blend(trails, colony.elite, rules.evaporation, reward, clock)
    elif rules.variant == _MAX_MIN:
        if uniform(colony.ant.rng) * rules.ramp < state.age:
            deposit(trails, colony.elite, reward, clock)
        else:
            deposit(trails, colony.leader, _reward(rules, state.leader), clock)
        high = reward / rules.evaporation
        update(trails, rules.evaporation, high * rules.floor / len(colony.best), high, clock)
    else:
        deposit(trails, colony.elite, rules.elitism * rules.ants * reward, clock)
        update(trails, rules.evaporation, FAINTEST, math.inf, clock)


@inline
def _reward(rules: Rules, tour_length: float) -> float:
    """The papers' 1 / length, in a unit that makes it about 1 on any instance."""
    return max(min(rules.first_length / tour_length, _RICHEST), 1 / _RICHEST)
