"""Features of a knapsack, in groups that each have a price in ticks.

They follow Smith-Miles, Christiansen and Muñoz (2021) and Jooken, Leyman and De Causmaecker (2023),
but take O(n log n) time. All are of about size 1, and one that an instance does not define is NaN.
A name with ``log`` is a logarithm to the base 10: of one more than a count or an amount, which may
be 0, or of a share that is at least ``TINY``.
"""

import math
from functools import cached_property
from typing import SupportsFloat

import numpy as np

from l2o_envs.core.arrays import Ints
from l2o_envs.core.jit import kernel
from l2o_envs.problems.knapsack.instance import KnapsackInstance
from l2o_envs.scenarios.feature_set import FeatureSet
from l2o_envs.scenarios.menu import FeatureGroup
from l2o_envs.scenarios.statistics import Features, moments, ratio, share, variation
from l2o_envs.solvers.knapsack.items import (
    Items,
    arrange,
    arranging_ticks,
    dantzig_bound,
    worth_flipping,
)
from l2o_envs.solvers.knapsack.solver import greedy_packing
from l2o_envs.solvers.work import CALL_TICKS

TINY = 1e-10
#: The core is the break item and so many on each side.
CORE = 12
#: A weight begins a new tier if it is more than so many times the next lighter one, plus ``_STEP``.
_LEAP, _STEP = 1.25, 100


class _Survey:
    """The work that several groups share, done and charged once."""

    def __init__(self, instance: KnapsackInstance) -> None:
        self.instance, self.ticks = instance, 0

    def charge(self, calls: int, per_item: int = 0, sorts: int = 0) -> None:
        n = self.instance.n
        self.ticks += calls * CALL_TICKS + n * (per_item + sorts * n.bit_length())

    @cached_property
    def by_weight(self) -> tuple[Ints, Ints]:
        """The profits and weights by rising weight, and among equals by falling profit."""
        self.charge(1, sorts=10)
        profits, weights = self.instance.profits, self.instance.weights
        order = np.lexsort((-profits, weights))
        return profits[order], weights[order]

    @cached_property
    def items(self) -> Items:
        self.ticks += arranging_ticks(self.instance.n)
        return arrange(self.instance.profits, self.instance.weights, self.instance.capacity)


def _size(survey: _Survey) -> Features:
    survey.charge(2, 12)
    instance = survey.instance
    profits, weights, capacity = instance.profits, instance.weights, instance.capacity
    return {
        "log_items": _log_amount(instance.n),
        "log_capacity": _log_amount(capacity),
        "log_weight_range": _log_amount(weights.max()),
        "log_profit_range": _log_amount(profits.max()),
        "capacity_share": min(ratio(capacity, weights.sum()), 1),
        "heaviest_share": min(ratio(weights.max(), capacity), 1),
        "useful_share": share((weights <= capacity) & (profits > 0)),
        "log_weight_divisor": _log_amount(np.gcd.reduce(weights)),
        "log_profit_divisor": _log_amount(np.gcd.reduce(profits)),
    }


def _correlation(survey: _Survey) -> Features:
    """The spreads, and the least-squares line from weights to profits."""
    survey.charge(3, 25)
    profits, weights = survey.instance.profits, survey.instance.weights
    # Differences between whole numbers keep the digits that floats of 2**60 would lose.
    gains, loads = (profits - profits.min()).astype(float), (weights - weights.min()).astype(float)
    (gain, gain_deviation, _), (load, load_deviation, _) = moments(gains), moments(loads)
    slope = ratio(np.mean((gains - gain) * (loads - load)), load_deviation**2)
    profit, weight = gain + profits.min(), load + weights.min()
    efficiencies = np.log10(np.maximum(profits, 1) / np.maximum(weights, 1))
    return {
        "correlation": ratio(slope * load_deviation, gain_deviation),
        "log_residual": _log_share(ratio(moments(gains - slope * loads)[1], profit)),
        "intercept": math.tanh(1 - ratio(slope * weight, profit)),
        "log_weight_variation": _log_share(ratio(load_deviation, weight)),
        "log_profit_variation": _log_share(ratio(gain_deviation, profit)),
        "efficiency_deviation": moments(efficiencies)[1],
    }


