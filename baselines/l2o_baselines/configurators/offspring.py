"""Choosing, among an evolutionary search's children, those that are worth a run."""

import numpy as np

from l2o_baselines.configurators.ledger import Ledger
from l2o_envs.core.arrays import Floats


def viable(ledger: Ledger, genomes: Floats, count: int) -> tuple[Floats, Floats]:
    """Up to ``count`` genomes of distinct configurations, and their snapped points.

    The first that are allowed and have never been run are taken. Uniform ones make up the rest.
    """
    space, chosen = ledger.space, dict[bytes, tuple[Floats, Floats]]()
    genomes = genomes[space.allowed(genomes)]
    for genome, point in zip(genomes, space.snap(genomes), strict=True):
        if len(chosen) < count and not ledger.of(point):
            chosen.setdefault(point.tobytes(), (genome, point))
    for point in space.sample(ledger.rng, count - len(chosen)):
        chosen.setdefault(point.tobytes(), (point, point))
    genomes, points = map(np.array, zip(*chosen.values(), strict=True))
    return genomes, points
