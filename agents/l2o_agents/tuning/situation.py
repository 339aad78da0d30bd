"""What the network sees of a search. Nothing in it tells where in the space the search is."""

import math
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from l2o_agents.tuning.duel import Challenger, Duel
from l2o_agents.tuning.proposals import PROPOSALS
from l2o_envs.core.arrays import Array

#: Counts are shown as the logarithm of their ratio to this.
_SOME = 8
_BOUND = 5.0


class Setting(NamedTuple):
    """The target, the budget and the incumbent.

    Attributes
    ----------
    runs_left
        How many more runs like the incumbent's the budget has room for.
    timed, unit
        Whether costs are runtimes, and if so, the duel's unit.
    size, unordered
        How many parameters there are, and the share of the categorical ones.
    stagnation
        The share of the budget that has gone since the last promotion.
    evidence, lead, departure
        The incumbent's runs, its mean gain over the default, and the parameters that differ.
    """

    remaining: float
    runs_left: float
    timed: float
    unit: float
    noise: float
    size: float
    unordered: float
    promotions: float
    stagnation: float
    evidence: float
    lead: float
    departure: float


class Race(NamedTuple):
    """The challenger, or all zeros if there is none.

    Attributes
    ----------
    runs, coverage, complete
        Its tasks, their share of the incumbent's, and whether there are no others.
    gain, t_value, balance
        Its mean gain, the same in standard errors, and its wins less its losses, per task.
    unfinished
        The share of its runs that were capped or failed.
    hardness
        How much worse than usual the incumbent did on these tasks, which may be bad luck.
    distance
        The parameters in which it differs from the incumbent.
    """

    present: float = 0.0
    runs: float = 0.0
    coverage: float = 0.0
    complete: float = 0.0
    gain: float = 0.0
    t_value: float = 0.0
    balance: float = 0.0
    unfinished: float = 0.0
    hardness: float = 0.0
    distance: float = 0.0


FEATURES = (
    *Setting._fields,
    *Race._fields,
    *(f"{move.name.lower()}_{rate}" for rate in ("survival", "success") for move in PROPOSALS),
)


def situation(duel: Duel) -> Array:
    """The values of ``FEATURES``, each of the order of 1."""
    race = _race(duel, duel.challenger) if duel.challenger else Race()
    rates = [4 * share - 1 for share in duel.survival] + [4 * share for share in duel.success]
    return np.clip([*_setting(duel), *race, *rates], -_BOUND, _BOUND).astype(np.float32)


def _setting(duel: Duel) -> Setting:
    ledger, space, budget = duel.ledger, duel.ledger.space, duel.ledger.brief.budget
    timed, left = ledger.brief.cutoff is not None, max(ledger.remaining, 0)
    work = fmean([result.work for result in duel.record.values()] or [budget])
    return Setting(
        remaining=2 * left / budget - 1,
        runs_left=_count(left / work / 32) / 2,
        timed=timed,
        unit=timed * duel.unit,
        noise=2 * (duel.noise - 1),
        size=_count(len(space) / 2),
        unordered=1 - np.count_nonzero(space.ordered) / len(space),
        promotions=math.log1p(duel.promotions) - 1,
        stagnation=3 * (ledger.spent - duel.changed_at) / budget,
        evidence=_count(len(duel.record)),
        lead=-fmean(duel.gains(ledger.of(space.default)) or [0]),
        departure=math.log1p(np.count_nonzero(ledger.incumbent != space.default)) / 2,
    )


def _race(duel: Duel, rival: Challenger) -> Race:
    gains = duel.gains(rival.results)
    runs, mean = len(gains), fmean(gains)
    # Two imagined tasks with the usual noise keep a few lucky runs from looking certain.
    squares = 2 * duel.noise**2 + sum((gain - mean) ** 2 for gain in gains)
    levels = {task: duel.level(result) for task, result in duel.record.items()}
    return Race(
        present=1.0,
        runs=_count(runs),
        coverage=runs / len(duel.record),
        complete=runs >= duel.ledger.task_limit,
        gain=mean,
        t_value=mean * math.sqrt(runs * (runs + 1) / (squares + 1e-9)),
        balance=sum((gain > 0) - (gain < 0) for gain in gains) / runs,
        unfinished=3 * sum(r.capped or r.failed for r in rival.results.values()) / runs,
        hardness=math.tanh(
            (median(levels[task] for task in rival.results) - median(levels.values())) / duel.unit
        ),
        distance=math.log(np.count_nonzero(rival.point != duel.ledger.incumbent)) / 2,
    )


def _count(number: float) -> float:
    return math.log(max(number, 0.1) / _SOME)
