import math
import os
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from l2o_envs import InputError
from l2o_envs.core.random import spawn_seeds
from l2o_envs.problems.knapsack.generators import CLASSES, GRID, MultiGroup, Pisinger, Uniform
from l2o_envs.problems.knapsack.problem import KNAPSACK

DATA, SEEDS = Path(os.environ["L2O_DATA"]) / "knapsack", spawn_seeds(0, 100)
published = pytest.mark.skipif(not DATA.is_dir(), reason="needs the files in $L2O_DATA/knapsack")
#: The paper's rules for a range of 1,000: the least and the most profit of each weight.
PROFITS = {
    "uncorrelated": lambda w: (1, 1000),
    "weakly-correlated": lambda w: (np.maximum(1, w - 100), w + 100),
    "strongly-correlated": lambda w: (w + 100, w + 100),
    "inverse-strongly-correlated": lambda w: (w - 100, w - 100),
    "almost-strongly-correlated": lambda w: (w + 98, w + 102),
    "subset-sum": lambda w: (w, w),
    "similar-weights": lambda w: (1, 1000),
    "multiple-strongly-correlated": lambda w: [w + np.where(w % 6, 200, 300)] * 2,
    "profit-ceiling": lambda w: [3 * np.ceil(w / 3)] * 2,
    "circle": lambda w: [np.floor(np.sqrt(4 * (2000**2 - (w - 2000) ** 2)) / 3)] * 2,
}
WEIGHTS = {"inverse-strongly-correlated": (101, 1100), "similar-weights": (100_000, 100_100)}


@pytest.mark.parametrize("name", PROFITS)
def test_a_class_fills_the_ranges_of_the_paper(name):
    sets = Pisinger(name).draw(200, SEEDS)
    low, high = PROFITS[name](sets.weights)
    assert (sets.profits - low).min() == (high - sets.profits).min() == 0
    assert (sets.weights.min(), sets.weights.max()) == WEIGHTS.get(name, (1, 1000))


@published
@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("*/knapPI_1_*", "uncorrelated"),
        ("*/knapPI_2_*", "weakly-correlated"),
        ("*/knapPI_3_*", "strongly-correlated"),
        ("*/knapPI_16_*", "circle"),
    ],
)
def test_those_rules_are_the_published_files_too(pattern, name):
    instances = KNAPSACK.instances(list(DATA.glob(pattern)))
    profits, weights = np.hstack([(x.profits, x.weights) for x in instances])
    low, high = PROFITS[name](weights)
    assert (profits - low).min() == (high - profits).min() == 0


def spanners(instance):
    """The shortest vector in each direction that items have."""
    steps = np.gcd(instance.profits, instance.weights)
    return set(zip(instance.profits // steps, instance.weights // steps, strict=True))


@pytest.mark.parametrize("name", [name for name in CLASSES if name not in PROFITS])
def test_a_spanner_instance_has_ten_multiples_of_two_items(name):
    instances = Pisinger(name).draw(400, SEEDS)
    assert max(len(spanners(x)) for x in instances) == 2
    assert max(len(set(zip(x.profits, x.weights, strict=True))) for x in instances) == 20


@published
@pytest.mark.parametrize(
    ("file", "name"),
    [("11_20", "spanner-uncorrelated"), ("13_50", "spanner-strongly-correlated")],
)
def test_spanner_instances_are_like_the_published(file, name):
    theirs = KNAPSACK.instances(DATA / f"pisinger/knapPI_{file}_1000.csv")
    ours = Pisinger(name).draw(theirs[0].n, spawn_seeds(0, 1000))
    assert max(len(spanners(x)) for x in theirs) == 2
    assert np.mean([x.weights for x in theirs]) == pytest.approx(ours.weights.mean(), rel=0.1)
    assert np.mean([x.profits for x in theirs]) == pytest.approx(ours.profits.mean(), rel=0.1)
    if "strongly" in name:
        assert {*np.ravel([x.profits - x.weights for x in theirs])} == {*range(20, 201, 20)}
        assert {*(ours.profits - ours.weights).ravel()} == {*range(20, 201, 20)}


@published
def test_capacities_follow_the_published_series():
    for place, x in enumerate(KNAPSACK.instances(DATA / "pisinger/knapPI_3_50_1000.csv"), 1):
        assert x.capacity == max(place * x.weights.sum() // 101, x.weights.max())
    ours = Pisinger("strongly-correlated").draw(500, spawn_seeds(0, 1000))
    assert {*np.rint(101 * ours.capacities / ours.weights.sum(1))} == {*range(1, 101)}


def test_the_range_and_the_share_are_parameters():
    for x in Pisinger("strongly-correlated", range=10**7, share=0.25).draw(50, SEEDS[:5]):
        assert set(x.profits - x.weights) == {10**6}
        assert x.capacity == x.weights.sum() // 4


@published
def test_multi_group_instances_have_the_groups_of_the_published():
    instances = KNAPSACK.instances(DATA / "jooken")
    assert len(instances) == 44
    for theirs in instances:
        words = theirs.name.split("_")
        given = dict(zip(words[::2], map(float, words[1::2]), strict=True))
        assert all(value in GRID[key] for key, value in given.items())
        n, c, g, s = (int(given[key]) for key in "ncgs")
        ours = MultiGroup(c, g, given["f"], given["eps"], s).draw(n, spawn_seeds(0, 2000))
        assert set(ours.capacities) == {theirs.capacity}
        for mine, other in (ours.profits, theirs.profits), (ours.weights, theirs.weights):
            low, high = mine.min(0), mine.max(0)
            assert {(other - low).min(), (high - other).min()} <= {*range(6)}, theirs.name
            assert np.median(high - low) == s - 1


def test_the_talks_example_and_grid():
    (x,) = KNAPSACK.generate(1000, 1, "multi-group")
    assert ((x.weights > 5_000_100_000) & (x.weights <= 5_000_100_300)).sum() == 90
    assert ((x.profits > 9_865_625) & (x.profits <= 9_865_925)).sum() == 90
    assert (x.weights <= 300).sum() == 100
    assert math.prod(map(len, GRID.values())) == 3240


@pytest.mark.parametrize(("n", "capacity"), [(50, 12.5), (100, 25), (200, 25)])
def test_uniform_instances_are_the_literatures(n, capacity):
    sets = KNAPSACK.generate(n, 200)
    assert sets[0].in_units(sets[0].capacity) == capacity
    assert sets[0].in_units(sets.weights.mean()) == pytest.approx(0.5, abs=0.01)
    assert abs(np.corrcoef(sets.profits.ravel(), sets.weights.ravel())[0, 1]) < 0.04


@pytest.mark.parametrize("name", KNAPSACK.distributions)
def test_a_longer_draw_starts_with_the_shorter(name):
    few, more = (KNAPSACK.generate(30, count, name, seed=4) for count in (2, 5))
    assert list(few) == list(more[:2])
    assert len(set(more)) == 5


def test_an_environment_takes_a_generator():
    env = gymnasium.make("l2o/Knapsack-v0", n=9, distribution=MultiGroup(c=1000, g=3))
    assert env.reset(seed=0)[1]["instance"].capacity == 1000


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Pisinger("wavy"), "unknown class 'wavy'"),
        (lambda: Pisinger(()), "at least one class"),
        (lambda: Pisinger(share=1.5), "share must be"),
        (lambda: Uniform(math.nan), "capacity must be"),
        (lambda: MultiGroup(g=1), "g must be"),
        (lambda: MultiGroup(c=2**60).draw(100, SEEDS), "sum to more than"),
    ],
)
def test_bad_parameters_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
