from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pytest

from l2o_envs.core.agents import Answer, Budget
from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.editing import editor_of
from l2o_envs.scenarios.editing.editor import Reference
from l2o_envs.scenarios.hardening.opponents import load_opponent
from l2o_envs.scenarios.hardening.setup import load_yardstick
from l2o_envs.scenarios.tuning.target import TRAINING_SEEDS
from l2o_envs.solvers.tsp.eax import RestartingEdgeAssembly
from l2o_envs.solvers.tsp.lk import LinKernighan

TSP = editor_of("tsp")
SMALL, LARGE = (TSP.adopt(TSP.problem.generate(n, 1, seed=4)[0]) for n in (8, 40))
SEEDS = 1, 2, 3


def length(instance, tour):
    cities = instance.coordinates[list(tour)]
    return np.rint(np.linalg.norm(cities - np.roll(cities, 1, axis=0), axis=1)).sum()


BEST = min(((0, *rest) for rest in permutations(range(1, 8))), key=lambda x: length(SMALL, x))


@dataclass
class Fixed:
    """Always gives one tour, and claims a hundred ticks and its seed."""

    tour: tuple

    def solve(self, instances, seed, budget):
        return [Answer(np.array(self.tour), ticks=100 + seed)]


def ticks_of(solver, seed):
    budget = Budget(1e9, target=TSP.reference(LARGE, True).objective)
    return solver.run(LARGE, seed, budget).ticks


def test_the_gap_is_that_to_the_optimum_by_brute_force():
    tally = load_yardstick(Fixed(range(8))).tally(SMALL, SEEDS)
    assert tally.cost == pytest.approx(100 * length(SMALL, range(8)) / length(SMALL, BEST) - 100)


def test_beating_a_poor_reference_is_no_gap(monkeypatch):
    monkeypatch.setitem(vars(TSP), "reference", lambda *_: Reference(2 * length(SMALL, BEST), 0))
    assert load_yardstick(Fixed(BEST)).tally(SMALL, SEEDS).cost == 0


@pytest.mark.parametrize("opponent", ["tsp-lk", LinKernighan()], ids=["target", "solver"])
def test_the_work_is_the_solvers_own_count(opponent):
    tally = load_yardstick(opponent, measure="work").tally(LARGE, SEEDS, thorough=True)
    assert tally.cost == pytest.approx(np.mean([ticks_of(LinKernighan(), x) for x in SEEDS]))


def test_the_ratio_is_one_of_sums():
    solvers = LinKernighan(), RestartingEdgeAssembly()
    lk, eax = (sum(ticks_of(solver, seed) for seed in SEEDS) for solver in solvers)
    tally = load_yardstick("tsp-lk", rival="tsp-eax").tally(LARGE, SEEDS, thorough=True)
    assert tally.cost == pytest.approx(lk / eax)


def test_a_run_that_misses_the_optimum_counts_as_the_cutoff():
    tally = load_yardstick(Fixed(range(8)), measure="work", cutoff=5000).tally(SMALL, SEEDS)
    assert (tally.cost, tally.unfinished, tally.failure) == (5000, 3, "")


def test_a_portfolio_takes_the_work_of_its_fastest_member():
    members = [{"solver": "lk"}, {"solver": "eax"}]
    seeds = [(seed, seed + 4 * TRAINING_SEEDS) for seed in SEEDS]
    fastest = [
        min(ticks_of(LinKernighan(), a), ticks_of(RestartingEdgeAssembly(), b)) for a, b in seeds
    ]
    tally = load_yardstick("tsp-joint", configurations=members).tally(LARGE, SEEDS, thorough=True)
    assert tally.above == sum(fastest)


def test_the_test_seeds_are_distinct_and_none_of_an_episodes():
    (runs,) = load_yardstick(Fixed(BEST), measure="work", cutoff=1e9).test_runs([SMALL])
    seeds = {run.above - 100 for run in runs}
    assert len(seeds) == 10
    assert min(seeds) >= TRAINING_SEEDS


@pytest.mark.parametrize(
    ("opponent", "arguments", "cause"),
    [
        ("tsp-lk", {"measure": "time"}, "unknown measure"),
        ("tsp-lk", {"measure": "gap"}, "a gap needs a solver"),
        ("tsp-lk", {"measure": "ratio"}, "there is a rival"),
        ("tsp-lk", {"rival": "sat-cadical"}, "different problems"),
        ("tsp-lk", {"cutoff": float("nan")}, "positive number"),
        ("tsp-lk", {"test_seeds": 0}, "test_seeds must be"),
        ("tsp-lk", {"configurations": {"colour": 1}}, "colour"),
        ("continuous", {}, "cannot run on new instances"),
        ("zoo:tsp-attention", {}, r"pass l2o_zoo.load\('tsp-attention'\)"),
        (len, {}, "l2o_leaderboards.as_solver"),
        (LinKernighan(), {"configurations": {}}, "a solver has its own"),
    ],
)
def test_bad_arguments_are_named(opponent, arguments, cause):
    with pytest.raises(InputError, match=cause):
        load_yardstick(opponent, **arguments)


def test_a_solver_of_a_decision_problem_is_refused():
    opponent = load_opponent(Fixed(()), problem="sat")
    with pytest.raises(InputError, match="is a tuning target"):
        load_yardstick(opponent, measure="work").tally(SMALL, SEEDS)
