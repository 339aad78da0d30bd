import math
from collections import Counter

import numpy as np
import pytest

from l2o_baselines.configurators.paramils import ParamILS
from l2o_baselines.configurators.paramils_focus import Focus
from l2o_baselines.configurators.paramils_grid import Grid


def test_neighbours_are_all_allowed_changes_of_one_active_parameter(make_target):
    space = make_target().space
    start = {"depth": 1, "effort": "full", "mode": "greedy", "restarts": False, "step": 10}
    grid = Grid(space, 5, np.random.default_rng(0))
    found = [space.decode(point) for point in grid.neighbors(space.encode(start), set())]
    changes = [{"depth": depth} for depth in (13, 26, 38, 40, 50)]  # 40 is the default
    changes += [{"step": step} for step in (0.001, 0.01, 0.1, 1, 2)]
    changes += [{"effort": effort} for effort in ("low", "fair", "high")]
    changes += [{"mode": "plain"}, {"mode": "noisy", "noise": 0.5}]
    assert len(found) == len(changes)
    assert all(start | change in found for change in changes)


def compare(target, drive, challengers, multiplier=math.inf, rival=0.6):
    """Challenge a rival, where 0.6 is the incumbent with 6 runs and 0.3 is the optimum."""

    def search(ledger):
        focus, space = Focus(ledger, 1, True, multiplier), ledger.space
        yield from ledger.promote(space.snap([0.6]))
        yield from focus.deepen(ledger.incumbent, 6)
        points = [space.snap([value]) for value in challengers]
        return (yield from focus.best_of(points, space.snap([rival])))

    return drive(search, target)


def test_a_loser_has_one_capped_run_and_the_winner_gets_the_bonus(make_target, drive):
    winner, log = compare(make_target("single", noise=0.01), drive, [0.8, 0.4, 0.3])
    assert winner.tolist() == [0.3]
    assert log.incumbents == [{"x0": 0.3}]
    assert Counter(entry.values["x0"] for entry in log.entries) == {0.6: 6, 0.8: 1, 0.4: 6, 0.3: 9}
    assert log.entries[6].work == pytest.approx(log.entries[0].work, rel=0.01)


def test_aggressive_capping_stops_both_sides_far_behind_the_incumbent(make_target, drive):
    target = make_target("single", noise=0.01)
    assert compare(target, drive, [0.8], rival=0.9)[0].tolist() == [0.8]
    winner, log = compare(target, drive, [0.8], multiplier=2, rival=0.9)
    assert winner is None
    assert [e.work for e in log.entries[6:]] == pytest.approx([2 * log.entries[0].work] * 2, 0.01)


def test_trajectory_preserving_capping_reaches_the_same_incumbents_sooner(make_target, play):
    target = make_target(runs=120)
    plain, capped = (
        play(ParamILS(capping=capping), target).log.promotions
        for capping in ("none", "trajectory-preserving")
    )
    assert len(plain) > 3
    assert [values for *_, values in capped[: len(plain)]] == [values for *_, values in plain]
    assert capped[len(plain) - 1][0] < plain[-1][0]
