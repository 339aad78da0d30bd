from itertools import product

import numpy as np
import pytest

from l2o_agents.selection.schedules import Runs, best_slices, presolving_schedule
from l2o_envs.scenarios.attempt import Trial, replay
from l2o_envs.scenarios.menu import Menu
from l2o_envs.scenarios.table import RunTable


def table_of(performance, cutoff=100):
    count, solvers, _ = performance.shape
    menu = Menu(solvers=tuple(map(str, range(solvers))), groups=(), cutoff=cutoff)
    none = np.empty((count, 0))
    names = list(map(str, range(count)))
    return RunTable("toy", menu, names, performance, none, none, none, np.ones(count, int))


def replayed(table, slices, last):
    """The PAR10 of a schedule under the environment's rules."""
    costs = []
    for index, repetition in product(range(len(table)), range(table.repetitions)):
        actions = []
        for solver, level in slices:
            actions.append(table.menu.try_for(solver, level))
            if table.performance[index, solver, repetition] <= table.menu.slices[level]:
                break
        else:
            actions.append(last)
        costs.append(replay(Trial(table, index, repetition), actions))
    return np.mean(costs)


@pytest.mark.parametrize("seed", range(4))
def test_the_cost_is_the_replayed_one_and_no_single_slice_does_better(seed):
    table = table_of(np.random.default_rng(seed).lognormal(3, 3, (30, 3, 1)))
    times = table.performance[:, :, 0] / 100
    slices, cost = best_slices(Runs(times, np.full(30, 1 / 30)), times[:, 0].copy(), 1.0, 0.0)
    assert 100 * cost == pytest.approx(replayed(table, slices, 0))
    singles = [replayed(table, [one], 0) for one in product(range(3), range(16))]
    assert 100 * cost <= min(singles) + 1e-9


def test_presolving_keeps_to_its_budget_and_pays_off():
    table = table_of(np.random.default_rng(0).lognormal(3, 3, (60, 4, 2)))
    slices = presolving_schedule(table, table.performance[:, 0], budget=0.2)
    assert sum(table.menu.slices[level] for _, level in slices) <= 20
    assert replayed(table, slices, 0) < 0.7 * table.scores[:, 0].mean()


def test_weights_decide_which_solver_presolves():
    table = table_of(np.array([[1, np.inf], [np.inf, 1]])[:, :, None])
    assert presolving_schedule(table, [50, 50], weights=[1, 0]) == [(0, 6)]
    assert presolving_schedule(table, [50, 50], weights=[0, 1]) == [(1, 6)]


def test_nothing_presolves_a_flawless_policy_or_a_quality_scenario():
    table = table_of(performance := np.random.default_rng(0).lognormal(3, 3, (60, 4, 1)))
    assert presolving_schedule(table, table.performance.min(axis=1)) == []
    assert presolving_schedule(table_of(performance, cutoff=None), np.ones(60)) == []
