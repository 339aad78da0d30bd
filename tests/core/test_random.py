from collections import Counter

import numpy as np
import pytest
from scipy import stats

from l2o_envs.core import random


def test_the_words_are_splitmix64s():
    rng = np.array([1234567], np.uint64)
    assert [random.word(rng) for _ in range(2)] == [6457827717110365317, 3203168211198807973]


@pytest.mark.parametrize(
    ("draw", "law"),
    [(random.uniform, "uniform"), (random.normal, "norm"), (random.exponential, "expon")],
)
def test_draws_follow_their_distribution(draw, law):
    rng = random.stream(0)
    assert stats.kstest([draw(rng) for _ in range(5000)], law).pvalue > 0.01


def test_all_permutations_are_equally_likely():
    rng, counts = random.stream(0), Counter()
    for _ in range(4800):
        items = np.arange(4)
        random.shuffle(rng, items)
        counts[tuple(items)] += 1
    assert len(counts) == 24
    assert stats.chisquare(list(counts.values())).pvalue > 0.01
