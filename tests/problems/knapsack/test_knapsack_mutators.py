import hashlib
import math

import numpy as np
import pytest

from l2o_envs.core.edit import Stroke
from l2o_envs.problems.knapsack.generators import CLASSES, MultiGroup
from l2o_envs.problems.knapsack.instance import KnapsackInstance
from l2o_envs.problems.knapsack.mutators import MUTATORS, geometric, largest, mutate

GROUPED = MultiGroup(c=10**8, g=5, f=0.2, eps=1e-3, s=100)(np.random.default_rng(0), 50)
ODD = {
    "one item": KnapsackInstance([3], [2], 1),
    "zeros": KnapsackInstance([0, 0, 0], [0, 0, 0], 5),
    "huge": KnapsackInstance(*[[largest(600)] * 600] * 2, largest(600)),
    "too heavy": KnapsackInstance([10**9, 1, 5], [70, 80, 2], 10),
}


def edited(name, *stroke, start=GROUPED, seed=0):
    return mutate(MUTATORS[name], start, Stroke(*stroke), seed)


@pytest.mark.parametrize("start", [GROUPED, *ODD.values()], ids=["grouped", *ODD])
@pytest.mark.parametrize("name", MUTATORS)
def test_no_edit_buys_hardness_by_size(name, start):
    for stroke in *np.ndindex(2, 2, 2, 2), *np.random.default_rng(0).random((8, 4)).tolist():
        mutant = edited(name, *stroke, start=start)
        assert (mutant.n, mutant.capacity) == (start.n, start.capacity)
        assert (mutant.weights[mutant.weights != start.weights] <= start.capacity).all()
        assert mutant.profits.max() <= max(4 * start.capacity, start.profits.max())


@pytest.mark.parametrize(("y", "eps"), [(0, 0), (0.1 + 0.9 * 3 / 7, 1e-5), (1, 0.1)])
@pytest.mark.parametrize("g", [2, 14])
def test_a_stroke_reaches_the_published_settings(g, y, eps):
    mutant = edited("multi-group", (g - 1.5) / 24, y, 0.4, 1 / 3)
    size = 40 // (g - 1)
    levels = [(2**-i + eps) * 10**8 for i in range(1, g) for _ in range(size)]
    noise = np.sort(mutant.weights)[::-1] - np.array(levels + [0] * (50 - len(levels)))
    assert -1 <= noise.min() < 25
    assert 75 < noise.max() <= 100


@pytest.mark.parametrize("share", [0.2, 0.8])
def test_a_class_is_drawn_in_units_that_suit_the_capacity(share):
    x = ([*CLASSES].index("strongly-correlated") + 0.5) / len(CLASSES)
    mutant = edited("pisinger", x, share, 0, 0.2)
    assert len(set(mutant.profits - mutant.weights)) == 1
    assert mutant.capacity / mutant.weights.sum() == pytest.approx(share, abs=0.02)


def test_a_band_is_of_neighbours_by_weight():
    mutant, heaviest = edited("shift", 1, 0, 0.04, 1), GROUPED.weights > 10**8 / 2
    assert (mutant.weights - GROUPED.weights).tolist() == heaviest.tolist()
    assert (mutant.profits - GROUPED.profits).tolist() == heaviest.tolist()


def test_the_noise_is_refined_and_the_groups_stay():
    before, after = (x.weights.reshape(5, 10) for x in (GROUPED, edited("spread", 0, 1, 1, 0.5)))
    assert after.min(axis=1)[:4].tolist() == before.min(axis=1)[:4].tolist()
    assert np.ptp(after, axis=1)[:4].tolist() == (8 * np.ptp(before, axis=1)[:4]).tolist()


def test_the_logarithmic_scale():
    assert geometric(3, 700, 0.37) == pytest.approx(3 * math.exp(0.37 * math.log(700 / 3)))


def test_edits_are_the_same_on_every_machine():
    digests = "".join(edited(name, 0.3, 0.7, 0.4, 0.6).digest for name in MUTATORS)
    assert hashlib.sha256(digests.encode()).hexdigest()[:16] == "e83c1eae44abd18b"
