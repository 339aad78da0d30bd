"""Differential evolution (Storn and Price, 1997), a whole generation at a time.

A coordinate that would leave the box goes halfway from the parent to the wall, as in JADE.
"""

import math
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.jit import allocating_kernel, kernel
from l2o_envs.core.random import Stream, below, uniform
from l2o_envs.solvers.continuous.functions import BOUND, Landscape
from l2o_envs.solvers.continuous.population import Population, best_member, select

BASES = ("rand", "best", "current-to-best")
_RAND, _BEST, _CURRENT_TO_BEST = range(len(BASES))


class Strategy(NamedTuple):
    """DE/base/differences/crossover, with the base's place in ``BASES``, F and CR."""

    base: int
    differences: int
    binomial: bool
    weight: float
    crossover_rate: float


@allocating_kernel
def evolve(
    population: Population, landscape: Landscape, strategy: Strategy, evaluations: int, rng: Stream
) -> None:
    """Go on from a population's first trials until the evaluations are spent."""
    order = np.arange(len(population.values))
    while evaluations:
        evaluations = select(population, landscape, evaluations)
        _breed(population, strategy, order, rng)


@kernel
def _breed(population: Population, strategy: Strategy, order: Ints, rng: Stream) -> None:
    """Make each member's trial. ``order`` is any permutation of the members."""
    points, trials, best = population.points, population.trials, best_member(population)
    size, n = points.shape
    for member in range(size):
        _draw_others(order, member, 2 * strategy.differences + 1, rng)
        first, crossing = below(rng, n), True
        for step in range(n):
            if step and (crossing or strategy.binomial):
                crossing = uniform(rng) < strategy.crossover_rate
            axis = first + step - n * (first + step >= n)
            parent = points[member, axis]
            value = _mutant(points[:, axis], strategy, member, best, order) if crossing else parent
            inside = abs(value) <= BOUND
            trials[member, axis] = value if inside else (parent + math.copysign(BOUND, value)) / 2


@kernel
def _draw_others(order: Ints, member: int, count: int, rng: Stream) -> None:
    """Bring so many random members, other than one, to the front."""
    place = 0
    while place < count:
        other = place + below(rng, len(order) - place)
        if order[other] != member:
            order[place], order[other] = order[other], order[place]
            place += 1


@kernel
def _mutant(column: Floats, strategy: Strategy, member: int, best: int, others: Ints) -> float:
    value: float = column[others[0] if strategy.base == _RAND else best]
    if strategy.base == _CURRENT_TO_BEST:
        value = column[member] + strategy.weight * (value - column[member])
    for pair in range(strategy.differences):
        value += strategy.weight * (column[others[2 * pair + 1]] - column[others[2 * pair + 2]])
    return value
