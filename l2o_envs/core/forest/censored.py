"""Forests for targets of which some are only lower bounds, such as the times of capped runs.

As in Schmee and Hahn (1979) and Hutter et al. (2011), each such target is replaced by the mean of
the model's normal prediction above its bound, and the model is fitted again.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfcx

from l2o_envs.core.arrays import Array, Floats
from l2o_envs.core.errors import InputError, whole_number
from l2o_envs.core.forest.growing import grow_forest
from l2o_envs.core.forest.trees import Forest


def grow_censored_forest(
    X: ArrayLike,
    y: ArrayLike,
    censored: ArrayLike,
    *,
    upper: float | None = None,
    rounds: int = 3,
    **options: Any,
) -> tuple[Forest, Floats]:
    """Fit a forest with one output. Return it, and the targets that it was last fitted to.

    Parameters
    ----------
    censored
        By row: whether the truth is at least ``y``, and not equal to it.
    upper
        No target is raised above this.
    rounds
        How many times the bounds are imputed. Each costs another fit.
    options
        Those of ``grow_forest``.
    """
    X, y, censored = np.asarray(X, np.float32), np.asarray(y, float), np.asarray(censored, bool)
    if y.ndim != 1 or y.shape != censored.shape:
        raise InputError(f"targets {y.shape} and censored {censored.shape} must be flat and alike")
    rounds = whole_number("rounds", rounds, 0, 1000)
    forest, imputed, bounds = grow_forest(X, y, **options), y.copy(), y[censored]
    for _ in range(rounds if censored.any() else 0):
        mean, deviation = _predict_with_noise(forest, X, imputed, censored)
        raised = np.minimum(
            mean_above(bounds, mean, deviation), math.inf if upper is None else upper
        )
        # Rounding hides the last bits of erfcx, which differ between machines.
        imputed[censored] = np.maximum(raised.astype(np.float32), bounds)
        forest = grow_forest(X, imputed, **options)
    return forest, imputed


def _predict_with_noise(
    forest: Forest, X: Floats, targets: Floats, censored: Array
) -> tuple[Floats, Floats]:
    """For the censored rows. The trees' disagreement leaves out the noise of a single run."""
    each = forest.predict_each(X)[:, :, 0]
    exact = censored if censored.all() else ~censored
    noise = np.mean((each[exact] - targets[exact, None]) ** 2)
    each = each[censored].astype(float)
    return each.mean(axis=1), np.sqrt(each.var(axis=1) + noise)


def mean_above(bounds: Floats, mean: Floats, deviation: Floats | float) -> Floats:
    """The mean of a normal distribution that is cut off below."""
    deviation = np.maximum(deviation, 1e-12)
    hazard = math.sqrt(2 / math.pi) / erfcx((bounds - mean) / deviation / math.sqrt(2))
    return np.asarray(mean + deviation * hazard)
