import numpy as np
import pytest
from scipy import stats

from l2o_baselines.configurators.golden import GoldenSearch
from l2o_baselines.configurators.golden_line import (
    GOLDEN,
    Heat,
    Line,
    bracket,
    moved,
    permutation_test,
)


@pytest.mark.parametrize(("pairs", "tolerance"), [(3, 1e-12), (9, 1e-12), (60, 0.01)])
def test_the_permutation_test_agrees_with_scipy(pairs, tolerance):
    differences = np.random.default_rng(pairs).normal(-0.2, 1, pairs).round(2)
    exact = stats.permutation_test(
        (differences,), np.sum, permutation_type="samples", alternative="less", rng=0
    )
    assert permutation_test(differences) == pytest.approx(exact.pvalue, abs=tolerance)


def test_a_golden_bracket_shrinks_by_the_golden_ratio_with_one_new_value():
    values = [0, 1 / GOLDEN**2, 1 / GOLDEN, 1]
    smaller = moved(values, values[1], beaten=[0, *values[2:]])
    assert smaller == pytest.approx(np.array(values) / GOLDEN)
    assert moved(values, values[1], beaten=[]) == values


@pytest.mark.parametrize("optimum", [0, 0.07, 0.5, 0.93, 1])
def test_brackets_find_an_optimum_outside_the_first(optimum):
    values = bracket([0.28, 0.3, 0.32], 0.3)
    for _ in range(25):
        best = min(values, key=lambda value: abs(value - optimum))
        values = moved(values, best, set(values) - {best})
    assert values == pytest.approx([optimum] * 4, abs=1e-3)


def test_results_lose_weight_as_other_parameters_move(make_target):
    line = Line(make_target("reals").space, 0, 0.3)
    line.heats[0] = Heat(
        np.zeros(4), {0.1: np.array([1.0, 2, 3, 4]), 0.2: np.array([3.0, 4, 5, 6])}
    )
    line.weigh(np.array([1, 0, 0, 0]), decay=0.2)
    assert (line.lead(0.1, 0.2, 0.05, 2), line.lead(0.2, 0.1, 0.05, 2)) == (2, 0)
    line.weigh(np.array([0, 0.6, 0.8, 0]), decay=0.2)
    assert line.heats[0].weight == pytest.approx(0.2)
    assert line.lead(0.1, 0.2, 0.05, 2) == 0


def test_it_finds_the_optimum_of_parameters_that_do_not_interact(make_target, play):
    target = make_target("reals", quality=True, runs=200, instances=1, seeded=False, noise=0)
    assert list(play(GoldenSearch(), target).values.values()) == pytest.approx([0.3] * 4, abs=0.02)
