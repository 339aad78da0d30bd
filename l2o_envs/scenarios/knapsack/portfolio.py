"""The solvers, instances and cutoff of the knapsack scenario, and its runs on one instance."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from l2o_envs.problems.knapsack.generators import CLASSES, MultiGroup, Pisinger
from l2o_envs.problems.knapsack.instance import KnapsackInstance
from l2o_envs.scenarios.race import prove
from l2o_envs.scenarios.recording import FOLDS
from l2o_envs.solvers.knapsack.combo import Combo, Minknap
from l2o_envs.solvers.knapsack.expknap import Expknap
from l2o_envs.solvers.knapsack.solver import KnapsackSolver

SOLVERS: dict[str, KnapsackSolver] = {"expknap": Expknap(), "minknap": Minknap(), "combo": Combo()}
SIZES = (50, 200, 1000, 5000)
#: Pisinger's ranges are these powers of 10.
DECADES = (3, 4, 5, 7)
CUTOFF = 2e8
_MULTI_GROUP = "multi-group"
_FOLD = list(product(DECADES, SIZES, [*CLASSES, *[_MULTI_GROUP] * 5]))
COUNT = FOLDS * len(_FOLD)
_FIRST_SEED = 8_000_000


def recorded_name(index: int) -> str:
    """An instance's family, any range, size and number. Each fold has all their combinations."""
    decades, n, family = _FOLD[index % len(_FOLD)]
    return f"{family}{f'-1e{decades}' if family in CLASSES else ''}-{n}-{index}"


def recorded_instance(index: int) -> KnapsackInstance:
    """One of the recorded instances."""
    decades, n, family = _FOLD[index % len(_FOLD)]
    rng = np.random.default_rng(_FIRST_SEED + index)
    generator = Pisinger(family, 10**decades) if family in CLASSES else MultiGroup.from_grid(rng)
    drawn = generator(rng, n)
    return KnapsackInstance(drawn.profits, drawn.weights, drawn.capacity, recorded_name(index))


def record_runs(instance: KnapsackInstance) -> dict[str, ArrayLike]:
    """Each solver's ticks to the proof."""
    return {"ticks": [[prove(solver, instance, CUTOFF).value] for solver in SOLVERS.values()]}
