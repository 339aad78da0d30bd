import pytest

from l2o_baselines.tsp.auto import Auto, best_for
from l2o_envs import Budget, read, score
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.solvers.tsp.eax import EdgeAssembly
from l2o_envs.solvers.tsp.lk import LinKernighan


@pytest.mark.parametrize(
    ("name", "budget", "proven"),
    [
        ("berlin52", Budget(), True),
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
    assert not isinstance(best_for(instance.n, ticks), other)
    ours, theirs = (s.run(instance, budget=budget).solution for s in (Auto(), other()))
    assert score(instance, ours) < score(instance, theirs)
