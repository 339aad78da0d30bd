import numpy as np
import pytest
from scipy import stats

from l2o_baselines.configurators.irace import IteratedRace
from l2o_baselines.configurators.irace_model import Model


@pytest.fixture
def space(make_target):
    return make_target().space


def test_children_follow_a_truncated_normal_and_the_chances(space):
    model = Model.around(space, space.default, 0.3).narrowed(space, 64, 0.4)
    points = model.draw(space, np.random.default_rng(0), 3000)
    step, mode = (space.names.index(name) for name in ("step", "mode"))
    mean, deviation = space.default[step], 0.3 / 64 ** (1 / 6)
    normal = stats.truncnorm(-mean / deviation, (1 - mean) / deviation, mean, deviation)
    assert stats.kstest(points[:, step], normal.cdf).pvalue > 0.01
    shares = np.bincount((points[:, mode] * 3).astype(int)) / len(points)
    np.testing.assert_allclose(shares, [0.6, 0.2, 0.2], atol=0.03)


def test_a_soft_restart_widens_a_model_but_not_beyond_the_first(space):
    first = Model.around(space, space.default, 0.5)
    narrow = first.narrowed(space, 64, 1).narrowed(space, 64, 1).narrowed(space, 64, 1)
    assert (narrow.chances[first.chances > 0] > 0).all()
    wider = narrow.restarted(space, 64, 0.5)
    assert wider.deviation == pytest.approx(4 * narrow.deviation)
    assert wider.restarted(space, 64, 0.5).deviation == pytest.approx(0.25)
    assert (wider.chances.max(axis=1) < narrow.chances.max(axis=1)).all()
    np.testing.assert_equal(wider.chances > 0, first.chances > 0)
    np.testing.assert_allclose(wider.chances.sum(axis=1), 1)


def test_later_candidates_gather_at_the_optimum(make_target, play):
    log = play(IteratedRace(), make_target("reals", quality=True, runs=1500, noise=0.1)).log
    tried = np.array(list(dict.fromkeys(tuple(entry.values.values()) for entry in log.entries)))
    assert np.abs(tried[-20:] - 0.3).mean() < 0.4 * np.abs(tried[:20] - 0.3).mean()


def test_capping_buys_more_candidates(make_target, play):
    def tried(capping):
        log = play(IteratedRace(capping=capping), make_target(runs=40)).log
        return len({tuple(entry.values.items()) for entry in log.entries})

    assert tried(True) > tried(False)
