"""A ledger's runs as arrays, with the instances' hardness told apart from the noise."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from l2o_baselines.configurators.ledger import Ledger
from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.scenarios.tuning.actions import SHORTEST_CAP, Brief
from l2o_envs.scenarios.tuning.target import FAILED

#: A configuration that has finished this many runs is good enough to tell of the instances.
_ESTABLISHED = 3
#: The deviation of log runtimes that is assumed at first, and how many runs that guess is worth.
_PRIOR_NOISE, _PRIOR_RUNS = 0.5, 4
_SWEEPS = 10


class History(NamedTuple):
    """Every run so far.

    Attributes
    ----------
    points
        The configurations that have run.
    configurations, instances, scores, capped
        By run. A configuration is a row of ``points``.
    hardness
        By instance: the score that a good configuration can expect.
    noise
        The deviation of a score from what its configuration and its instance explain.
    """

    points: Floats
    configurations: Ints
    instances: Ints
    scores: Floats
    capped: Array
    hardness: Floats
    noise: float

    @property
    def excess(self) -> Floats:
        """By run: how far its score is above its instance's hardness."""
        return self.scores - self.hardness[self.instances]


def score(brief: Brief, costs: ArrayLike) -> Floats:
    """Costs on the scale where effects add up, which for runtimes is logarithmic."""
    if brief.cutoff is None:
        return np.clip(costs, -FAILED, FAILED)
    return np.log(np.maximum(costs, SHORTEST_CAP * brief.cutoff))


def read_history(ledger: Ledger) -> History:
    """Collect the runs, and fit each score as a configuration's effect plus an instance's."""
    brief = ledger.brief
    rows, instances, costs, capped = ledger.columns()
    scores = score(brief, costs)
    exact = ~capped & (scores < FAILED / 2)
    counts = np.bincount(rows, exact)
    used = exact & (counts[rows] >= min(_ESTABLISHED, counts.max()))
    hardness, squares, freedom = _two_way(
        rows[used], instances[used], scores[used], brief.instances
    )
    prior = _PRIOR_RUNS * _PRIOR_NOISE**2 if brief.cutoff else 0
    noise = np.sqrt((squares + prior) / (freedom + _PRIOR_RUNS))
    points = np.frombuffer(b"".join(ledger.results)).reshape(-1, len(ledger.space))
    return History(points, rows, instances, scores, capped, hardness, float(noise))


def _two_way(rows: Ints, columns: Ints, scores: Floats, count: int) -> tuple[Floats, float, int]:
    """Least squares by backfitting: the columns' effects, the squared error and its freedom."""
    if not len(scores):
        return np.zeros(count), 0.0, 0
    rows = np.unique(rows, return_inverse=True)[1]
    in_row, in_column = np.bincount(rows), np.bincount(columns, minlength=count)
    effects = np.zeros(len(in_row))
    for _ in range(_SWEEPS):
        hardness = np.bincount(columns, scores - effects[rows], count) / np.maximum(in_column, 1)
        effects = np.bincount(rows, scores - hardness[columns]) / in_row
    squares = float(np.sum((scores - effects[rows] - hardness[columns]) ** 2))
    freedom = len(scores) - len(in_row) - int(np.count_nonzero(in_column)) + 1
    return np.where(in_column > 0, hardness, scores.mean()), squares, max(freedom, 0)
