import dataclasses

import numpy as np
import pytest
from scipy import stats

from l2o_baselines.configurators.revac import Revac
from l2o_baselines.configurators.revac_density import Density
from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.scenario import Outcome


def test_draws_lie_between_neighbouring_values_mirrored_at_the_ends(make_target):
    density = Density(make_target("single").space, np.array([[0.1], [0.2], [0.4]]), reach=1)
    drawn = density.draw(np.random.default_rng(0), 20_000)
    # The intervals are (-0.1, 0.2), (0.1, 0.4) and (0.2, 1.6).
    expected = np.array([2 / 3, 1 / 3 + 1 / 3, 2 / 3 + 2 / 14, 12 / 14]) / 3
    shares = np.histogram(drawn, [0, 0.1, 0.2, 0.4, 1])[0] / len(drawn)
    np.testing.assert_allclose(shares, expected, atol=0.01)


def test_relevance_is_the_entropy_that_the_draws_have_lost(make_target):
    space, rng = make_target().space, np.random.default_rng(0)
    density = Density(space, rng.random((12, 6)) ** np.arange(1, 7), reach=2)
    drawn, bins = density.draw(rng, 100_000), np.minimum(space.levels, 32).astype(int)
    counts = [np.histogram(column, n, (0, 1))[0] for column, n in zip(drawn.T, bins, strict=True)]
    lost = np.log(bins) - list(map(stats.entropy, counts))
    np.testing.assert_allclose(list(density.relevance().values()), lost / lost.sum(), atol=0.01)


def test_the_one_parameter_that_matters_is_the_most_relevant(make_target, play):
    def perform(values, *_):
        return Outcome(abs(values["x2"] - 0.3), 1)

    revac, target = Revac(), make_target("reals", quality=True, runs=300, instances=1, seeded=False)
    with pytest.raises(InputError, match="play an episode first"):
        revac.relevance()
    play(revac, dataclasses.replace(target, perform=perform))
    relevance = revac.relevance()
    assert max(relevance, key=relevance.get) == "x2"
