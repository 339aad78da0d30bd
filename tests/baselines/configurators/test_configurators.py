"""What every configurator must do, whatever the target."""

import math
from pkgutil import resolve_name

import numpy as np
import pytest

import l2o_zoo
from l2o_baselines import BASELINES
from l2o_envs.scenarios.tuning.space import Space
from l2o_envs.solvers.parameters import configuration_space

ROWS = [row for row in BASELINES if row.problem == "configuration" and ".peers." not in row.target]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
by_objective = pytest.mark.parametrize("quality", [False, True], ids=["runtime", "quality"])


@pytest.fixture(params=[*ROWS, None], ids=lambda row: row.name if row else "configurator-ppo")
def kind(request):
    if request.param is None:
        pytest.importorskip("torch")
        return lambda: l2o_zoo.load("configurator-ppo")
    return resolve_name(request.param.target)


def forbidden(log):
    return [entry.values for entry in log.entries if "forbidden" in entry.outcome.failure]


@by_objective
@pytest.mark.parametrize("space", ["mixed", "single", "choices"])
def test_it_beats_a_poor_default(kind, make_target, play, space, quality):
    target = make_target(space, quality, runs=150 if quality else 50)
    played, default = play(kind(), target), target.score({})
    assert played.objective < (default - 0.5 if quality else default / 1.5)
    assert not forbidden(played.log)


@by_objective
@pytest.mark.parametrize("space", ["mixed", "wide"])
def test_it_spends_the_budget_though_runs_crash(kind, make_target, play, space, quality):
    target = make_target(space, quality, runs=60 if quality else 25, fragile=0.3)
    log = play(kind(), target).log
    assert log.spent >= target.budget
    assert any(entry.failed for entry in log.entries)
    assert not forbidden(log)


@by_objective
def test_single_steps_and_batches_give_the_same_episode(kind, make_target, play, quality):
    target = make_target(quality=quality, runs=60 if quality else 25)
    single, batched = (play(kind(), target, 3, batched) for batched in (False, True))
    assert single.log.entries == batched.log.entries
    assert single.log.promotions == batched.log.promotions
    assert max(batched.batches) > 1
    assert play(kind(), target, 4).log.entries != batched.log.entries


@by_objective
@pytest.mark.parametrize("runs", [1, 10])
def test_an_incumbent_has_been_run_however_small_the_budget(kind, make_target, play, runs, quality):
    log = play(kind(), make_target(quality=quality, runs=runs)).log
    assert all(log.standing(values).runs for _, _, values in log.promotions[1:])
    assert log.spent >= log.brief.budget


@by_objective
@pytest.mark.parametrize("instances", [1, 3])
def test_it_finds_the_best_of_four_configurations_and_stops(
    kind, make_target, play, instances, quality
):
    target = make_target("tiny", quality, 10_000, instances, seeded=False, noise=0)
    played = play(kind(), target)
    assert played.values == {"c0": "b", "c1": "b"}
    assert len(played.log.entries) < 50 * instances


@pytest.mark.parametrize("seeded", [False, True])
def test_a_space_of_one_configuration_ends(kind, make_target, play, seeded):
    assert play(kind(), make_target("constant", runs=20, seeded=seeded)).values == {"only": 1}


def test_it_tunes_on_one_instance_without_seeds(kind, make_target, play):
    target = make_target("reals", quality=True, runs=80, instances=1, seeded=False, noise=0)
    played = play(kind(), target)
    assert played.objective < target.score({}) - 1
    assert len({tuple(entry.values.items()) for entry in played.log.entries}) == 80


@pytest.mark.parametrize("kind", ROWS, ids=lambda row: row.name, indirect=True)
def test_any_of_its_own_settings_can_play(kind, make_target, play):
    space = Space(configuration_space(kind))
    corners = [np.zeros(len(space)), np.ones(len(space))]
    for number, point in enumerate([*corners, *space.sample(np.random.default_rng(0), 4)]):
        target = make_target(quality=number > 3, runs=20)
        played = play(kind(**space.decode(point)), target)
        assert math.isfinite(played.objective)
        assert not forbidden(played.log)
