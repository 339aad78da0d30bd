"""A forest over parameters and instance features that predicts a configuration's cost."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.configurators.smac.history import History
from l2o_envs.core.arrays import Floats
from l2o_envs.core.forest import Forest
from l2o_envs.core.forest.censored import grow_censored_forest
from l2o_envs.scenarios.tuning.space import Space

K = dict(comp=2, inst=4, splits="random", leaf=3, mf=0.5, rounds=1, boot=True)


class Model(NamedTuple):
    """A forest, and the features and weights of the instances over which it is averaged."""

    space: Space
    forest: Forest
    features: Floats
    weights: Floats

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and the deviation, among the trees, of the average over the instances."""
        design, count = self.space.design(points), len(self.features)
        rows = np.hstack(
            [np.repeat(design, count, axis=0), np.tile(self.features, (len(design), 1))]
        )
        each = self.weights @ self.forest.predict_each(rows).reshape(len(design), count, -1)
        return each.mean(axis=1), each.std(axis=1)

    def improvement(self, points: Floats, best: float) -> Floats:
        """By how much each configuration can be expected to fall below a prediction."""
        mean, deviation = self.predict(points)
        deviation = np.maximum(deviation, 1e-6)
        z = (best - mean) / deviation
        return np.asarray(deviation * (z * ndtr(z) + np.exp(-z * z / 2) / math.sqrt(2 * math.pi)))


def fit_model(ledger: Ledger, history: History, components: Floats, trees: int) -> Model:
    """Learn how far a run's score lies from its instance's hardness."""
    excess = history.scores - history.hardness[history.instances]
    features = np.column_stack([components, history.hardness]).astype(np.float32)
    design = ledger.space.design(history.points)
    forest, _ = grow_censored_forest(
        np.hstack([design[history.configurations], features[history.instances]]),
        excess if ledger.brief.cutoff else normal_scores(excess),
        history.capped,
        rounds=K["rounds"],
        trees=trees,
        max_features=K["mf"],
        min_leaf=K["leaf"],
        splits=K["splits"],
        bootstrap=K["boot"],
        seed=int(ledger.rng.integers(2**31)),
    )
    seen = np.unique(history.instances)
    seen = seen[np.argsort(history.hardness[seen], kind="stable")]
    strata = np.array_split(seen, min(K["inst"], len(seen)))
    chosen = [ledger.rng.choice(stratum) for stratum in strata]
    shares = np.exp(history.hardness) if ledger.brief.cutoff else np.ones(len(features))
    weights = np.array([shares[stratum].sum() for stratum in strata])
    return Model(ledger.space, forest, features[chosen], weights / weights.sum())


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
    if varied.shape[1] <= K["comp"]:
        return varied / varied.std(axis=0)
    left = np.linalg.svd(varied / varied.std(axis=0), full_matrices=False)[0][:, : K["comp"]]
    # The signs and the last bits are up to the library.
    return np.round(left * np.sign(left[np.abs(left).argmax(axis=0), range(left.shape[1])]), 6)
