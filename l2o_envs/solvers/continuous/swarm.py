"""Particle swarm optimisation (Kennedy and Eberhart, 1995) with an inertia weight.

A particle's position is its trial. One that hits a wall stays there, and stops along that axis.
"""

import math
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.jit import allocating_kernel, kernel
from l2o_envs.core.random import Stream, uniform
from l2o_envs.solvers.continuous.functions import BOUND, Landscape
from l2o_envs.solvers.continuous.population import Population, best_member, select


class Flight(NamedTuple):
    """The share of its velocity that a particle keeps, and the pulls of its own and others' best.

    A particle hears of those whose numbers differ from its own by one of the ``offsets``, round
    the swarm. With no offsets it hears of all.
    """

    inertia: float
    cognitive: float
    social: float
    offsets: Ints


def offsets(topology: str, size: int) -> Ints:
    """Those of a ``ring``, of von Neumann's ``grid`` on a torus, or none for ``global``."""
    row = math.isqrt(size)
    return np.array({"global": [], "ring": [-1, 1], "grid": [-1, 1, -row, row]}[topology], np.int64)


@allocating_kernel
def swarm(
    population: Population, landscape: Landscape, flight: Flight, evaluations: int, rng: Stream
) -> None:
    """Start at rest from a population's first trials, and fly until the evaluations are spent."""
    velocities = np.zeros(population.points.shape)
    while evaluations:
        evaluations = select(population, landscape, evaluations)
        _fly(population, flight, velocities, rng)


@kernel
def _fly(population: Population, flight: Flight, velocities: Floats, rng: Stream) -> None:
    """Move every particle once."""
    points, best = population.points, best_member(population)
    for particle in range(len(points)):
        position = population.trials[particle]
        guide = _guide(population.values, flight.offsets, particle) if len(flight.offsets) else best
        for axis, here in enumerate(position):
            velocity = (
                flight.inertia * velocities[particle, axis]
                + flight.cognitive * uniform(rng) * (points[particle, axis] - here)
                + flight.social * uniform(rng) * (points[guide, axis] - here)
            )
            inside = abs(here + velocity) <= BOUND
            position[axis] = here + velocity if inside else math.copysign(BOUND, velocity)
            velocities[particle, axis] = velocity if inside else 0.0


@kernel
def _guide(values: Floats, offsets: Ints, particle: int) -> int:
    guide = particle
    for offset in offsets:
        neighbor = (particle + offset) % len(values)
        if values[neighbor] < values[guide]:
            guide = neighbor
    return guide
