"""Choosing the configurations to race: local search on the expected improvement."""

import numpy as np

from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.configurators.smac.history import History
from l2o_baselines.configurators.smac.model import Model
from l2o_envs.core.arrays import Floats

K = dict(steps=4, nb=16, spread=0.25, pull=0.0, kick=2, far=0.0, uni=32, inc=0.5)


def promising(ledger: Ledger, history: History, model: Model, count: int) -> Floats:
    """The ends of some climbs, most of them from the incumbent and other good configurations."""
    space, rng = ledger.space, ledger.rng
    best = float(model.predict(ledger.incumbent[None])[0][0])

    def merit(points: Floats) -> Floats:
        gain = np.log(model.improvement(points, best) + 1e-300)
        return np.where(
            space.allowed(points),
            gain - K["pull"] * (points != ledger.incumbent).sum(axis=1),
            -np.inf,
        )

    known = history.points[-500:]
    pool = np.vstack([known, space.sample(rng, K["uni"])])
    leaders = pool[np.argsort(-merit(pool), kind="stable")[:count]]
    points = leaders[rng.integers(len(leaders), size=count)]
    points[rng.random(count) < K["inc"]] = ledger.incumbent
    for _ in range(K["kick"]):
        moved = space.mutate(points, rng, K["spread"])
        points = np.where(space.allowed(moved)[:, None], moved, points)
    merits = merit(points)
    for _ in range(K["steps"]):
        near = space.mutate(np.repeat(points, K["nb"], axis=0), rng, K["spread"])
        near_merits = merit(near)
        top = near_merits.reshape(count, -1).argmax(axis=1) + K["nb"] * np.arange(count)
        better = near_merits[top] > merits
        points[better], merits[better] = near[top[better]], near_merits[top[better]]
    return points[np.argsort(-merits, kind="stable")]
