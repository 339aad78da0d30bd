import os
import threading
import time

import numpy as np
import psutil
import pytest
from numba.core.compiler_lock import global_compiler_lock

import l2o_envs
from l2o_envs import Budget, InputError
from l2o_envs.problems.sat.problem import SAT
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.solvers.side_by_side import SideBySide, member_seeds
from l2o_envs.solvers.tsp.lk import LinKernighan

(CITIES,) = TSP.generate(400, 1, seed=7)
LK = LinKernighan()


class Endless:
    def decide(self, instance, seed, budget):
        psutil.Process().suspend()


class Crashing:
    def decide(self, instance, seed, budget):
        os._exit(1)


class Refusing:
    def decide(self, instance, seed, budget):
        raise InputError("too large")


class Refuting:
    def decide(self, instance, seed, budget):
        return l2o_envs.Answer(None, infeasible=True)


class Compiling:
    def decide(self, instance, seed, budget):
        with global_compiler_lock:
            return l2o_envs.Answer(None, infeasible=True)


def test_a_member_can_compile_although_another_thread_was_compiling():
    def compile_slowly():
        with global_compiler_lock:
            begun.set()
            time.sleep(0.5)

    begun = threading.Event()
    threading.Thread(target=compile_slowly).start()
    begun.wait()
    assert SideBySide(members=(Compiling(),)).run(CITIES, budget=Budget(seconds=30)).infeasible


def test_at_a_tick_limit_the_best_of_the_members_run_alone_wins():
    budget, winners = Budget(ticks=2e7), set()
    for seed in range(3):
        alone = [LK.run(CITIES, own, budget).solution for own in member_seeds(seed, 3)]
        lengths = [l2o_envs.score(CITIES, tour) for tour in alone]
        answer = SideBySide(members=(LK,) * 3).run(CITIES, seed, budget)
        assert answer.member == np.argmin(lengths)
        assert np.array_equal(answer.solution, alone[answer.member])
        winners.add(answer.member)
    assert len(winners) > 1


def test_reaching_the_target_stops_the_others():
    before = set(psutil.Process().children())
    answer = SideBySide(members=(Endless(), LK)).run(CITIES, budget=Budget(target=1e9))
    assert answer.member == 1
    assert set(psutil.Process().children()) <= before


def test_a_proof_stops_the_others():
    answer = SideBySide(members=(Endless(), Refuting())).run(SAT.generate(9, 1)[0])
    assert (answer.member, answer.infeasible) == (1, True)


def test_members_that_fail_leave_the_others_running():
    members = Crashing(), Refusing(), LK
    assert SideBySide(members=members).run(CITIES, budget=Budget(ticks=1e7)).member == 2


@pytest.mark.parametrize(("member", "cause"), [(Crashing(), "ended"), (Refusing(), "too large")])
def test_if_all_fail_the_cause_is_given(member, cause):
    with pytest.raises(InputError, match=cause):
        SideBySide(members=(member, member)).run(CITIES)


def test_only_the_selected_member_runs():
    portfolio = SideBySide(members=(Endless(), LK), select=lambda instance: 1)
    assert portfolio.run(CITIES, budget=Budget(ticks=1e6)).member == 1


def test_seeds_differ_and_fit_a_signed_word():
    for seed in 0, 5, 2**32 - 1:
        seeds = member_seeds(seed, 64)
        assert len(set(seeds)) == 64
        assert max(seeds) < 2**31
    assert member_seeds(5, 2)[0] == 5
