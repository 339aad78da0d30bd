"""Schedules of time slices that minimise the PAR10 of weighted runs.

Slices are inserted greedily, after Streeter and Smith (2008), but by their exact effect on the
penalised cost. Each is then taken out in turn, and replaced by the best one there is.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.jit import allocating_kernel, inline, kernel
from l2o_envs.scenarios.menu import SLICES
from l2o_envs.scenarios.scenario import PENALTY
from l2o_envs.scenarios.table import RunTable

_LENGTHS = np.array(SLICES)
_LEVELS = len(SLICES)
_MOST_SLICES = 8
_PASSES = 2


class Runs(NamedTuple):
    """What may happen on an instance. Times are shares of the cutoff, infinite for a timeout.

    Attributes
    ----------
    times
        By run and solver.
    weights
        By run. They sum to 1.
    spent
        The time that has gone before the schedule starts.
    """

    times: Floats
    weights: Floats
    spent: float = 0.0


def presolving_schedule(
    table: RunTable,
    afterwards: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    budget: float = 0.1,
    least_gain: float = 0.01,
) -> list[tuple[int, int]]:
    """The slices to try before anything else, as (solver, level) for ``menu.try_for``.

    Parameters
    ----------
    afterwards
        By instance, and perhaps repetition: the time that the rest of the policy takes, feature
        costs included. Anything above the cutoff is a timeout. Times of choices made on held-out
        instances are best, because a selector looks flawless on those it was fitted to.
    weights
        By instance.
    budget
        The share of the cutoff that the slices may take together.
    least_gain
        The share of the PAR10 on solvable runs that a slice must save.
    """
    if (cutoff := table.menu.cutoff) is None:
        return []
    count, solvers, repetitions = table.performance.shape
    times = np.ascontiguousarray(table.performance.transpose(0, 2, 1).reshape(-1, solvers) / cutoff)
    rest = np.broadcast_to(np.reshape(afterwards, (count, -1)), (count, repetitions)).ravel()
    shares = np.repeat(np.ones(count) if weights is None else weights, repetitions)
    runs = Runs(times, shares / shares.sum())
    return best_slices(runs, rest / cutoff, float(budget), float(least_gain))[0]


@allocating_kernel
def best_slices(
    runs: Runs, last: Floats, budget: float, least_gain: float
) -> tuple[list[tuple[int, int]], float]:
    """The slices to try before a last step that takes the times ``last``, and the mean cost."""
    slices = [(0, 0)][:0]
    stages, ends = np.empty(len(last), np.int64), np.empty(len(last))
    cost = _play(runs, last, slices, stages, ends)
    for row in range(len(last)):
        if runs.spent + min(runs.times[row].min(), last[row]) > 1:
            cost -= runs.weights[row] * PENALTY
    least = max(least_gain * cost, 1e-9)
    for _ in range(_PASSES):
        while len(slices) < _MOST_SLICES and _insert(runs, last, slices, budget, least):
            pass
        for old in slices.copy():
            slices.remove(old)
            _insert(runs, last, slices, budget, least)
    # A longer slice that was put in front leaves a solver's shorter one with nothing to solve.
    longest, useful = np.full(runs.times.shape[1], -1), slices[:0]
    for solver, level in slices:
        if level > longest[solver]:
            longest[solver] = level
            useful.append((solver, level))
    return useful, _play(runs, last, useful, stages, ends)


@inline
def _penalised(time: float) -> float:
    return time if time <= 1 else PENALTY


@allocating_kernel
def _play(
    runs: Runs, last: Floats, slices: list[tuple[int, int]], stages: Ints, ends: Floats
) -> float:
    """Note how many slices each run fails in and when it ends, and return the mean cost."""
    cost = 0.0
    for row in range(len(last)):
        stage, start, time = 0, runs.spent, last[row]
        for solver, level in slices:
            if runs.times[row, solver] <= _LENGTHS[level]:
                time = runs.times[row, solver]
                break
            stage, start = stage + 1, start + _LENGTHS[level]
        stages[row], ends[row] = stage, start + time
        cost += runs.weights[row] * _penalised(start + time)
    return cost


@allocating_kernel
def _insert(
    runs: Runs, last: Floats, slices: list[tuple[int, int]], budget: float, least: float
) -> bool:
    """Insert the slice that saves most, where it saves most, if that is more than ``least``."""
    stages, ends = np.empty(len(last), np.int64), np.empty(len(last))
    _play(runs, last, slices, stages, ends)
    shape = len(slices) + 2, runs.times.shape[1], _LEVELS
    saved, solved = np.zeros(shape), np.zeros(shape)
    _tally(runs, stages, ends, np.empty(_LEVELS), saved, solved)
    start = runs.spent
    for _, level in slices:
        start += _LENGTHS[level]
    room, best = min(1, runs.spent + budget) - start, (-1, 0, 0)
    for place in range(len(slices), -1, -1):
        for solver in range(shape[1]):
            for level in range(_LEVELS):
                # A new slice also meets all the runs that fail in later ones.
                saved[place, solver, level] += saved[place + 1, solver, level]
                solved[place, solver, level] += solved[place + 1, solver, level]
                gain = saved[place, solver, level] - start * solved[place, solver, level]
                if gain > least and _LENGTHS[level] <= room:
                    least, best = gain, (place, solver, level)
        if place:
            start -= _LENGTHS[slices[place - 1][1]]
    if best[0] >= 0:
        slices.insert(best[0], best[1:])
    return best[0] >= 0


@kernel
def _tally(
    runs: Runs, stages: Ints, ends: Floats, delayed: Floats, saved: Floats, solved: Floats
) -> None:
    """By stage, solver and level: what a slice at time 0 would save, and the weight it solves."""
    for row, stage in enumerate(stages):
        weight, cost = runs.weights[row], _penalised(ends[row])
        for level in range(_LEVELS):
            delayed[level] = _penalised(ends[row] + _LENGTHS[level])
        for solver, time in enumerate(runs.times[row]):
            for level in range(_LEVELS):
                fits = time <= _LENGTHS[level]
                saved[stage, solver, level] += weight * (cost - (time if fits else delayed[level]))
                solved[stage, solver, level] += weight * fits
