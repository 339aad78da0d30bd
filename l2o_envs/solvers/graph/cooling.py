"""The schedule of an annealing that sweeps over the vertices, in runs that fill the budget."""

import math
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Records
from l2o_envs.core.clock import Clock
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.random import Stream, word

#: The most vertices that are visited between two looks at the clock.
BLOCK = 4096
#: The share of a run, at its end, in which the temperature falls from cold to 0.
_QUENCH = 0.03
#: Toward the unit of temperature, no vertex counts for more than so many times the median.
_OUTLIER = 10
_BITS = 11
#: Quantiles of the exponential distribution, which spare a logarithm at each visit.
_EXPONENTIALS = np.round(-np.log((np.arange(2**_BITS) + 0.5) / 2**_BITS), 6)
_RUN = np.dtype([("start", "i8"), ("next_vertex", "i8"), ("temperature", "f8")])


class Cooling(NamedTuple):
    """A run's first and last temperature, its longest time in ticks, and where it stands."""

    hot: float
    cold: float
    longest: float
    run: Records
    exponentials: Floats


def typical(sizes: Floats) -> float:
    """The mean of those above 0. A few huge ones, which forbid a choice, must not heat the rest."""
    if not len(positive := sizes[sizes > 0]):
        return 0.0
    return float(np.minimum(sizes, _OUTLIER * np.median(positive)).sum() / len(positive))


def new_cooling(hot: float, cold: float, longest: float, clock: Clock) -> Cooling:
    """A schedule whose first sweep is at 0, so that there is a good solution early."""
    run = np.array([(clock.meter["ticks"][0], 0, 0.0)], _RUN)
    return Cooling(hot, cold, longest, run, _EXPONENTIALS)


@kernel
def cool(cooling: Cooling, clock: Clock) -> None:
    """Set the temperature of the next sweep. After a sweep at 0, a new run may begin."""
    run, meter = cooling.run[0], clock.meter[0]
    left = max(float(meter.horizon - run.start), 1.0)
    progress = (meter.ticks - run.start) * math.ceil(left / cooling.longest) / left
    if progress >= 1 and run.temperature == 0:
        run.start, progress = meter.ticks, 0.0
    falling = cooling.hot + (cooling.cold - cooling.hot) * progress
    run.temperature = falling * min(max((1 - progress) / _QUENCH, 0.0), 1.0)


@inline
def accepts(cooling: Cooling, temperature: float, gain: float, rng: Stream) -> bool:
    """Metropolis's test."""
    return bool(gain > -temperature * cooling.exponentials[word(rng) >> np.uint64(64 - _BITS)])
