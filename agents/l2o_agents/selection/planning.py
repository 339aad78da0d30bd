"""The schedule for one instance, from the recorded runs of instances like it.

As in SUNNY (Amadini et al., 2014) neighbours decide the schedule, and as in Run2Survive (Tornede et
al., 2020) whole runtime distributions count. The recorded times are blurred, because slices that
are cut to fit them exactly fail on new instances.
"""

import numpy as np

from l2o_agents.selection.schedules import Runs, best_slices
from l2o_envs.core.arrays import Floats
from l2o_envs.core.jit import allocating_kernel
from l2o_envs.core.random import Stream, below, uniform
from l2o_envs.scenarios.scenario import PENALTY

_QUANTILES = (np.arange(256) + 0.5) / 256
_ODDS = _QUANTILES / (1 - _QUANTILES)
#: Log-logistic factors on a runtime: one for each solver, and one that all of them share.
_OWN_BLUR, _SHARED_BLUR = np.round(_ODDS**0.3, 4), np.round(_ODDS**0.15, 4)
#: How many solvers are tried as the one to commit to.
_FINALISTS = 2
#: The share of the expected cost that a slice must save.
_LEAST_GAIN = 0.01


def best_schedule(
    times: Floats, weights: Floats, tried: Floats, spent: float, samples: int
) -> tuple[list[tuple[int, int]], int] | None:
    """The slices to try and the solver to commit to, or ``None`` if no run gives a hint.

    Parameters
    ----------
    times
        By instance, solver and repetition, as shares of the cutoff. A timeout is infinite.
    weights
        By instance.
    tried, spent
        Each solver's longest slice in vain, and the time gone.
    samples
        How many runs to draw.
    """
    rng = np.zeros(1, np.uint64)
    runs = _draw(times, weights, tried, spent, samples, rng)
    if not len(runs.weights):
        return None
    costs = runs.weights[:, None] * np.where(runs.times + spent <= 1, runs.times, PENALTY)
    options = [
        (*best_slices(runs, runs.times[:, last].copy(), 1.0, _LEAST_GAIN), last)
        for last in np.argsort(costs.sum(axis=0), stable=True)[:_FINALISTS].tolist()
    ]
    slices, _, last = min(options, key=lambda option: option[1])
    return slices, last


@allocating_kernel
def _draw(
    times: Floats, weights: Floats, tried: Floats, spent: float, samples: int, rng: Stream
) -> Runs:
    """Draw blurred runs by systematic sampling, and keep those that agree with the failures."""
    # Unlikely instances are drawn more often than their due, because their timeouts are costly.
    chances = np.sqrt(weights)
    chances *= samples / chances.sum()
    _, solvers, repetitions = times.shape
    drawn, shares = np.empty((samples + 1, solvers)), np.empty(samples + 1)
    count, due = 0, uniform(rng)
    for instance, chance in enumerate(chances):
        due += chance
        while due >= 1:
            due -= 1
            shared, possible = _SHARED_BLUR[below(rng, len(_SHARED_BLUR))], True
            for solver in range(solvers):
                time = times[instance, solver, below(rng, repetitions)]
                drawn[count, solver] = time * shared * _OWN_BLUR[below(rng, len(_OWN_BLUR))]
                possible &= drawn[count, solver] > tried[solver] or tried[solver] == 0
            if possible and drawn[count].min() + spent <= 1:
                shares[count] = weights[instance] / chance
                count += 1
    return Runs(drawn[:count], shares[:count] / shares[:count].sum(), spent)
