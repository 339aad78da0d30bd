"""SIFTED: a few unlike features that together explain performance."""

import numpy as np
lazy from scipy.cluster import hierarchy

from l2o_envs.core.arrays import Floats, Ints

#: Features that correlate as strongly as this are one and the same.
_SAME = 0.995
#: A feature matters if it correlates as strongly as this with a target, and beyond chance.
_RELEVANT, _STANDARD_ERRORS = 0.1, 3.5


def sift(features: Floats, targets: Floats, most: int) -> Ints:
    """Choose at most so many of the standardised features, the most telling first.

    Those that matter are clustered by correlation. Then the feature that explains most of what is
    still unexplained is taken, and its cluster is done with, until no cluster is left.
    """
    likeness = abs(np.atleast_2d(np.corrcoef(features.T)))
    distinct = np.flatnonzero(~np.tril(likeness > _SAME, -1).any(axis=1))
    if not targets.size:
        targets = features[:, distinct]
    relevance = abs(features[:, distinct].T @ targets).max(axis=1) / len(features)
    count = np.sum(relevance > max(_RELEVANT, _STANDARD_ERRORS / len(features) ** 0.5))
    candidates = distinct[np.argsort(-relevance, kind="stable")[: max(count, 2)]]
    clusters = np.arange(len(candidates))
    if len(candidates) > most:
        apart = 1 - likeness[np.ix_(candidates, candidates)][np.triu_indices(len(candidates), 1)]
        tree = hierarchy.linkage(apart.clip(0), "average")
        clusters = hierarchy.cut_tree(tree, most)[:, 0]
    return candidates[_one_of_each(features[:, candidates], targets, clusters)]


def _one_of_each(features: Floats, targets: Floats, clusters: Ints) -> list[int]:
    chosen, eligible = [], np.ones(len(clusters), bool)
    while eligible.any():
        norms = np.linalg.norm(features, axis=0) + 1e-9
        explained = np.linalg.norm(features.T @ targets, axis=1) / norms
        chosen.append(best := int(np.where(eligible, explained, -1).argmax()))
        direction = features[:, best] / norms[best]
        features = features - np.outer(direction, direction @ features)
        eligible &= clusters != clusters[best]
    return chosen
