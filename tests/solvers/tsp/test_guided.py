import zlib
from collections import Counter
from itertools import permutations

import numpy as np
import pytest

from l2o_envs.core.agents import Budget
from l2o_envs.core.clock import new_clock
from l2o_envs.problems.tsp.instance import TSPInstance, objective
from l2o_envs.problems.tsp.tsplib import read_instance
from l2o_envs.solvers import anytime
from l2o_envs.solvers.parameters import configuration_space
from l2o_envs.solvers.tsp.guided import GuidedLocalSearch
from l2o_envs.solvers.tsp.guided.guide import explore, new_guide
from l2o_envs.solvers.tsp.guided.penalties import (
    crowded,
    enlarged,
    new_penalties,
    penalize,
    penalty,
)
from l2o_envs.solvers.tsp.local_search import TWO_OPT, begin, new_local_search
from l2o_envs.solvers.tsp.tour import store
from l2o_envs.solvers.work import finish


def uniform(n, seed=0):
    return TSPInstance(np.random.RandomState(seed).random_sample((n, 2)))


def test_penalties_are_counted_exactly_while_the_table_grows():
    penalties, counts = new_penalties(4), Counter()
    for a, b in np.random.default_rng(0).integers(60, size=(3000, 2)).tolist():
        if crowded(penalties):
            penalties = finish(enlarged(penalties, new_clock()))
        if a != b:
            penalize(penalties, a, b)
            counts[frozenset((a, b))] += 1
    for a, b in permutations(range(60), 2):
        assert penalty(penalties, a, b) == counts[frozenset((a, b))]


def test_each_iteration_penalises_the_edge_of_greatest_utility_and_lowers_the_penalised_cost():
    n, weight, clock, instance = 37, 0.05, new_clock(), uniform(37)
    prepared = finish(GuidedLocalSearch().prepare(instance, clock))
    distances = instance.distances()[np.ix_(prepared.best.labels, prepared.best.labels)]
    search, tour = new_local_search(prepared.geometry, prepared.candidates, TWO_OPT), np.arange(n)
    begin(search, tour, clock)
    guide = new_guide(search)._replace(penalties=new_penalties(1000))
    guide.state["weight"], counts, moves = weight, np.zeros((n, n)), 0
    explore(guide, 0, clock)
    store(search.tour, tour, clock)
    for iteration in range(1, 400):
        before = tour.copy(), np.roll(tour, 1)
        worst = np.argmax(distances[before] / (1 + counts[before]))
        a, b = before[0][worst], before[1][worst]
        counts[a, b] = counts[b, a] = counts[a, b] + 1
        assert explore(guide, iteration, clock)
        assert penalty(guide.penalties, a, b) == counts[a, b]
        store(search.tour, tour, clock)
        if (tour != before[0]).any():
            costs, moves = distances + weight * counts, moves + 1
            assert costs[tour, np.roll(tour, 1)].sum() < costs[before].sum()
    assert moves > 50


@pytest.mark.parametrize("n", range(3, 9))
def test_tiny_matrices_are_solved_as_by_brute_force(n):
    for seed in range(3):
        values = np.random.default_rng(seed).integers(10, size=(n, n))
        instance = TSPInstance(matrix=values + values.T)
        optimum = min(objective(instance, (0, *rest)) for rest in permutations(range(1, n)))
        assert objective(instance, GuidedLocalSearch().run(instance).solution) == optimum


def test_penalties_beat_frequent_restarts_at_equal_work():
    instance, budget = uniform(300), Budget(ticks=6e7)
    guided, restarting = (
        objective(instance, solver.run(instance, budget=budget).solution)
        for solver in (
            GuidedLocalSearch(polish=False, restarts=False),
            GuidedLocalSearch(polish=False, penalty_weight=0.02, patience=10),
        )
    )
    assert guided < 0.995 * restarting


@pytest.mark.parametrize("name", ["kroA100", "gr96", "gr120"])
def test_published_optima_are_reached(name, tsplib, tsplib_optima):
    instance, optimum = read_instance(tsplib / f"{name}.tsp"), tsplib_optima[name]
    answer = GuidedLocalSearch().run(instance, budget=Budget(ticks=5e8, target=optimum))
    assert objective(instance, answer.solution) == optimum


def test_the_trace_ends_at_the_tour_returned_under_any_configuration(varied_instance):
    space = configuration_space(GuidedLocalSearch)
    space.seed(0)
    for configuration in space.sample_configuration(10):
        answer = GuidedLocalSearch(**configuration).run(varied_instance, budget=Budget(ticks=4e6))
        assert answer.trace[-1][1] == pytest.approx(objective(varied_instance, answer.solution))


@pytest.mark.parametrize("polish", [False, True])
def test_the_best_tour_by_true_length_is_at_hand_whenever_the_search_stops(polish):
    instance = uniform(700)
    solver = GuidedLocalSearch(polish=polish, polish_interval=1, patience=20, candidates="quadrant")
    for ticks in np.geomspace(1e5, 8e7, 25):
        answer = solver.run(instance, budget=Budget(ticks=ticks))
        assert answer.trace[-1][1] == pytest.approx(objective(instance, answer.solution), 1e-12)


def test_pauses_do_not_change_the_course(monkeypatch):
    solver, instance, budget = GuidedLocalSearch(patience=10), uniform(150), Budget(ticks=1.5e7)
    whole = solver.run(instance, budget=budget)
    monkeypatch.setattr(anytime, "SLICE_TICKS", 3001)
    sliced = solver.run(instance, budget=budget)
    assert (sliced.ticks, sliced.trace) == (whole.ticks, whole.trace)
    assert sliced.solution.tolist() == whole.solution.tolist()


def test_tour_and_ticks_are_pinned():
    answer = GuidedLocalSearch().run(uniform(300), seed=1, budget=Budget(ticks=3e7))
    assert (answer.ticks, zlib.crc32(answer.solution.astype("<i8"))) == (30_000_103, 2395812969)
