"""An additive model of what leaving the default does, which needs fewer runs than a forest.

It is Bayesian ridge regression, with capped runs imputed by expectation maximisation (Schmee and
Hahn, 1979). Two terms that all parameters share learn how much harm a step does on average, so that
a strong default holds back even the parameters of which little is known.
"""

from typing import NamedTuple

import numpy as np

from l2o_baselines.configurators.smac.history import History
from l2o_envs.core.arrays import Floats
from l2o_envs.core.forest.censored import mean_above

#: The prior deviations of a slope, of the constant, and of what no additive model can explain.
_SLOPE, _LEVEL, _MISFIT = 0.5, 5.0, 0.3
#: How far from the default the lines bend, as a share of a parameter's range.
_KNOT = 0.2
#: Draws keep this share of the posterior's deviation, as the forest adds doubts of its own.
_DOUBT = 0.3
_ROUNDS = 8


class Trend(NamedTuple):
    """For each column of the design, a broken line on either side of the default's value.

    ``slopes`` has a column for each draw from the posterior.
    """

    default: Floats
    slopes: Floats

    def predict_each(self, design: Floats) -> Floats:
        """By row and draw."""
        return _basis(design - self.default) @ self.slopes


def fit_trend(
    history: History, design: Floats, default: Floats, rng: np.random.Generator, draws: int
) -> Trend:
    """Fit the scores. ``design`` has a row for each of the history's configurations."""
    rows, capped, imputed = history.configurations, history.capped, history.scores.copy()
    counts, basis = np.bincount(rows), _basis(design - default)
    precision = 1 / np.sqrt(history.noise**2 / counts + _MISFIT**2)
    X = basis * precision[:, None]
    solver, deviation = _ridge_solver(X), float(np.hypot(history.noise, _MISFIT))
    for _ in range(_ROUNDS if capped.any() else 1):
        slopes = solver @ (precision * np.bincount(rows, imputed) / counts)
        expected = (basis @ slopes)[rows[capped]]
        imputed[capped] = mean_above(history.scores[capped], expected, deviation)
    # The errors of fits to data that are made up from the prior have the posterior's spread.
    made_up = rng.normal(0, _SLOPE, (X.shape[1], draws))
    errors = made_up - solver @ (X @ made_up + rng.normal(size=(len(X), draws)))
    return Trend(default, slopes[:, None] + _DOUBT * (errors - errors.mean(axis=1, keepdims=True)))


def _ridge_solver(X: Floats) -> Floats:
    """The matrix that turns targets into slopes, by the smaller of the two systems."""
    penalty = np.eye(min(X.shape)) / _SLOPE**2
    if len(X) < X.shape[1]:
        return np.linalg.solve(X @ X.T + penalty, X).T
    return np.linalg.solve(X.T @ X + penalty, X.T)


def _basis(steps: Floats) -> Floats:
    near = np.clip(np.hstack([steps, -steps]), 0, 1, dtype=float)
    far, constant = np.maximum(near - _KNOT, 0), np.full(len(steps), _LEVEL / _SLOPE)
    return np.column_stack([near, far, near.sum(axis=1), far.sum(axis=1), constant])
