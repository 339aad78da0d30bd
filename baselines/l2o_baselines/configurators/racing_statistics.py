"""The tests by which a race drops candidates. A table has a row per task, a column per candidate.

They run after every step of a race, so they call ``scipy.special`` and not ``scipy.stats``, whose
checks of their arguments cost more than a surrogate's run.
"""

import math

import numpy as np
from scipy.special import chdtrc, stdtr

from l2o_envs.core.arrays import Floats


def midranks(costs: Floats) -> Floats:
    """Each row's ranks from 1. Equal costs share the mean of theirs."""
    forwards = costs.argsort(kind="stable").argsort()
    backwards = costs[:, ::-1].argsort(kind="stable").argsort()[:, ::-1]
    return (forwards + backwards) / 2 + 1


def friedman(ranks: Floats) -> float:
    """The p-value of all candidates being alike, corrected for ties."""
    tasks, candidates = ranks.shape
    centred = ranks - (candidates + 1) / 2
    total = np.square(centred).sum()
    if total == 0 or tasks < 2:
        return 1.0
    statistic = (candidates - 1) * np.square(centred.sum(axis=0)).sum() / total
    return float(chdtrc(candidates - 1, statistic))


def conover(ranks: Floats, best: int) -> Floats:
    """The two-sided p-value of each candidate's rank sum being like the best's (Conover, 1999)."""
    tasks, candidates = ranks.shape
    sums, freedom = ranks.sum(axis=0), (tasks - 1) * (candidates - 1)
    variance = 2 * (tasks * np.square(ranks).sum() - np.square(sums).sum()) / freedom
    return _two_sided(sums - sums[best], math.sqrt(max(variance, 0)), freedom)


def paired_t(costs: Floats, best: int) -> Floats:
    """The two-sided p-value of each candidate's mean cost being like the best's."""
    differences, tasks = costs - costs[:, [best]], len(costs)
    error = differences.std(axis=0, ddof=1) / math.sqrt(tasks)
    return _two_sided(differences.mean(axis=0), error, tasks - 1)


def _two_sided(difference: Floats, error: Floats | float, freedom: int) -> Floats:
    """A difference that never varies is certain, unless it is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.where(difference == 0, 0, np.abs(difference) / error)
    return np.asarray(2 * stdtr(freedom, -t))
