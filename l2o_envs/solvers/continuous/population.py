"""What differential evolution and particle swarms share: points that are kept until beaten."""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.jit import kernel
from l2o_envs.core.random import Stream, uniform
from l2o_envs.solvers.continuous.functions import BOUND, Landscape, evaluate


class Population(NamedTuple):
    """For each member its best point so far, the value there, and the point that it tries next."""

    points: Floats
    values: Floats
    trials: Floats
    scratch: Floats


def empty_population(size: int, n: int) -> Population:
    """Members that have tried nothing yet."""
    return Population(np.zeros((size, n)), np.full(size, np.inf), np.zeros((size, n)), np.zeros(n))


@kernel
def scatter(population: Population, rng: Stream) -> None:
    """Draw all trials uniformly."""
    for member, axis in np.ndindex(population.trials.shape):
        population.trials[member, axis] = BOUND * (2 * uniform(rng) - 1)


@kernel
def select(population: Population, landscape: Landscape, evaluations: int) -> int:
    """Evaluate trials, keep those that are no worse, and return the evaluations that are left."""
    points, values, trials, scratch = population
    count = min(len(values), evaluations)
    for member in range(count):
        value = evaluate(landscape, trials[member], scratch)
        if value <= values[member]:
            values[member] = value
            for axis in range(len(scratch)):
                points[member, axis] = trials[member, axis]
    return evaluations - count


@kernel
def best_member(population: Population) -> int:
    """The first of those with the least value."""
    best = 0
    for member in range(len(population.values)):
        if population.values[member] < population.values[best]:
            best = member
    return best
