import signal
import threading
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from pyscipopt import SCIP_EVENTTYPE

from l2o_envs import Budget, InputError, MIPInstance, read, score
from l2o_envs.core.agents import Interrupted
from l2o_envs.problems.mip.problem import MIP
from l2o_envs.solvers.mip import scip
from l2o_envs.solvers.mip.scip import Scip
from l2o_envs.solvers.side_by_side import SideBySide
from l2o_leaderboards.mip.miplib import miplib

(HARD,) = MIP.generate(100, 1, "gisp")
PLAIN = {"separating": "off", "presolving": "off", "heuristics": "fast", "branching": "pscost"}


class Watched(Scip):
    """Calls a function at the third node."""

    call: object

    def equip(self, model, seed):
        model.attachEventHandlerCallback(
            lambda model, event: model.getNNodes() == 3 and self.call(),
            [SCIP_EVENTTYPE.NODEFOCUSED],
        )
        return super().equip(model, seed)


@pytest.mark.parametrize("seed", range(8))
def test_it_silently_proves_the_optimum_of_brute_force(seed, capfd):
    rng = np.random.default_rng(seed)
    costs, matrix = rng.normal(size=6), rng.integers(-5, 9, (4, 6))
    program = MIPInstance(costs, matrix, -3, 9, lower=-1, upper=2, maximize=seed % 2, offset=5)
    points = np.array(list(product(range(-1, 3), repeat=6)))
    values = points[(np.abs(points @ matrix.T - 3) <= 6).all(axis=1)] @ costs + 5
    answer, best = Scip().run(program, seed), values.max() if seed % 2 else values.min()
    assert answer.optimal
    assert [score(program, answer.solution), answer.bound] == pytest.approx([best, best])
    assert (answer.solution % 1 == 0).all()
    assert capfd.readouterr() == ("", "")


def test_it_reaches_the_optima_of_miplib(miplib_folder):
    for program, optimum in miplib(["egout", "flugpl", "gt2", "p0548", "MANN_a9.clq", "gr4x6"]):
        assert score(program, Scip().run(program).solution) == pytest.approx(optimum, rel=1e-9)
    assert Scip().run(read(miplib_folder / "stein27_inf.lp")).infeasible


@pytest.mark.parametrize(
    ("program", "unbounded"),
    [
        (MIPInstance([1], [[1]], lower=3, upper=2), False),
        (MIPInstance([1], [[1]], 3, 2), False),
        (MIPInstance([-1, 0, 0], [[0, 2, 2]], 1, 1), False),
        (MIPInstance([-1, 0, 0, 0], [[0, 3, 5, 7]], 22, 22), True),
        (MIPInstance([1, 1], [[1, -1]], row_high=1, maximize=True), True),
    ],
)
def test_an_infeasible_program_is_told_from_an_unbounded_one(program, unbounded):
    answer = Scip().run(program)
    assert (answer.solution, answer.optimal) == (None, False)
    assert (answer.infeasible, answer.unbounded) == (not unbounded, unbounded)


def test_ticks_stop_it_soon_and_give_the_same_answer_again():
    first, second = (Scip(**PLAIN).run(HARD, 5, Budget(ticks=7e8)) for _ in range(2))
    assert 7e8 < first.ticks < 7.5e8
    assert (first.ticks, first.trace) == (second.ticks, second.trace)
    assert first.trace[-1][1] == score(HARD, first.solution) < first.bound


@pytest.mark.parametrize("sign", [1, -1])
def test_a_target_is_in_the_programs_own_sense(sign):
    program = replace(HARD, costs=sign * HARD.costs, maximize=sign > 0)
    answer = Scip(**PLAIN).run(program, budget=Budget(target=sign * 2000))
    assert [sign * value >= 2000 for _, value in answer.trace[-2:]] == [False, True]
    assert not answer.optimal


def test_ctrl_c_gives_the_best_so_far():
    main = threading.main_thread().ident
    solver = Watched(call=lambda: signal.pthread_kill(main, signal.SIGINT), **PLAIN)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(Interrupted) as stop:
        solver.solve([HARD])
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert score(HARD, stop.value.answer.solution) > 0


def test_a_search_that_does_not_hear_the_time_limit_is_not_waited_for(monkeypatch):
    monkeypatch.setattr(scip, "_PATIENCE_SECONDS", 0.01)
    released = threading.Event()
    answer = Watched(call=released.wait, **PLAIN).run(HARD, budget=Budget(seconds=1))
    released.set()
    assert not answer.optimal


def test_a_solution_that_fails_our_check_is_never_given(monkeypatch):
    build, program = scip.to_model, MIPInstance([1], [[1]], row_low=2)
    monkeypatch.setattr(scip, "to_model", lambda _, stop: build(replace(program, row_low=1)))
    monkeypatch.setattr(scip, "violation", lambda _, x: "" if x[0] == 2 else "c0 is outside")
    with pytest.raises(InputError, match="in SCIP's solution, c0 is outside"):
        Scip().run(program)


def test_a_large_program_is_not_built_once_the_time_is_up(monkeypatch):
    monkeypatch.setattr(Scip, "equip", lambda *_: pytest.fail("the model was built"))
    program = MIPInstance(np.ones(50_000), np.ones((1, 50_000)), row_low=1, upper=1)
    answer = Scip().run(program, budget=Budget(seconds=1e-9))
    assert answer.solution is None
    assert not answer.infeasible


def test_side_by_side_the_highest_maximum_wins():
    members = Scip(**PLAIN | {"heuristics": "off"}), Scip(**PLAIN)
    answer = SideBySide(members=members).run(HARD, budget=Budget(ticks=6e8))
    assert answer.member == 1
    assert score(HARD, answer.solution) > 0