def _magnitudes(survey: _Survey) -> Features:
    """How the weights are spread, and the tiers into which wide gaps divide them."""
    survey.charge(3, 15)
    weights, n = survey.by_weight[1], survey.instance.n
    starts = 1 + np.flatnonzero(weights[1:] > _LEAP * weights[:-1] + _STEP)
    sizes, logarithms = np.diff([0, *starts, n]), np.log10(weights + 1.0)
    return {
        "weight_decades": logarithms[-1] - logarithms[0],
        "median_decades": logarithms[-1] - logarithms[(n - 1) // 2],
        "widest_gap": np.diff(logarithms).max(initial=0),
        "distinct_weights": (1 + np.count_nonzero(np.diff(weights))) / n,
        "log_tiers": _log_amount(len(sizes)),
        "largest_tier": sizes.max() / n,
        "lightest_tier": sizes[0] / n,
        "log_lightest_tier_load": _log_share(
            min(ratio(weights[: sizes[0]].sum(), survey.instance.capacity), 1)
        ),
    }


def _dominance(survey: _Survey) -> Features:
    """An item dominates another if it weighs no more and brings no less."""
    survey.charge(3, sorts=6)
    (profits, weights), n = survey.by_weight, survey.instance.n
    ranks = np.unique(-profits, return_inverse=True)[1]
    dominators = _count_earlier(ranks, np.zeros(n + 1, np.int64), counts := np.zeros(n, np.int64))
    return {
        "dominant_pairs": ratio(dominators, n * (n - 1) // 2),
        "undominated": share(counts == 0),
        "duplicates": np.count_nonzero((np.diff(profits) == 0) & (np.diff(weights) == 0)) / n,
    }


def _break_item(survey: _Survey) -> Features:
    survey.charge(3, 5)
    items = survey.items
    if (critical := items.critical) == len(items.weights):
        return dict.fromkeys(_BREAK_ITEM.features, math.nan)
    inverses, weight = items.weights / items.profits, items.weights[critical]
    distances = np.abs(inverses / inverses[critical] - 1)
    core = slice(max(critical - CORE, 0), critical + CORE + 1)
    return {
        "break_position": critical / len(items.weights),
        "log_break_count": _log_amount(critical),
        "break_weight": weight / items.weights.max(),
        "break_room": (items.capacity - items.weight) / weight,
        "break_ties": share(distances < TINY),
        "log_core_efficiencies": _log_share(min(distances[core].mean(), 1)),
        "core_weight_variation": variation(items.weights[core].astype(float)),
    }


def _bounds(survey: _Survey) -> Features:
    """What Dantzig's bound and the bounds on the number of items leave open beyond greedy."""
    survey.charge(4, 15, sorts=1)
    items, n = survey.items, len(survey.items.weights)
    if items.critical == n:
        return dict.fromkeys(_BOUNDS.features, math.nan)
    greedy = int(survey.instance.profits[greedy_packing(items)].sum())
    bound, free = dantzig_bound(items), _count_free(items, greedy + 1)
    most = np.sort(items.weights).cumsum().searchsorted(items.capacity, side="right")
    fewest = 1 + np.sort(items.profits)[::-1].cumsum().searchsorted(greedy, side="right")
    return {
        "log_greedy_gap": _log_share((bound - greedy) / bound),
        "log_greedy_shortfall": _log_amount(bound - greedy),
        "fixed_share": 1 - free / n,
        "log_free_items": _log_amount(free),
        "log_more_items": _log_amount(most - items.critical),
        "log_fewer_items": _log_amount(max(items.critical + 1 - int(fewest), 0)),
    }


def _log_amount(amount: SupportsFloat) -> float:
    return math.log10(1 + float(amount))


def _log_share(part: float) -> float:
    return math.log10(max(part, TINY))


@kernel
def _count_earlier(ranks: Ints, tree: Ints, counts: Ints) -> int:
    """For each rank, count the earlier ones that are no higher, in a Fenwick tree. Give the sum."""
    total = 0
    for place, rank in enumerate(ranks):
        node = rank + 1
        while node > 0:
            counts[place] += tree[node]
            node -= node & -node
        node = rank + 1
        while node < len(tree):
            tree[node] += 1
            node += node & -node
        total += counts[place]
    return total


@kernel
def _count_free(items: Items, goal: int) -> int:
    """The items that reduction cannot fix."""
    count = 0
    for item in range(len(items.weights)):
        count += worth_flipping(items, item, goal)
    return count


_SIZE = FeatureGroup(
    name="size",
    features=(
        *("log_items", "log_capacity", "log_weight_range", "log_profit_range", "capacity_share"),
        *("heaviest_share", "useful_share", "log_weight_divisor", "log_profit_divisor"),
    ),
)
_CORRELATION = FeatureGroup(
    name="correlation",
    features=(
        *("correlation", "log_residual", "intercept"),
        *("log_weight_variation", "log_profit_variation", "efficiency_deviation"),
    ),
)
_MAGNITUDES = FeatureGroup(
    name="magnitudes",
    features=(
        *("weight_decades", "median_decades", "widest_gap", "distinct_weights"),
        *("log_tiers", "largest_tier", "lightest_tier", "log_lightest_tier_load"),
    ),
)
_DOMINANCE = FeatureGroup(
    name="dominance",
    features=("dominant_pairs", "undominated", "duplicates"),
    requires=("magnitudes",),
)
_BREAK_ITEM = FeatureGroup(
    name="break_item",
    features=(
        *("break_position", "log_break_count", "break_weight", "break_room", "break_ties"),
        *("log_core_efficiencies", "core_weight_variation"),
    ),
)
_BOUNDS = FeatureGroup(
    name="bounds",
    features=(
        *("log_greedy_gap", "log_greedy_shortfall", "fixed_share", "log_free_items"),
        *("log_more_items", "log_fewer_items"),
    ),
    requires=("break_item",),
)
FEATURES = FeatureSet(
    _Survey,
    {
        _SIZE: _size,
        _CORRELATION: _correlation,
        _MAGNITUDES: _magnitudes,
        _DOMINANCE: _dominance,
        _BREAK_ITEM: _break_item,
        _BOUNDS: _bounds,
    },
)
GROUPS, measure, knapsack_features = FEATURES.groups, FEATURES.measure, FEATURES.describe
