import zlib
from itertools import permutations

import numpy as np
import pytest

from l2o_envs.core.agents import Budget
from l2o_envs.core.errors import InputError
from l2o_envs.problems import read
from l2o_envs.problems.tsp.instance import TSPInstance, objective
from l2o_envs.solvers import anytime
from l2o_envs.solvers.parameters import configuration_space
from l2o_envs.solvers.tsp.eax import EdgeAssembly
from l2o_envs.solvers.tsp.lk import CrossoverLinKernighan, LinKernighan, RestartingLinKernighan
from l2o_envs.solvers.tsp.neighbors import nearest_neighbors

PRESETS = [LinKernighan, RestartingLinKernighan, CrossoverLinKernighan]


def uniform(n):
    return TSPInstance(np.random.RandomState(n).random_sample((n, 2)))


def random_solvers(count, seed=0):
    space = configuration_space(LinKernighan)
    space.seed(seed)
    return [LinKernighan(**configuration) for configuration in space.sample_configuration(count)]


@pytest.mark.parametrize(
    ("preset", "checksum", "ticks"),
    [
        (LinKernighan, 1606071863, 150000609),
        (RestartingLinKernighan, 413845282, 150076518),
        (CrossoverLinKernighan, 216142421, 150004439),
    ],
)
def test_tour_and_ticks_are_pinned(preset, checksum, ticks):
    answer = preset().run(uniform(700), 1, Budget(ticks=150_000_000))
    assert (zlib.crc32(answer.solution.astype("<i8")), answer.ticks) == (checksum, ticks)


@pytest.mark.parametrize("n", range(3, 9))
def test_tiny_instances_are_solved_like_brute_force(n):
    instance = uniform(n)
    best = min(objective(instance, (0, *rest)) for rest in permutations(range(1, n)))
    assert objective(instance, LinKernighan().run(instance).solution) == pytest.approx(best)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("name", ["berlin52", "att48", "gr96", "gr120", "kroA100"])
def test_published_optima_are_reached_and_end_the_search(preset, name, tsplib, tsplib_optima):
    instance, optimum = read(tsplib / f"{name}.tsp"), tsplib_optima[name]
    answer = preset().run(instance, 0, Budget(ticks=10**9, target=optimum))
    assert objective(instance, answer.solution) == optimum
    assert answer.ticks < 10**9


def test_any_configuration_returns_the_tour_that_ends_its_trace(varied_instance):
    for seed, solver in enumerate(random_solvers(12)):
        answer = solver.run(varied_instance, seed, Budget(ticks=400_000 * (seed + 1)))
        ticks, lengths = np.transpose(answer.trace)
        assert lengths[-1] == pytest.approx(objective(varied_instance, answer.solution), rel=1e-13)
        assert (np.diff(lengths) < 0).all()
        assert (np.diff([*ticks, answer.ticks]) >= 0).all()


@pytest.mark.parametrize("scale", [2.0**-400, 2.0**49])
def test_the_scale_of_the_coordinates_changes_nothing(scale):
    instance = uniform(80)
    scaled = TSPInstance(scale * instance.coordinates)
    assert np.array_equal(
        LinKernighan().run(scaled).solution, LinKernighan().run(instance).solution
    )


def test_huge_distances_leave_no_error_in_the_length():
    rng = np.random.default_rng(0)
    matrix = np.triu(np.where(rng.random((60, 60)) < 0.7, 1e15, rng.random((60, 60))))
    instance = TSPInstance(matrix=matrix + matrix.T)
    answer = LinKernighan().run(instance)
    assert answer.trace[0][1] > 1e15
    assert 60 > answer.trace[-1][1] == pytest.approx(objective(instance, answer.solution), 1e-13)


@pytest.mark.parametrize("ticks", [500_000, 3_000_000, 20_000_000])
def test_pauses_change_nothing_and_the_budget_is_kept(ticks, monkeypatch):
    def outcomes():
        answers = [solver.run(uniform(250), 3, Budget(ticks)) for solver in solvers]
        return [(answer.solution.tolist(), answer.ticks) for answer in answers]

    solvers = [LinKernighan(), CrossoverLinKernighan(), *random_solvers(6, seed=1)]
    expected = outcomes()
    monkeypatch.setattr(anytime, "SLICE_TICKS", 7919)
    assert outcomes() == expected
    assert all(ticks <= spent < ticks + 1_200_000 for _, spent in expected)


def test_supplied_candidates_guide_the_search():
    instance, budget = uniform(300), Budget(ticks=3_000_000)
    tour = LinKernighan().run(instance).solution
    oracle = np.empty((300, 2), np.int32)
    oracle[tour] = np.column_stack([np.roll(tour, 1), np.roll(tour, -1)])
    farthest = nearest_neighbors(instance, 299)[:, -2:]
    guided, misled = (
        objective(instance, LinKernighan().with_candidates(lists).run(instance, 0, budget).solution)
        for lists in (oracle, farthest)
    )
    assert guided < 1.005 * objective(instance, tour) < misled / 1.05


@pytest.mark.parametrize(
    ("cities", "penalties", "cause"),
    [
        ([1, 2, 0], None, "array of whole numbers"),
        ([[1], [2, 0], [0]], None, "array of whole numbers"),
        ([[1.0], [2.0], [0.0]], None, "array of whole numbers"),
        ([[1], [3], [0]], None, "candidate 3 of city 1"),
        ([[1], [-1], [0]], None, "candidate -1 of city 1"),
        ([[1], [2], [2]], None, "candidate 2 of city 2"),
        ([[1], [0]], None, "2 cities do not fit an instance of 3"),
        ([[1], [2], [0]], [0, np.nan, 0], "penalties must be 3 numbers"),
        ([[1], [2], [0]], [0, 0], "penalties must be 3 numbers"),
    ],
)
def test_unusable_candidates_are_refused(cities, penalties, cause):
    with pytest.raises(InputError, match=cause):
        LinKernighan().with_candidates(cities, penalties).run(uniform(3))


@pytest.mark.parametrize("preset", PRESETS[1:])
def test_a_preset_differs_only_in_its_defaults(preset):
    space = configuration_space(preset)
    assert set(space) == set(LinKernighan.model_fields)
    assert preset().restart == space["restart"].default_value == "fresh"
    assert LinKernighan().restart == "shake"
    with pytest.raises(ValueError, match="patience"):
        preset(patience=-1)


def test_far_apart_clusters_are_put_in_a_good_order():
    rng = np.random.default_rng(5)
    centres = 1e4 * rng.random((25, 2))
    instance = TSPInstance(centres[rng.integers(25, size=3000)] + 2 * rng.normal(size=(3000, 2)))
    found, bred = (
        solver.run(instance, budget=Budget(ticks=ticks)).trace[-1][1]
        for solver, ticks in [(LinKernighan(), 5e8), (EdgeAssembly(population=20), 1e9)]
    )
    assert found < 1.01 * bred
