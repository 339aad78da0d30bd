"""Editing knapsacks. Their numbers are whole, as exact solvers expect them."""

from functools import lru_cache, partial

import numpy as np

from l2o_envs.core.agents import Budget
from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError
from l2o_envs.problems.knapsack.instance import KnapsackInstance
from l2o_envs.problems.knapsack.mutators import MUTATORS, largest, mutate
from l2o_envs.problems.knapsack.problem import KNAPSACK
from l2o_envs.scenarios.editing.editor import Editor, Reference
from l2o_envs.scenarios.knapsack.features import FEATURES
from l2o_envs.solvers.knapsack.bellman import Bellman
from l2o_envs.solvers.knapsack.combo import Combo, Minknap
from l2o_envs.solvers.knapsack.expknap import Expknap

#: The longest search for the optimum, in cutoffs: while evolving, and for a score.
_QUICK, _THOROUGH = 0.1, 30


def _adopt(knapsack: KnapsackInstance) -> KnapsackInstance:
    """Without its decimal point, and without the labels, which edits would make untrue."""
    profits, weights, capacity = knapsack.profits, knapsack.weights, knapsack.capacity
    if not capacity:
        raise InputError(f"{knapsack.name or 'it'} has no capacity, so no edit can make it hard")
    if max(int(profits.max()), int(weights.max()), capacity) > (most := largest(knapsack.n)):
        raise InputError(
            f"{knapsack.name or 'it'} has too many digits to edit: without the decimal point, a "
            f"number may be at most {most:,}"
        )
    return KnapsackInstance(profits, weights, capacity, knapsack.name)


def _view(knapsack: KnapsackInstance) -> Floats:
    """Each item's profit and weight as shares of the largest, and its digits' share of theirs."""
    amounts = np.column_stack([knapsack.profits, knapsack.weights])
    tops = amounts.max(axis=0, initial=1)
    return np.hstack([amounts / tops, np.frexp(amounts)[1] / np.frexp(tops)[1]])


def _cutoff(n: int) -> float:
    return 1e6 * min(max(n, 100), 1000)


@lru_cache(maxsize=256)
def reference(knapsack: KnapsackInstance, thorough: bool) -> Reference:
    """The best profit that Combo finds. It stops at its proof, which mostly comes at once."""
    ticks = (_THOROUGH if thorough else _QUICK) * _cutoff(knapsack.n)
    (answer,) = Combo().solve([knapsack], 0, Budget(ticks))
    return Reference(
        KNAPSACK.objective(knapsack, answer.solution), answer.ticks or 0, answer.optimal
    )


EDITOR = Editor(
    problem=KNAPSACK,
    mutators={name: partial(mutate, mutator) for name, mutator in MUTATORS.items()},
    size=50,
    adopt=_adopt,
    feature_names=(
        *("capacity_share", "correlation", "log_residual", "intercept", "weight_decades"),
        *("distinct_weights", "log_tiers", "lightest_tier", "dominant_pairs"),
        *("log_core_efficiencies", "log_greedy_gap", "fixed_share"),
    ),
    describe=FEATURES.covering,
    view=_view,
    reference=reference,
    cutoff=_cutoff,
    provers={
        "combo": Combo,
        "minknap": Minknap,
        "expknap": Expknap,
        "dynamic-programming": Bellman,
    },
)
