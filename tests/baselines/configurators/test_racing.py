from collections import Counter

import numpy as np
import pytest
from scipy import stats

from l2o_baselines.configurators.racing import FRace, Race
from l2o_baselines.configurators.racing_statistics import conover, friedman, midranks, paired_t
from l2o_envs.scenarios.tuning.target import FAILED


@pytest.fixture(params=[(4, 3), (8, 5), (30, 12)])
def costs(request):
    """Rounded, so that there are ties."""
    means = np.linspace(0, 2, request.param[1])
    return np.random.default_rng(0).normal(means, 1, request.param).round()


def test_ranks_and_friedmans_test_agree_with_scipy(costs):
    np.testing.assert_equal(midranks(costs), stats.rankdata(costs, axis=1))
    assert friedman(midranks(costs)) == pytest.approx(stats.friedmanchisquare(*costs.T).pvalue)


def test_the_t_test_agrees_with_scipy(costs):
    expected = stats.ttest_rel(costs[:, 1:], costs[:, :1]).pvalue
    np.testing.assert_allclose(paired_t(costs, 0), [1, *expected])


def test_conovers_test_is_the_least_significant_difference_of_an_anova_on_ranks(costs):
    ranks = stats.rankdata(costs, axis=1)
    residuals = ranks - ranks.mean(axis=0) - ranks.mean(axis=1, keepdims=True) + ranks.mean()
    freedom = (ranks.shape[0] - 1) * (ranks.shape[1] - 1)
    error = np.sqrt(2 * np.square(residuals).sum() / freedom / len(ranks))
    t = np.abs(ranks.mean(axis=0) - ranks[:, 0].mean()) / error
    np.testing.assert_allclose(conover(ranks, 0), 2 * stats.t.sf(t, freedom))


@pytest.mark.parametrize("by_rank", [False, True])
def test_a_constant_gap_is_significant_and_a_tie_is_not(by_rank):
    race = Race(np.eye(3), 0, by_rank)
    race.record(np.arange(-3.0, 3)[:, None] + [1, 0, 0])
    assert race.beaten(0.05).tolist() == [True, False, False]
    race.drop(race.beaten(0.05))
    assert not race.beaten(0.05).any()
    np.testing.assert_equal(race.ranks(), 1.5)


def test_a_failure_outweighs_better_ranks():
    race = Race(np.eye(2), 0, by_rank=True)
    race.record(np.array([[0, 1], [0, 1], [0, 1], [FAILED, 1]]))
    assert race.order().tolist() == [1, 0]


def hold(racing, make_target, drive, elites, challengers, seen, quality):
    """Race values of a parameter whose best is 0.3. Returns their runs, the living and the log."""
    target = make_target("single", quality, runs=1000, noise=0.01)
    old, new = (target.space.snap(np.array(values)[:, None]) for values in (elites, challengers))

    def search(ledger):
        yield from ledger.costs(old, range(seen))
        yield from ledger.promote(old[0])
        return (yield from racing.race(ledger, old, new, ledger.remaining, patience=3))

    living, log = drive(search, target)
    assert log.incumbents[0]["x0"] == [*elites, *challengers][living[0]]
    return Counter(entry.values["x0"] for entry in log.entries), living.tolist(), log


def test_an_elite_stays_until_the_others_have_run_all_its_tasks(make_target, drive):
    runs, living, _ = hold(FRace(), make_target, drive, [0.6], [0.3, 0.8], 20, quality=True)
    assert living == [1]
    assert runs == {0.6: 21, 0.3: 21, 0.8: 5}


def test_a_challenger_is_capped_at_the_elites_median_and_dropped(make_target, drive):
    racing = FRace(capping=True, slack=1.5)
    runs, living, log = hold(racing, make_target, drive, [0.4, 0.45, 0.7], [0.9, 0.3], 3, False)
    assert (runs[0.9], living[0]) == (1, 4)
    slow = next(entry for entry in log.entries if entry.values["x0"] == 0.9)
    middle = log.entries[log.entries.index(slow) - 2]
    assert middle.values["x0"] == 0.45
    assert slow.capped
    assert slow.work == pytest.approx(1.5 * middle.cost, rel=0.01)
