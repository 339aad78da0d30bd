from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from l2o_envs.scenarios.hardening.gauge import Tally
from l2o_leaderboards import harden


@pytest.fixture(scope="module")
def report_of():
    """A report whose instances each have one run, or whose lone instance has them all."""
    report = harden("tsp-lk", n=8, count=1, budget=1, test_seeds=1)

    def of(before, after, lone=False):
        runs = [[Tally(*run, 1) for run in side] for side in (before, after)]
        groups = [runs] if lone else [([x], [y]) for x, y in zip(*runs, strict=True)]
        pairs = [report.pairs[0]._replace(runs_before=x, runs_after=y) for x, y in groups]
        return replace(report, pairs=pairs)

    return of


@pytest.mark.parametrize("lone", [False, True])
def test_the_interval_is_scipys_for_a_ratio_of_ratios(report_of, lone):
    sums = np.random.default_rng(0).exponential([[1], [1], [9], [2]], (4, 40))
    expected = stats.bootstrap(
        sums,
        lambda a, b, c, d, axis: c.sum(axis) / d.sum(axis) / (a.sum(axis) / b.sum(axis)),
        paired=True,
        method="percentile",
        random_state=0,
    ).confidence_interval
    report = report_of(sums[:2].T, sums[2:].T, lone)
    assert report.factor_interval == pytest.approx(tuple(expected), rel=0.06)


def test_starts_without_a_gap_leave_the_factor_open(report_of):
    assert report_of([(0, 1)] * 2, [(3, 1)] * 2).figures()["factor"] is None
    assert report_of([(0, 1)] * 2, [(3, 1)] * 2).factor_interval is None
    assert report_of([(0, 1), (1, 1)], [(3, 1)] * 2).factor_interval == (3, None)


def test_one_run_gives_no_interval(report_of):
    assert report_of([(1, 1)], [(3, 1)]).factor_interval is None
