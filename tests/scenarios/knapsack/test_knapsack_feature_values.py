import math
from fractions import Fraction
from itertools import accumulate, combinations, pairwise
from statistics import correlation, fmean, linear_regression, median_low, pstdev

import numpy as np
import pytest

from l2o_envs import InputError, KnapsackInstance
from l2o_envs.problems.knapsack.generators import GENERATORS, MultiGroup, Pisinger
from l2o_envs.scenarios.knapsack.features import GROUPS, knapsack_features, measure

pytestmark = pytest.mark.filterwarnings("error")


def drawn(generator, n):
    return generator(np.random.default_rng(n), n)


def amount(x):
    return math.log10(1 + x)


def part(x):
    return math.log10(min(max(x, 1e-10), 1))


def of_the_numbers(profits, weights, capacity):
    items = list(zip(profits, weights, strict=True))
    slope, intercept = linear_regression(weights, profits)
    misses = [p - slope * w - intercept for p, w in items]
    return {
        "log_items": amount(len(items)),
        "log_capacity": amount(capacity),
        "log_weight_range": amount(max(weights)),
        "log_profit_range": amount(max(profits)),
        "capacity_share": capacity / sum(weights),
        "heaviest_share": max(weights) / capacity,
        "useful_share": 1,
        "log_weight_divisor": amount(math.gcd(*weights)),
        "log_profit_divisor": amount(math.gcd(*profits)),
        "correlation": correlation(profits, weights),
        "log_residual": part(pstdev(misses) / fmean(profits)),
        "intercept": math.tanh(intercept / fmean(profits)),
        "log_weight_variation": math.log10(pstdev(weights) / fmean(weights)),
        "log_profit_variation": math.log10(pstdev(profits) / fmean(profits)),
        "efficiency_deviation": pstdev([math.log10(p / w) for p, w in items]),
    }


def of_the_order(profits, weights, capacity):
    items, n = list(zip(profits, weights, strict=True)), len(weights)
    tiers = [[min(weights)]]
    for lighter, heavier in pairwise(sorted(weights)):
        if heavier > 1.25 * lighter + 100:
            tiers.append([])
        tiers[-1].append(heavier)
    beaten = {b for b in items for a in items if a != b and a[0] >= b[0] and a[1] <= b[1]}
    return {
        "weight_decades": amount(max(weights)) - amount(min(weights)),
        "median_decades": amount(max(weights)) - amount(median_low(weights)),
        "widest_gap": max(amount(b) - amount(a) for a, b in pairwise(sorted(weights))),
        "distinct_weights": len(set(weights)) / n,
        "log_tiers": amount(len(tiers)),
        "largest_tier": max(map(len, tiers)) / n,
        "lightest_tier": len(tiers[0]) / n,
        "log_lightest_tier_load": part(sum(tiers[0]) / capacity),
        "dominant_pairs": fmean(
            (p - q) * (w - v) <= 0 for (p, w), (q, v) in combinations(items, 2)
        ),
        "undominated": len(set(items) - beaten) / n,
        "duplicates": 1 - len(set(items)) / n,
    }


def of_the_relaxation(profits, weights, capacity):
    items = sorted(zip(profits, weights, strict=True), key=lambda item: -Fraction(*item))
    b = sum(total <= capacity for total in accumulate(w for _, w in items))
    room, rate = capacity - sum(w for _, w in items[:b]), Fraction(*items[b])
    bound, core = sum(p for p, _ in items[:b]) + room * rate, items[max(b - 12, 0) : b + 13]
    greedy, left = 0, capacity
    for p, w in items:
        if w <= left:
            greedy, left = greedy + p, left - w
    free = sum(bound - abs(p - rate * w) >= greedy + 1 for p, w in items)
    most = sum(total <= capacity for total in accumulate(sorted(weights)))
    fewest = 1 + sum(total <= greedy for total in accumulate(sorted(profits, reverse=True)))
    return {
        "break_position": b / len(items),
        "log_break_count": amount(b),
        "break_weight": items[b][1] / max(weights),
        "break_room": room / items[b][1],
        "break_ties": fmean(abs(rate * w / p - 1) < 1e-10 for p, w in items),
        "log_core_efficiencies": part(fmean(abs(rate * w / p - 1) for p, w in core)),
        "core_weight_variation": pstdev(w for _, w in core) / fmean(w for _, w in core),
        "log_greedy_gap": part(1 - Fraction(greedy, int(bound))),
        "log_greedy_shortfall": amount(int(bound) - greedy),
        "fixed_share": 1 - free / len(items),
        "log_free_items": amount(free),
        "log_more_items": amount(most - b),
        "log_fewer_items": amount(max(b + 1 - fewest, 0)),
    }


@pytest.mark.parametrize("n", [40, 150])
@pytest.mark.parametrize("family", GENERATORS)
def test_every_feature_is_that_of_plain_python(family, n):
    instance = drawn(GENERATORS[family], n)
    numbers = instance.profits.tolist(), instance.weights.tolist(), instance.capacity
    expected = of_the_numbers(*numbers) | of_the_order(*numbers) | of_the_relaxation(*numbers)
    assert knapsack_features(instance) == pytest.approx(expected, abs=1e-5)


def test_amounts_near_64_bits_keep_their_last_digits():
    profits, weights = ([2**58 + x for x in xs] for xs in ([9, 2, 5, 1, 3], [1, 4, 2, 8, 3]))
    numbers = profits, weights, 5 * 2**57
    features, expected = knapsack_features(KnapsackInstance(*numbers)), of_the_relaxation(*numbers)
    assert {name: features[name] for name in expected} == pytest.approx(expected)
    assert features["correlation"] == pytest.approx(correlation([9, 2, 5, 1, 3], [1, 4, 2, 8, 3]))


@pytest.mark.parametrize(
    ("profits", "weights", "capacity", "undefined"),
    [
        ([0], [0], 0, "capacity_share"),
        ([1], [5], 2, "dominant_pairs"),
        ([3, 4], [1, 2], 3, "break_room"),
        ([3, 3, 3], [2, 2, 2], 3, "correlation"),
        ([0, 0], [1, 2], 2, "log_residual"),
        ([1, 2], [0, 0], 0, "log_weight_variation"),
        ([5, 0, 2, 2, 9], [0, 1, 3, 4, 50], 5, None),
    ],
)
def test_degenerate_instances_give_nan_where_undefined(profits, weights, capacity, undefined):
    features = knapsack_features(KnapsackInstance(profits, weights, capacity))
    assert not np.isinf(list(features.values())).any()
    missing = [name for name, value in features.items() if math.isnan(value)]
    assert undefined in missing if undefined else not missing


def test_the_tiers_are_the_groups_of_a_multi_group_instance():
    features = knapsack_features(drawn(MultiGroup(g=9, f=0.2), 400), "magnitudes")
    assert features["log_tiers"] == amount(9)
    assert features["lightest_tier"] == 0.2


def test_prices_do_not_depend_on_the_order_of_buying():
    first, second = drawn(Pisinger(), 100), drawn(Pisinger(), 100)
    forwards = [measure(first, group).cost for group in range(len(GROUPS))]
    assert [measure(second, g).cost for g in reversed(range(len(GROUPS)))] == forwards[::-1]
    assert min(forwards) > 0


def test_an_unknown_group_is_refused():
    with pytest.raises(InputError, match="hull"):
        knapsack_features(drawn(Pisinger(), 5), ["hull"])
