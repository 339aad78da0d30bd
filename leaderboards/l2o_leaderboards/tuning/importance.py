"""Which parameters mattered: ablation (Fawcett and Hoos, 2016) on a model of the runs.

As in Biedenkapp et al. (2017), a forest stands in for the solver, so it costs no further runs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from l2o_envs.core.arrays import Floats
from l2o_envs.core.forest.censored import grow_censored_forest
from l2o_envs.scenarios.tuning.log import Log
from l2o_envs.scenarios.tuning.space import Value

#: The model sees at most this many runs, spread evenly over the episode.
_MOST_RUNS = 5000


class Change(NamedTuple):
    """A parameter that tuning changed, and its estimated share of the gain.

    A value is ``None`` where the parameter is inactive.
    """

    parameter: str
    default: Value
    tuned: Value
    share: float


def changes(log: Log) -> list[Change]:
    """Go from the default to the incumbent, each time by the change that helps most."""
    space, goal = log.brief.space, log.points[0]
    before, after = space.default_values, log.incumbents[0]
    left = [c for c, name in enumerate(space.names) if before.get(name) != after.get(name)]
    if not left or not log.entries:
        return []
    predict, here, gains = _model(log), space.default, {}
    while left:
        steps = np.where(np.eye(len(space), dtype=bool)[left], goal, here)
        costs = predict(np.vstack([here, steps]))
        # An inactive parameter has no effect yet, and waits for the change that activates it.
        counts = space.active(steps)[range(len(left)), left] & space.allowed(steps)
        best = int(np.where(counts, costs[1:], np.inf).argmin())
        gains[space.names[left.pop(best)]], here = max(costs[0] - costs[1 + best], 0), steps[best]
    total = sum(gains.values()) or 1
    found = [Change(n, before.get(n), after.get(n), float(g / total)) for n, g in gains.items()]
    return sorted(found, key=lambda change: -change.share)


def _model(log: Log) -> Callable[[Floats], Floats]:
    """Predicts a configuration's log runtime or quality rank, relative to each instance's own."""
    space, entries = log.brief.space, log.entries[:: 1 + len(log.entries) // _MOST_RUNS]
    keys = [tuple(entry.values.items()) for entry in entries]
    points = {key: space.encode(dict(key)) for key in set(keys)}
    instances = np.array([entry.instance for entry in entries])
    costs = np.array([entry.cost for entry in entries])
    capped = np.array([entry.capped for entry in entries])
    costs = np.log(costs + log.brief.cutoff * 1e-6) if log.brief.cutoff else rankdata(costs)
    counts = np.bincount(instances, ~capped) + 1  # one more run at the mean of all
    levels = (np.bincount(instances, costs * ~capped) + costs.mean()) / counts
    design = space.design([points[key] for key in keys])
    forest, _ = grow_censored_forest(
        design, costs - levels[instances], capped, trees=100, max_features=1 / 3, min_leaf=3
    )
    return lambda points: forest.predict(space.design(space.snap(points)))[:, 0]
