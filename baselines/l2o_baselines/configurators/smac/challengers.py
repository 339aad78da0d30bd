"""Choosing the configurations to race, by local search on the expected improvement."""

from collections.abc import Callable

import numpy as np

from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.configurators.smac.history import History
from l2o_baselines.configurators.smac.model import Model, expected_improvement
from l2o_envs.core.arrays import Floats

#: How many of the latest configurations, and how many random ones, compete to start a climb.
_STARTS = 100
#: The share of the climbs that start from the incumbent.
_FROM_INCUMBENT = 0.25
#: Random moves before a climb, its steps, and the neighbours that a step compares.
_KICKS, _STEPS, _NEIGHBORS = 4, 3, 8
_SPREAD = 0.25


def promising(ledger: Ledger, history: History, model: Model, count: int) -> Floats:
    """The allowed ends of some short climbs, the best first."""
    space, rng = ledger.space, ledger.rng
    incumbent = model.predict_each(ledger.incumbent[None])

    def merit(points: Floats) -> Floats:
        # Rounding hides the last bits, which differ between machines and would break ties.
        gain = expected_improvement(incumbent - model.predict_each(points)).astype(np.float32)
        return np.where(space.allowed(points), gain, -np.inf)

    pool = np.vstack([history.points[-_STARTS:], space.sample(rng, _STARTS)])
    points = rng.choice(pool[np.argsort(-merit(pool), kind="stable")[:count]], count)
    points[rng.random(count) < _FROM_INCUMBENT] = ledger.incumbent
    for _ in range(_KICKS):
        moved = space.mutate(points, rng, _SPREAD)
        points = np.where(space.allowed(moved)[:, None], moved, points)
    return _climb(ledger, points, merit)


def _climb(ledger: Ledger, points: Floats, merit: Callable[[Floats], Floats]) -> Floats:
    merits = merit(points)
    for _ in range(_STEPS):
        near = _neighbors(ledger, points)
        near_merits = merit(near)
        top = near_merits.reshape(-1, _NEIGHBORS).argmax(axis=1)
        top += _NEIGHBORS * np.arange(len(points))
        better = near_merits[top] > merits
        points[better], merits[better] = near[top[better]], near_merits[top[better]]
    return points[np.argsort(-merits, kind="stable")]


def _neighbors(ledger: Ledger, points: Floats) -> Floats:
    """For each point in turn. The first of them takes a parameter back to its default."""
    space, rng = ledger.space, ledger.rng
    near = space.mutate(np.repeat(points, _NEIGHBORS, axis=0), rng, _SPREAD)
    columns = (rng.random(points.shape) * (points != space.default)).argmax(axis=1)
    restored = columns[:, None] == np.arange(len(space))
    near[::_NEIGHBORS] = space.snap(np.where(restored, space.default, points))
    return near
