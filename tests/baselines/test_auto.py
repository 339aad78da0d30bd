import numpy as np
import pytest

from l2o_baselines.tsp.auto import Auto, best_for
from l2o_envs import Budget, TSPInstance, read, score
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.solvers.tsp.construction import greedy_edge_tour
from l2o_envs.solvers.tsp.eax import EdgeAssembly
from l2o_envs.solvers.tsp.lk import LinKernighan


@pytest.mark.parametrize(
    ("name", "budget", "proven"),
    [
        ("berlin52", Budget(), True),
        ("gr24", Budget(seconds=0.9), True),
        ("gr96", Budget(seconds=60), True),
        ("kroA200", Budget(), False),
        ("pcb442", Budget(ticks=1e9), False),
    ],
)
def test_it_finds_the_optimum_and_proves_small_ones(tsplib, tsplib_optima, name, budget, proven):
    instance = read(tsplib / f"{name}.tsp")
    answer = Auto().run(instance, budget=budget)
    assert (score(instance, answer.solution), answer.optimal) == (tsplib_optima[name], proven)


@pytest.mark.parametrize(("ticks", "other"), [(1e8, EdgeAssembly), (1.5e9, LinKernighan)])
def test_its_choice_beats_the_other_solver_at_that_budget(ticks, other):
    instance, budget = TSP.generate(3000, 1, seed=8)[0], Budget(ticks=ticks)
    assert not isinstance(best_for(instance, ticks), other)
    ours, theirs = (s.run(instance, budget=budget).solution for s in (Auto(), other()))
    assert score(instance, ours) < score(instance, theirs)


@pytest.mark.parametrize(
    "solver", [Auto(), LinKernighan(), EdgeAssembly()], ids=["auto", "lk", "eax"]
)
def test_a_short_run_on_a_large_instance_is_not_spent_on_set_up(solver):
    instance = TSP.generate(20_000, 1, seed=8)[0]
    answer = solver.run(instance, budget=Budget(ticks=6000 * instance.n))
    assert score(instance, answer.solution) < 0.93 * score(instance, greedy_edge_tour(instance))


def test_a_matrix_gets_candidates_that_do_not_rest_on_its_embedding():
    weights = np.random.default_rng(0).random((300, 300))
    instance = TSPInstance(matrix=weights + weights.T)
    assert {best_for(instance, 10.0**power).candidates for power in range(5, 11)} == {"alpha"}
