import math
from dataclasses import replace

import numpy as np
import pytest

from l2o_agents.tuning.duel import Duel
from l2o_agents.tuning.practice import Practice
from l2o_agents.tuning.proposals import PROPOSALS, Move, Proposals
from l2o_agents.tuning.situation import FEATURES, situation
from l2o_baselines.configurators.ledger import Ledger
from l2o_envs.envs.configuration import Configuration
from l2o_envs.envs.configuration_only import answer


def wander(target, seed=0):
    """Make legal moves at random, and yield the environment, the duel and the next move."""
    env, rng = Configuration(target), np.random.default_rng(seed)
    env.reset(seed=seed)
    duel, last = Duel(Ledger(env.brief, rng)), None
    while last is None:
        move = Move(rng.choice(np.flatnonzero(duel.legal())))
        yield env, duel, move
        last = answer(env, duel.make(move))


@pytest.mark.parametrize("move", PROPOSALS)
def test_proposals_are_new_allowed_and_of_their_kind(make_target, move):
    space, rng = make_target().space, np.random.default_rng(0)
    centre = space.encode({"step": 0.1, "depth": 7, "mode": "greedy", "effort": "low"})
    mate = space.encode({"step": 0.01, "depth": 20, "restarts": True})
    proposals = Proposals(space, rng)
    proposals.move_to(centre)
    proposals.add_mate(mate)
    points = np.array([point for _ in range(30) for point in proposals.take(move, 4)])
    changed = points != centre
    assert len(points) > 60
    assert changed.any(axis=1).all()
    assert space.allowed(points).all()
    np.testing.assert_equal(space.snap(points), points)
    if move == Move.NUDGE:
        assert (changed.sum(axis=1) == 1).all()
    inherited = ~changed | (points == space.default)
    assert inherited.all() == (move == Move.REVERT)
    assert (inherited | (points == mate)).all() == (move in (Move.REVERT, Move.CROSS))


@pytest.mark.parametrize("quality", [False, True])
def test_no_moves_promote_a_challenger_that_lost_on_the_shared_tasks(make_target, quality):
    record, promotions = {}, 0
    for env, duel, _ in wander(make_target(quality=quality, noise=1.0, fragile=0.2, runs=400)):
        assert not any(result.capped for result in duel.record.values())
        np.testing.assert_equal(env.log.points[0], duel.ledger.incumbent)
        if duel.promotions > promotions:
            shared = record.keys() & duel.record.keys()
            assert math.fsum(record[task].cost - duel.record[task].cost for task in shared) > 0
        record, promotions = dict(duel.record), duel.promotions
        assert np.isfinite(situation(duel)).all()
    assert promotions > 2


def test_the_situation_does_not_depend_on_the_unit_of_a_quality(make_target):
    target = make_target(quality=True)

    def scaled(*run):
        outcome = target.perform(*run)
        return outcome._replace(value=1000 * outcome.value + 77)

    plain, other = (
        [situation(duel) for _, duel, _ in wander(each)]
        for each in (target, replace(target, perform=scaled))
    )
    np.testing.assert_allclose(plain, other, atol=1e-4)
    assert np.ptp(np.array(plain)[:, FEATURES.index("t_value")]) > 1


def test_practice_pays_the_gain_on_validation_instances_and_runs_no_test_instance(make_target):
    target, used = make_target(noise=0), set()

    def watched(values, instance, seed, cap):
        used.add(instance)
        return target.perform(values, instance, seed, cap)

    env, rng = Practice([replace(target, perform=watched)], 0, (1, 1)), np.random.default_rng(0)
    env.reset(seed=0)
    total, ended = 0, False
    while not ended:
        _, reward, ended, _, info = env.step(rng.choice(np.flatnonzero(env.action_masks())))
        total += reward
    default, tuned = (
        math.asinh(100 * target.for_validation().score(values) / target.cutoff)
        for values in ({}, env.env.log.incumbents)
    )
    assert total == pytest.approx(default - tuned) == info["gain"] > 0
    assert used == set(target.training)
