"""Summaries of many numbers that do not depend on their unit."""

import math
from typing import NamedTuple, SupportsFloat

import numpy as np

from l2o_envs.core.arrays import Array, Floats
from l2o_envs.core.jit import kernel

type Features = dict[str, float]

#: Lengths within this share of each other are tied. A lattice's are seldom equal to the bit.
TIE = 1e-4


class Summary(NamedTuple):
    """The shape of a distribution. The deviation and the quantiles are divided by the mean."""

    variation: float
    skew: float
    low: float  #: the first decile
    median: float
    high: float  #: the last decile
    max: float


def summary_names(subject: str) -> tuple[str, ...]:
    """The features that ``summarize`` gives."""
    return tuple(f"{subject}_{statistic}" for statistic in Summary._fields)


def summarize(subject: str, lengths: Floats) -> Features:
    """The ``Summary`` of some lengths, as features. Quantiles take the lower of two values."""
    return dict(zip(summary_names(subject), _summary(np.sort(lengths)), strict=True))


def ratio(part: SupportsFloat, whole: SupportsFloat) -> float:
    """A quotient, or NaN if there is nothing to divide by."""
    return float(part) / float(whole) if whole else math.nan


def share(chosen: Array) -> float:
    """The share of true values, several times faster than ``mean`` on small arrays."""
    return int(np.count_nonzero(chosen)) / chosen.size


@kernel
def moments(values: Floats) -> tuple[float, float, float]:
    """The mean, the standard deviation and the skew."""
    mean = second = third = 0.0
    for value in values:
        mean += value
    mean /= len(values)
    for value in values:
        second += (value - mean) ** 2
        third += (value - mean) ** 3
    deviation = math.sqrt(second / len(values))
    varied = deviation > TIE * abs(mean)
    return mean, deviation, third / len(values) / deviation**3 if varied else math.nan


def variation(values: Floats) -> float:
    """The standard deviation over the mean."""
    mean, deviation, _ = moments(values)
    return ratio(deviation, mean)


@kernel
def _summary(ascending: Floats) -> tuple[float, float, float, float, float, float]:
    (mean, deviation, skew), last = moments(ascending), len(ascending) - 1
    low, median, high = ascending[last // 10], ascending[last // 2], ascending[9 * last // 10]
    return deviation / mean, skew, low / mean, median / mean, high / mean, ascending[last] / mean
