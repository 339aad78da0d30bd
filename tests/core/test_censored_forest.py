import numpy as np
import pytest
from scipy.stats import truncnorm

from l2o_envs.core.errors import InputError
from l2o_envs.core.forest import grow_forest
from l2o_envs.core.forest.censored import grow_censored_forest

OPTIONS = {"trees": 20, "min_leaf": 5, "max_features": 1.0}


@pytest.fixture
def runs():
    """Features, true means, noisy targets cut off at random caps, and which were cut off."""
    rng = np.random.default_rng(0)
    X = rng.random((600, 2))
    truth, caps = 3 * X[:, 0], rng.uniform(0, 4, len(X))
    y = truth + rng.normal(0, 0.5, len(X))
    return X, truth, np.minimum(y, caps), y > caps


def test_imputing_beats_taking_the_bounds_as_values_and_dropping_them(runs):
    X, truth, y, censored = runs
    ours, plain, dropped = (
        np.mean((forest.predict(X)[:, 0] - truth) ** 2)
        for forest in (
            grow_censored_forest(X, y, censored, **OPTIONS)[0],
            grow_forest(X, y, **OPTIONS),
            grow_forest(X[~censored], y[~censored], **OPTIONS),
        )
    )
    assert ours < min(plain / 3, dropped)


def test_only_bounds_are_raised_and_no_further_than_upper(runs):
    X, _, y, censored = runs
    _, imputed = grow_censored_forest(X, y, censored, upper=2.5, **OPTIONS)
    assert np.array_equal(imputed[~censored], y[~censored])
    assert np.all((y <= imputed) & (imputed <= np.maximum(y, 2.5)))
    assert np.all(imputed[censored & (y < 2.4)] > y[censored & (y < 2.4)])


def test_one_leaf_imputes_the_mean_of_a_truncated_normal():
    y, censored = np.array([1.0, 2, 4, 3]), np.array([False, False, False, True])
    _, imputed = grow_censored_forest(np.zeros((4, 1)), y, censored, rounds=1, bootstrap=False)
    deviation = np.sqrt(np.mean((y[:3] - 2.5) ** 2))
    assert imputed[3] == pytest.approx(truncnorm.mean(0.5 / deviation, np.inf, 2.5, deviation))


def test_targets_that_are_all_the_same_bound_stay_finite():
    _, imputed = grow_censored_forest(np.eye(3), [7, 7, 7], [True] * 3)
    assert imputed == pytest.approx(7)


def test_a_mask_of_another_length_is_refused():
    with pytest.raises(InputError, match="must be flat and alike"):
        grow_censored_forest(np.eye(3), [1, 2, 3], [True])
