import numpy as np
import pytest

from l2o_baselines.configurators.gga import Gender, GenderedGenetic, tournament


@pytest.mark.parametrize("first", [0.3, 0.9], ids=["fast pace", "slow pace"])
def test_caps_find_the_winners_of_a_full_tournament_for_less(make_target, drive, first):
    target, tasks = make_target("single", runs=1000), range(4)
    points = target.space.snap(np.array([first, *np.linspace(0.05, 1, 12), first])[:, None])
    costs, full = drive(lambda ledger: ledger.costs(points[:-1], tasks), target)
    winners, capped = drive(lambda ledger: tournament(ledger, points, tasks, 3, 2), target)
    assert winners.tolist() == costs.sum(axis=1).argsort()[:3].tolist()
    assert capped.spent < full.spent


def test_members_die_at_the_end_of_their_lifespan():
    gender = Gender(np.array([[0.0], [0.1], [0.2]]), np.array([0, 2, 1]))
    genomes, ages = gender.next_generation(np.array([[0.9]]), lifespan=3)
    assert (genomes.ravel().tolist(), ages.tolist()) == ([0, 0.2, 0.9], [1, 2, 0])


def test_tournaments_grow_over_the_episode(make_target, play):
    target = make_target("reals", quality=True, runs=400, instances=50)
    entries = play(GenderedGenetic(tasks=0.5, population=1), target).log.entries
    assert len({entry.instance for entry in entries[:30]}) == 1
    assert len({entry.instance for entry in entries[-60:]}) >= 9
