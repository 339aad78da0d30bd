import numpy as np
import pytest
from scipy import stats

from l2o_agents.selection import ISAC
from l2o_agents.selection.isac import anderson_darling, g_means

BLOB = np.repeat([0, 1, 2], [150, 100, 20])
POINTS = np.array([[0, 0], [0.5, 0], [0.5, 0.3]])[BLOB]
POINTS += np.random.default_rng(0).normal(0, 0.02, POINTS.shape)


def fitted(**settings):
    return ISAC(**settings).fit(POINTS, 1 - np.eye(3)[BLOB], objective="minimize")


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_statistic_is_scipys_with_the_correction_for_small_samples():
    sample = np.random.default_rng(0).exponential(size=50)
    assert anderson_darling(sample) == pytest.approx(1.07 * stats.anderson(sample).statistic)


def test_g_means_finds_gaussian_blobs_and_leaves_each_whole():
    found = {frozenset(rows) for rows in g_means(POINTS)}
    assert found == {frozenset(np.flatnonzero(blob == BLOB)) for blob in range(3)}


def test_a_small_cluster_joins_the_nearest():
    assert fitted(min_cluster=10).predict([0.5, 0.3]) == ["solver_2"]
    assert fitted(min_cluster=30, reach=9).predict([0.5, 0.3]) == ["solver_1"]


def test_an_instance_far_from_every_cluster_gets_the_single_best():
    assert fitted().predict([[0.5, 0], [3, 0]]).tolist() == ["solver_1", "solver_0"]
