"""What a configuration will cost: a trend, and a forest over parameters and instance features."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.configurators.smac.history import History
from l2o_baselines.configurators.smac.trend import Trend, fit_trend
from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.forest import Forest
from l2o_envs.core.forest.censored import grow_censored_forest
from l2o_envs.scenarios.tuning.space import Space

#: The features that are kept besides hardness, and the instances that stand for all in a fit.
_COMPONENTS, _STRATA = 2, 2
#: The noise that is assumed of normal scores.
_RANK_NOISE = 0.5


class Model(NamedTuple):
    """The forest fits what the trend leaves, and is averaged over some instances' ``features``."""

    space: Space
    trend: Trend
    forest: Forest
    features: Floats
    weights: Floats

    def predict_each(self, points: Floats) -> Floats:
        """By configuration and tree. Each tree has a draw of the trend."""
        design = self.space.design(points)
        each = self.trend.predict_each(design)
        for features, weight in zip(self.features, self.weights, strict=True):
            rows = np.hstack([design, np.tile(features, (len(design), 1))])
            each += weight * self.forest.predict_each(rows)[:, :, 0]
        return each


def expected_improvement(gains: Floats) -> Floats:
    """The mean positive part of a normal distribution with each row's mean and deviation."""
    deviation = np.maximum(gains.std(axis=1), 1e-6)
    z = gains.mean(axis=1) / deviation
    return np.asarray(deviation * (z * ndtr(z) + np.exp(-z * z / 2) / math.sqrt(2 * math.pi)))


def fit_model(ledger: Ledger, history: History, components: Floats, trees: int) -> Model:
    """Learn how far a run's score lies from its instance's hardness."""
    space, rows = ledger.space, history.configurations
    excess = history._replace(scores=history.excess)
    if ledger.brief.cutoff is None:
        excess = history._replace(scores=normal_scores(history.excess), noise=_RANK_NOISE)
    design = space.design(history.points)
    trend = fit_trend(excess, design, space.design([space.default])[0], ledger.rng, trees)
    features = np.hstack([components, history.hardness[:, None]], dtype=np.float32)
    forest, _ = grow_censored_forest(
        np.hstack([design[rows], features[history.instances]]),
        (excess.scores - trend.predict_each(design).mean(axis=1)[rows]).astype(np.float32),
        history.capped,
        rounds=1,
        trees=trees,
        max_features=0.3,
        min_leaf=3,
        seed=int(ledger.rng.integers(2**31)),
    )
    chosen, weights = _representatives(ledger, history)
    return Model(space, trend, forest, features[chosen], weights)


def _representatives(ledger: Ledger, history: History) -> tuple[Ints, Floats]:
    """An instance from each band of hardness, and the band's share of the total cost."""
    seen = np.unique(history.instances)
    seen = seen[np.argsort(history.hardness[seen], kind="stable")]
    strata = np.array_split(seen, min(_STRATA, len(seen)))
    costs = np.exp(history.hardness) if ledger.brief.cutoff else np.ones(len(history.hardness))
    totals = np.array([costs[stratum].sum() for stratum in strata])
    return np.array([ledger.rng.choice(stratum) for stratum in strata]), totals / totals.sum()


def normal_scores(values: Floats) -> Floats:
    """Normal quantiles in the values' order, which no scale, outlier or failed run can distort."""
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(ndtri((np.cumsum(ties) - ties / 2) / len(values))[places])


def principal_components(features: Floats) -> Floats:
    """The leading components of the standardised features. A missing value counts as the mean."""
    known = np.isfinite(features)
    features = np.where(known, features, 0)
    centred = known * (features - features.sum(axis=0) / np.maximum(known.sum(axis=0), 1))
    varied = centred[:, centred.std(axis=0) > 0]
    standard: Floats = varied / varied.std(axis=0)
    if standard.shape[1] <= _COMPONENTS:
        return standard
    left = np.linalg.svd(standard, full_matrices=False)[0][:, :_COMPONENTS]
    # The signs and the last bits are up to the library.
    signs = np.sign(left[np.abs(left).argmax(axis=0), range(_COMPONENTS)])
    return np.asarray(np.round(left * signs, 6))
