"""The schedule for one instance, from the recorded runs of instances like it.

As in SUNNY (Amadini et al., 2014) neighbours decide the schedule, and as in Run2Survive (Tornede et
al., 2020) whole runtime distributions count. The recorded times are blurred, because slices that
are cut to fit them exactly fail on new instances.
"""

from functools import lru_cache

import numpy as np

from l2o_agents.selection.schedules import Runs, best_slices
from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.scenarios.scenario import PENALTY

#: The scale of the logistic noise on a log runtime, in standard deviations, for one neighbour.
BLUR = 0.2
#: How many solvers are tried as the one to commit to.
FINALISTS = 2
#: The share of the expected cost that a slice must save.
LEAST_GAIN = 0.02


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
    if not weights.any():
        return None
    drawn, shares = _draw(times, weights / weights.sum(), samples)
    in_time = drawn + spent <= 1
    telling = in_time.any(axis=1) & (drawn >= tried).all(axis=1)
    if not telling.any():
        return None
    runs = Runs(drawn[telling], shares[telling] / shares[telling].sum(), spent)
    costs = runs.weights @ np.where(in_time, drawn, PENALTY)[telling]
    options = [
        (*best_slices(runs, runs.times[:, last].copy(), 1.0, LEAST_GAIN), last)
        for last in np.argsort(costs, stable=True)[:FINALISTS].tolist()
    ]
    slices, _, last = min(options, key=lambda option: option[1])
    return slices, last


def log_times(times: Floats) -> Floats:
    """The logarithm of shares of the cutoff, which hardly tells the very short ones apart."""
    logs: Floats = np.log(times + 1e-3)
    return logs


def _draw(times: Floats, weights: Floats, samples: int) -> tuple[Floats, Floats]:
    """Blurred runs, by systematic sampling, and their weights."""
    _, solvers, repetitions = times.shape
    # Unlikely instances are drawn more often than their due, because their timeouts are costly.
    roots = np.sqrt(weights)
    rows = np.searchsorted(np.cumsum(roots), (np.arange(samples) + 0.5) / samples * roots.sum())
    picks, noise = _luck(samples, solvers, repetitions)
    drawn = times.reshape(len(times), -1)[rows[:, None], picks]
    shares = roots[rows] / roots[rows].sum()

    # An instance's hardness is blurred for all solvers alike: they must not look more diverse
    # than they are. The width shrinks with the number of neighbours, as in Silverman's rule, and
    # with the repetitions, which bring the solvers' real noise.
    logs = log_times(np.minimum(drawn, 2))
    hardness = logs.mean(axis=1, keepdims=True)
    parts = np.hstack([hardness, logs - hardness])
    spread = np.sqrt(shares @ (parts - shares @ parts) ** 2)
    blur = noise * (BLUR * spread * (weights @ weights) ** 0.2 / repetitions)
    return drawn * np.exp(blur[:, :1] + blur[:, 1:]), shares


@lru_cache(maxsize=4)
def _luck(samples: int, solvers: int, repetitions: int) -> tuple[Ints, Floats]:
    """Each solver's repetition, and logistic noise. Every decision uses the same."""
    rng = np.random.default_rng(0)
    # Draws that follow each other are mostly of one instance, so they take its repetitions in turn.
    turns = np.argsort(rng.random((samples // repetitions + 1, repetitions, solvers)), axis=1)
    picks = np.arange(solvers) * repetitions + turns.reshape(-1, solvers)[:samples]
    return picks, rng.logistic(size=(samples, 1 + solvers))
