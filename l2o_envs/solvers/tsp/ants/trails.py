"""Pheromone on candidate edges, and the weights by which ants choose among them.

An edge that is in the lists of both its cities has two entries, which always change alike.
"""

import math
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.clock import Clock, charge, must_pause
from l2o_envs.core.jit import inline, kernel
from l2o_envs.solvers.tsp.candidates import Candidates
from l2o_envs.solvers.work import Work, sliced

#: No factor of a weight falls below this: it would reach zero, by way of slow denormal numbers.
FAINTEST = 1e-30
#: An edge of length zero counts as this many times shorter than the city's next edge.
_COINCIDENT = 4.0
_POWER_TICKS = 8


class Trails(NamedTuple):
    """Arrays shaped like the candidate lists. A weight is pheromone ** alpha * visibility."""

    cities: Ints
    alpha: float
    visibility: Floats  #: (1 / length) ** beta, up to a factor for each city
    pheromone: Floats
    deposits: Floats  #: laid since the last ``update``, and unseen by ants until the next
    weights: Floats


def new_trails(candidates: Candidates, alpha: float, beta: float, clock: Clock) -> Work[Trails]:
    """Trails to be filled by ``level``."""
    cities = candidates.cities
    trails = Trails(cities, float(alpha), *np.zeros((4, *cities.shape)))
    yield from sliced(_look, len(cities), clock, candidates.lengths, float(beta), trails.visibility)
    return trails


@kernel
def level(trails: Trails, pheromone: float, clock: Clock) -> None:
    """Put the same pheromone on every edge."""
    update(trails, 0.0, pheromone, pheromone, clock)


@kernel
def deposit(trails: Trails, tour: Ints, amount: float, clock: Clock) -> None:
    """Lay pheromone along a tour."""
    previous = tour[len(tour) - 1]
    for city in tour:
        for a, b in (previous, city), (city, previous):
            slot = _slot(trails.cities, a, b)
            if slot >= 0:
                trails.deposits[a, slot] += amount
        previous = city
    charge(clock, len(tour) * _edge_ticks(trails))


@kernel
def update(trails: Trails, evaporation: float, low: float, high: float, clock: Clock) -> None:
    """Let a share of all pheromone evaporate, add the deposits, and keep it within limits."""
    n, k = trails.cities.shape
    change_ticks = 1 if trails.alpha == 1 else 1 + _POWER_TICKS
    for city in range(n):
        for slot in range(k):
            amount = (1 - evaporation) * trails.pheromone[city, slot] + trails.deposits[city, slot]
            amount = min(max(amount, low), high)
            trails.deposits[city, slot] = 0.0
            if amount != trails.pheromone[city, slot]:  # most edges soon rest at a limit
                trails.pheromone[city, slot] = amount
                strength = amount if trails.alpha == 1 else _power(amount, trails.alpha)
                trails.weights[city, slot] = strength * trails.visibility[city, slot]
                # Charging here also keeps LLVM from vectorising, and so taking every edge's power.
                charge(clock, change_ticks)
    charge(clock, n * k)


@kernel
def blend(trails: Trails, tour: Ints, rate: float, goal: float, clock: Clock) -> None:
    """Move the pheromone along a tour a share of the way to a goal. Alpha must be 1."""
    previous = tour[len(tour) - 1]
    for city in tour:
        for a, b in (previous, city), (city, previous):
            slot = _slot(trails.cities, a, b)
            if slot >= 0:
                amount = (1 - rate) * trails.pheromone[a, slot] + rate * goal
                trails.pheromone[a, slot] = amount
                trails.weights[a, slot] = amount * trails.visibility[a, slot]
        previous = city
    charge(clock, len(tour) * _edge_ticks(trails))


@inline
def _slot(cities: Ints, a: int, b: int) -> int:
    """The first place of b in a's list, or -1. It has no branch to mispredict."""
    found = -1
    for slot in range(cities.shape[1] - 1, -1, -1):
        found = slot if cities[a, np.uint64(slot)] == b else found
    return found


@inline
def _edge_ticks(trails: Trails) -> int:
    return int(5 + trails.cities.shape[1] // 2)


@inline
def _power(base: float, exponent: float) -> float:
    """A power cut to single precision, because its last bits differ between maths libraries."""
    return np.float64(np.float32(max(base**exponent, FAINTEST)))


@kernel
def _look(lengths: Floats, beta: float, visibility: Floats, clock: Clock, done: int) -> int:
    n, k = lengths.shape
    for city in range(done, n):
        shortest = math.inf
        for edge in lengths[city]:
            shortest = min(shortest, edge) if edge > 0 else shortest
        for slot in range(k):
            edge = lengths[city, slot]
            if edge < math.inf:  # the padding of a short row stays invisible
                visibility[city, slot] = _power(shortest / edge if edge > 0 else _COINCIDENT, beta)
        charge(clock, k * (10 + _POWER_TICKS))
        if must_pause(clock):
            return city + 1
    return int(n)
