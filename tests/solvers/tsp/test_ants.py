import zlib
from collections import Counter
from itertools import permutations

import numpy as np
import pytest

from l2o_envs.core.agents import Budget
from l2o_envs.core.clock import new_clock, resume
from l2o_envs.core.random import stream
from l2o_envs.problems.tsp.instance import TSPInstance, objective
from l2o_envs.problems.tsp.tsplib import read_instance
from l2o_envs.solvers import anytime
from l2o_envs.solvers.parameters import configuration_space
from l2o_envs.solvers.tsp.ants import AntColony, AntColonySystem, AntSystem, MaxMinAntSystem
from l2o_envs.solvers.tsp.ants.colony import forage, restart
from l2o_envs.solvers.work import finish

PRESETS = [AntSystem, MaxMinAntSystem, AntColonySystem]


def uniform(n, seed=0):
    return TSPInstance(np.random.RandomState(seed).random_sample((n, 2)))


def found(solver, instance):
    """A colony at its start, its clock, and the distances in its numbering."""
    clock = new_clock()
    prepared = finish(solver.prepare(instance, clock))
    colony = finish(solver.new_colony(prepared, stream(3), clock))
    restart(colony, clock)
    labels = prepared.best.labels
    return colony, clock, instance.distances()[np.ix_(labels, labels)]


def next_tour(colony, clock):
    """Run a colony without local search in the smallest steps, until one more ant is done."""
    while True:
        resume(clock, clock.meter["ticks"][0] + 1)
        forage(colony, clock)
        if colony.state["visited"][0] == len(colony.best):
            tour = colony.ant.tour.tolist()
        elif colony.state["visited"][0] == 0:
            return tour


def edges(tour):
    return [(a, b) for a, b in zip(tour, np.roll(tour, 1), strict=True)]


def textbook_pheromone(solver, iterations, distances, first_length):
    """The papers' updates on a full matrix, for the given tours of each iteration."""
    n, rho, seen = len(distances), solver.evaporation, []

    def marks(tour):
        marked = np.zeros((n, n))
        for a, b in edges(tour):
            marked[a, b] = marked[b, a] = 1
        return marked

    def length(tour):
        return sum(distances[edge] for edge in edges(tour))

    start = {"ant-system": solver.ants, "max-min": np.inf, "colony-system": 1 / n}[solver.variant]
    tau = np.full((n, n), start / first_length)
    for tours in iterations:
        seen += tours
        best, leader = min(seen, key=length), min(tours, key=length)
        if solver.variant == "ant-system":
            tau = (1 - rho) * tau + sum(marks(tour) / length(tour) for tour in tours)
            tau += solver.elitism * solver.ants * marks(best) / length(best)
        elif solver.variant == "max-min":
            chosen, high = best if solver.ramp == 1 else leader, 1 / (rho * length(best))
            tau = (1 - rho) * tau + marks(chosen) / length(chosen)
            tau = tau.clip(high * solver.floor / n, high)
        else:
            for tour in tours:
                tau += marks(tour) * solver.local_evaporation * (start / first_length - tau)
            tau += marks(best) * rho * (1 / length(best) - tau)
    return tau


@pytest.mark.parametrize(
    "solver",
    [
        AntSystem(alpha=1.5, local_search="none"),
        MaxMinAntSystem(ramp=1, evaporation=0.5, local_search="none"),
        MaxMinAntSystem(ramp=3000, evaporation=0.5, alpha=0.3, local_search="none"),
        AntColonySystem(local_search="none"),
    ],
)
def test_pheromone_follows_the_textbook_updates(solver):
    colony, clock, distances = found(solver, uniform(25))
    iterations = [[next_tour(colony, clock) for _ in range(solver.ants)] for _ in range(10)]
    unit, trails = colony.rules.first_length, colony.trails
    tau = unit * textbook_pheromone(solver, iterations, distances, unit)
    expected = np.take_along_axis(tau, trails.cities, axis=1)
    real = trails.visibility > 0
    assert trails.pheromone[real] == pytest.approx(expected[real])
    assert trails.weights == pytest.approx(expected**solver.alpha * trails.visibility)


