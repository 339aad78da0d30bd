"""The solvers, instances and cutoff of the TSP scenario, and its runs on one instance."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.scenarios.race import race
from l2o_envs.scenarios.tsp.targets import best_known
from l2o_envs.solvers.anytime import AnytimeSolver
from l2o_envs.solvers.tsp.eax import EdgeAssembly, RestartingEdgeAssembly
from l2o_envs.solvers.tsp.lk import CrossoverLinKernighan, LinKernighan, RestartingLinKernighan

SOLVERS: dict[str, AnytimeSolver[TSPInstance]] = {
    "lk": LinKernighan(),
    "lk-restart": RestartingLinKernighan(),
    "lk-crossover": CrossoverLinKernighan(),
    "eax": EdgeAssembly(),
    "eax-restart": RestartingEdgeAssembly(),
}
FAMILIES = ("uniform", "explosion", "implosion", "expansion", "cluster", "grid")
SIZES = (100, 200, 300, 400, 500)
COUNT, SEEDS = 1200, 5
CUTOFF = 5e8
_FIRST_SEED = 7_000_000


def recorded_name(index: int) -> str:
    """An instance's family, size and number. Any 30 in a row have each family in each size."""
    return f"{FAMILIES[index % len(FAMILIES)]}-{SIZES[index // len(FAMILIES) % len(SIZES)]}-{index}"


def recorded_instance(index: int) -> TSPInstance:
    """One of the recorded instances."""
    family, n, _ = (name := recorded_name(index)).split("-")
    (instance,) = TSP.generate(int(n), 1, family, _FIRST_SEED + index)
    return TSPInstance(instance.coordinates, name=name)


def solver_seed(instance: TSPInstance, repetition: int) -> int:
    """No two instances share seeds, so a selector is never judged on a seed of its labels."""
    return int(instance.digest[:9], 16) + repetition


def record_runs(instance: TSPInstance) -> dict[str, ArrayLike]:
    """The best known length, and each solver's ticks to reach it with each seed.

    A run that finds a shorter tour sets a new target, and all that finished are made again.
    """
    target, runtimes = best_known(instance), np.zeros((len(SOLVERS), SEEDS))
    while not runtimes.all():
        for (row, solver), seed in product(enumerate(SOLVERS.values()), range(SEEDS)):
            if runtimes[row, seed] == 0:
                outcome, found = race(solver, instance, target, solver_seed(instance, seed), CUTOFF)
                if found < target:
                    target, runtimes[np.isfinite(runtimes)] = found, 0
                    break
                runtimes[row, seed] = outcome.value
    return {"best_known": target, "ticks": runtimes}
