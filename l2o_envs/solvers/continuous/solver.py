"""Differential evolution and particle swarms as one solver with conditional parameters."""

from typing import Literal, NamedTuple

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import whole_number
from l2o_envs.core.random import stream
from l2o_envs.core.settings import Settings
from l2o_envs.solvers.continuous.differential import BASES, Strategy, evolve
from l2o_envs.solvers.continuous.functions import Landscape
from l2o_envs.solvers.continuous.population import empty_population, scatter
from l2o_envs.solvers.continuous.swarm import Flight, offsets, swarm
from l2o_envs.solvers.parameters import categorical, numeric

_DE, _PSO = {"method": ["de"]}, {"method": ["pso"]}


class Minimum(NamedTuple):
    """The best point that was evaluated, and its value."""

    point: Floats
    value: float


class PopulationSearch(Settings):
    """By default DE/rand/1/bin. The swarm's defaults are Clerc and Kennedy's constriction."""

    method: Literal["de", "pso"] = categorical("de", "Differential evolution or particle swarm.")

    population: int = numeric(50, 6, 400, "Members.", log=True, when=_DE)
    base: Literal["rand", "best", "current-to-best"] = categorical(
        "rand", "The point that a mutant starts from.", when=_DE
    )
    differences: int = numeric(1, 1, 2, "Differences of two members added to it.", when=_DE)
    weight: float = numeric(0.5, 0.05, 1.5, "F, the factor on each difference.", when=_DE)
    crossover: Literal["binomial", "exponential"] = categorical(
        "binomial", "Whether the mutant gives scattered coordinates, or a run of them.", when=_DE
    )
    crossover_rate: float = numeric(0.9, 0.0, 1.0, "CR, the chance of each further one.", when=_DE)

    particles: int = numeric(40, 4, 400, "The size of the swarm.", log=True, when=_PSO)
    topology: Literal["global", "ring", "grid"] = categorical(
        "global", "Whether a particle hears of all others, of two or of four.", when=_PSO
    )
    inertia: float = numeric(0.7298, 0.0, 1.0, "The share of the velocity that is kept.", when=_PSO)
    cognitive: float = numeric(1.49618, 0.0, 3.0, "The pull of a particle's own best.", when=_PSO)
    social: float = numeric(1.49618, 0.0, 3.0, "The pull of its neighbours' best.", when=_PSO)

    def minimize(self, landscape: Landscape, evaluations: int, seed: int = 0) -> Minimum:
        """Search with exactly so many evaluations."""
        evaluations, rng = whole_number("evaluations", evaluations, 1, 2**62), stream(seed)
        size = self.population if self.method == "de" else self.particles
        population = empty_population(size, len(landscape.optimum))
        scatter(population, rng)
        if self.method == "de":
            base, binomial = BASES.index(self.base), self.crossover == "binomial"
            strategy = Strategy(base, self.differences, binomial, self.weight, self.crossover_rate)
            evolve(population, landscape, strategy, evaluations, rng)
        else:
            flight = Flight(self.inertia, self.cognitive, self.social, offsets(self.topology, size))
            swarm(population, landscape, flight, evaluations, rng)
        best = population.values.argmin()
        return Minimum(population.points[best], float(population.values[best]))
