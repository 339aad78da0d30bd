"""What each member of a portfolio is, and what it adds."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from l2o_agents.selection.selector import Selector
from l2o_envs.core.parallel import Workers
from l2o_envs.scenarios.tuning.space import Values
from l2o_envs.scenarios.tuning.target import Target
from l2o_leaderboards.tuning.portfolios import selected_for_test


class Member(NamedTuple):
    """A member's active parameters that differ from the default, and its share of the test runs.

    It ``wins`` a run if it finishes and is the best. Of equal members the first does.
    """

    changes: Values
    wins: float


def members_of(target: Target, configurations: Sequence[Values], workers: Workers) -> list[Member]:
    """Describe a portfolio's members. It takes no runs beyond those that score the portfolio."""
    default = target.space.default_values
    firsts = [configurations[: slot + 1] for slot in range(len(configurations))]
    winners = np.array([target.test_costs(first, workers) for first in firsts]).argmin(axis=0)
    finished = [outcome.finished for outcome in target.test_outcomes(configurations, workers)]
    return [
        Member(
            {name: value for name, value in values.items() if value != default.get(name)},
            float(np.mean((winners == slot) & finished)),
        )
        for slot, values in enumerate(configurations)
    ]


def selected_cost(
    target: Target, configurations: Sequence[Values], selector: Selector | None, workers: Workers
) -> float | None:
    """The test result of running only the selected member, given a selector and the features."""
    if selector is None or (slots := selected_for_test(target, selector)) is None:
        return None
    chosen = dict(zip(target.test, slots.tolist(), strict=True))
    runs = [
        run
        for slot, values in enumerate(configurations)
        for run in target.test_runs(values, slot)
        if chosen[run.instance] == slot
    ]
    mean = fmean(map(target.cost, target.outcomes(runs, workers)))
    return -mean if target.maximize else mean
