"""How sure a figure is."""

import numpy as np

from l2o_envs.core.arrays import Floats

_RESAMPLES = 2000


def ratio_interval(above: Floats, below: Floats) -> tuple[float, float]:
    """A 95% bootstrap interval for the ratio of two sums of paired values."""
    rng, pairs = np.random.default_rng(0), np.array([above, below])
    draws = (rng.integers(len(above), size=len(above)) for _ in range(_RESAMPLES))
    sums = np.array([pairs[:, rows].sum(axis=1) for rows in draws])
    sums = sums[sums[:, 1] > 0]
    low, high = np.quantile(sums[:, 0] / sums[:, 1], [0.025, 0.975]).tolist()
    return low, high