@pytest.mark.parametrize("exploitation", [0.0, 0.5])
def test_first_steps_follow_the_random_proportional_rule(exploitation):
    solver = AntColonySystem(
        ants=100, beta=2, exploitation=exploitation, local_search="none", candidates="nearest"
    )
    colony, clock, distances = found(solver, uniform(5))
    steps = Counter()
    for _ in range(2000):
        steps[tuple(next_tour(colony, clock)[:2])] += 1
        restart(colony, clock)
    weights = (distances + np.diag([np.inf] * 5)) ** -2
    greedy = weights == weights.max(axis=1, keepdims=True)
    chances = exploitation * greedy + (1 - exploitation) * weights / weights.sum(axis=1)[:, None]
    for step, expected in np.ndenumerate(2000 * chances / 5):
        assert abs(steps[step] - expected) <= 4 * expected**0.5


def test_an_ant_with_no_candidate_left_goes_to_the_nearest_city():
    solver = AntColony(candidates="nearest", candidate_count=3, local_search="none")
    colony, clock, distances = found(solver, uniform(120))
    tour = next_tour(colony, clock)
    stuck = [i for i in range(118) if set(colony.trails.cities[tour[i]]) <= set(tour[:i])]
    assert len(stuck) > 5
    for i in stuck:
        assert tour[i + 1] == min(tour[i + 1 :], key=distances[tour[i]].__getitem__)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("local_search", ["none", "2-opt", "3-opt"])
def test_tiny_matrices_are_solved_as_by_brute_force(preset, local_search):
    for n in range(3, 9):
        values = np.random.default_rng(n).integers(10, size=(n, n))
        instance = TSPInstance(matrix=values + values.T)
        optimum = min(objective(instance, (0, *rest)) for rest in permutations(range(1, n)))
        solver = preset(local_search=local_search, beta=1, candidate_count=7, patience=5)
        assert objective(instance, solver.run(instance).solution) == optimum


@pytest.mark.parametrize("preset", PRESETS)
def test_learning_beats_blind_sampling_at_equal_work(preset):
    instance, budget = uniform(300), Budget(ticks=6e7)
    learned, blind = (
        objective(instance, solver.run(instance, budget=budget).solution)
        for solver in (preset(focused=False), AntColony(alpha=0, focused=False))
    )
    assert learned < 0.995 * blind


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("name", ["kroA100", "gr96", "gr120"])
def test_published_optima_are_reached(preset, name, tsplib, tsplib_optima):
    instance, optimum = read_instance(tsplib / f"{name}.tsp"), tsplib_optima[name]
    answer = preset().run(instance, budget=Budget(ticks=5e8, target=optimum))
    assert objective(instance, answer.solution) == optimum


def test_the_trace_ends_at_the_tour_returned_under_any_configuration(varied_instance):
    space = configuration_space(AntColony)
    space.seed(0)
    for configuration in space.sample_configuration(10):
        answer = AntColony(**configuration).run(varied_instance, budget=Budget(ticks=4e6))
        assert answer.trace[-1][1] == pytest.approx(objective(varied_instance, answer.solution))


@pytest.mark.parametrize("preset", PRESETS)
def test_pauses_do_not_change_the_course(preset, monkeypatch):
    solver, instance, budget = preset(patience=5), uniform(150), Budget(ticks=1.5e7)
    whole = solver.run(instance, budget=budget)
    monkeypatch.setattr(anytime, "SLICE_TICKS", 3001)
    sliced = solver.run(instance, budget=budget)
    assert (sliced.ticks, sliced.trace) == (whole.ticks, whole.trace)
    assert sliced.solution.tolist() == whole.solution.tolist()


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_is_the_engine_with_other_defaults(preset):
    defaults = configuration_space(preset).get_default_configuration()
    assert AntColony(**defaults).model_dump() == preset().model_dump()


@pytest.mark.parametrize(
    ("preset", "ticks", "checksum"),
    [
        (AntSystem, 30_000_485, 3472437851),
        (MaxMinAntSystem, 30_000_566, 3532117231),
        (AntColonySystem, 30_000_308, 40159564),
    ],
)
def test_tour_and_ticks_are_pinned(preset, ticks, checksum):
    answer = preset().run(uniform(300), seed=1, budget=Budget(ticks=3e7))
    assert (answer.ticks, zlib.crc32(answer.solution.astype("<i8"))) == (ticks, checksum)
