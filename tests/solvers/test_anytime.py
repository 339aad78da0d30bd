"""What every TSP solver on the work clock promises. A new row in the table is covered."""

import itertools
import json
import signal
import subprocess
import sys
from pkgutil import resolve_name

import numpy as np
import pytest

from l2o_baselines import BASELINES
from l2o_baselines.tsp.exact import Exact
from l2o_envs import Budget, TSPInstance, score
from l2o_envs.core.agents import Interrupted
from l2o_envs.problems.tsp.metrics import METRICS
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.solvers import anytime
from l2o_envs.solvers.parameters import configuration_space

TARGETS = {
    row.name: row.target
    for row in BASELINES
    if row.problem == "tsp" and issubclass(resolve_name(row.target), anytime.AnytimeSolver)
}
INSTANCE = TSP.generate(150, 1, "clustered", seed=5)[0]


@pytest.fixture(params=TARGETS)
def solver(request):
    return resolve_name(TARGETS[request.param])()


@pytest.fixture(params=[name for name in TARGETS if name != "heatmap-greedy"])
def searcher(request):
    """A solver that goes on after its first tours."""
    return resolve_name(TARGETS[request.param])()


def configurations(solver, count):
    space = configuration_space(type(solver))
    space.seed(len(type(solver).__name__))
    return [type(solver)(**point) for point in space.sample_configuration(count)]


def degenerate_instances():
    rng = np.random.default_rng(0)
    yield from (TSPInstance(rng.random((n, 2))) for n in range(3, 11))
    yield TSPInstance(np.ones((30, 2)))
    yield TSPInstance(np.column_stack([np.arange(40), np.zeros(40)]))
    yield TSPInstance(list(itertools.product(range(7), repeat=2)), metric="EUC_2D")
    yield TSPInstance(np.repeat(rng.random((3, 2)), 15, axis=0))
    yield TSPInstance(matrix=np.zeros((12, 12)))


def test_the_space_has_the_solvers_defaults(solver):
    space = configuration_space(type(solver))
    assert type(solver)(**space.get_default_configuration()) == solver
    assert set(space) == set(type(solver).model_fields)


def test_random_configurations_give_valid_tours_of_degenerate_instances(solver):
    cases = zip(configurations(solver, 130), itertools.cycle(degenerate_instances()))
    for seed, (configured, instance) in enumerate(cases):
        answer = configured.run(instance, seed, Budget(ticks=2e6))
        assert score(instance, answer.solution) == pytest.approx(answer.trace[-1][1]), configured


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_is_solved_to_the_optimum_on_eight_cities(searcher, metric):
    rng = np.random.default_rng(1)
    if metric == "EXPLICIT":
        weights = rng.integers(1, 100, (8, 8))
        instance = TSPInstance(matrix=weights + weights.T)
    else:
        instance = TSPInstance(80 * rng.random((8, METRICS[metric][1][-1])), metric=metric)
    tours = np.array([(0, *rest) for rest in itertools.permutations(range(1, 8))])
    optimum = instance.distances()[tours, np.roll(tours, 1, axis=1)].sum(axis=1).min()
    answer = searcher.run(instance, budget=Budget(ticks=1e7))
    assert score(instance, answer.solution) == pytest.approx(optimum)


def test_the_trace_improves_and_the_tick_budget_is_kept(solver):
    answer = solver.run(INSTANCE, budget=Budget(ticks=2e7))
    ticks, lengths = np.array(answer.trace).T
    assert (np.diff(ticks) >= 0).all()
    assert (np.diff(lengths) < 0).all()
    assert ticks[-1] <= answer.ticks < 2.1e7


def test_a_target_stops_the_same_course_earlier(solver):
    whole = solver.run(INSTANCE, budget=Budget(ticks=3e7))
    target = whole.trace[len(whole.trace) // 2][1]
    cut = solver.run(INSTANCE, budget=Budget(ticks=3e7, target=target))
    assert score(INSTANCE, cut.solution) <= target * (1 + 1e-9)
    assert cut.ticks < whole.ticks
    assert cut.trace == whole.trace[: len(cut.trace)]


def test_pauses_do_not_change_the_result(solver, monkeypatch):
    solvers = [solver, *configurations(solver, 5)]
    expected = [each.run(INSTANCE, 3, Budget(ticks=1e7)) for each in solvers]
    monkeypatch.setattr(anytime, "SLICE_TICKS", 77_777)
    for each, answer in zip(solvers, expected, strict=True):
        again = each.run(INSTANCE, 3, Budget(ticks=1e7))
        assert (again.ticks, again.trace) == (answer.ticks, answer.trace), each
        assert (again.solution == answer.solution).all(), each


def test_another_process_finds_the_same_tours():
    program = f"""
import json, pkgutil, l2o_envs
from l2o_envs.problems.tsp.problem import TSP
instance, budget = TSP.generate(150, 1, "clustered", seed=5)[0], l2o_envs.Budget(ticks=1e7)
answers = [pkgutil.resolve_name(t)().run(instance, 4, budget) for t in {list(TARGETS.values())}]
print(json.dumps([[answer.ticks, answer.solution.tolist()] for answer in answers]))
"""
    answers = [resolve_name(t)().run(INSTANCE, 4, Budget(ticks=1e7)) for t in TARGETS.values()]
    theirs = json.loads(subprocess.check_output([sys.executable, "-c", program]))
    assert theirs == [[answer.ticks, answer.solution.tolist()] for answer in answers]


def test_seconds_stop_the_search_at_the_next_pause(searcher, monkeypatch):
    monkeypatch.setattr(anytime, "now", itertools.count().__next__)  # a second for each look
    answer = searcher.run(TSP.generate(2000, 1)[0], budget=Budget(seconds=3.5))
    assert 2 * anytime.SLICE_TICKS <= answer.ticks < 5 * anytime.SLICE_TICKS


def test_ctrl_c_gives_the_best_tour_so_far(searcher, monkeypatch):
    looks = itertools.count()

    def now():
        if next(looks) % 4 == 3:
            signal.raise_signal(signal.SIGINT)
        return 0.0

    monkeypatch.setattr(anytime, "now", now)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        instance = TSP.generate(500, 1)[0]
        with pytest.raises(Interrupted) as stop:
            searcher.solve([instance], budget=Budget(ticks=1e10))
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous)
    answer = stop.value.answer
    assert answer.interrupted
    assert answer.ticks < 1e8
    assert score(instance, answer.solution) == pytest.approx(answer.trace[-1][1])


def test_rounding_in_huge_partial_gains_does_not_make_a_descent_cycle():
    far = np.array([[1, 2], [2, 2], [1, 2], [0, 0]]) * 1e12
    points = far + [[0.679, 0.518], [0.9158, 0.9143], [0.1985, 0.9905], [0.20969372, 0.29338099]]
    settings = {"ascent_steps": 27, "long_edges": 0, "start": "nearest-neighbor", "depth": 7}
    solver = resolve_name(TARGETS["eax"])(breadth=3, **settings)
    assert solver.run(TSPInstance(points), budget=Budget(ticks=1e8)).ticks < 1e7


def test_many_cities_on_each_spot_are_as_easy_as_one(searcher):
    spots = TSP.generate(12, 1)[0]
    crowd = TSPInstance(np.random.default_rng(0).permutation(spots.coordinates.repeat(30, axis=0)))
    answer = searcher.run(crowd, budget=Budget(ticks=3e6))
    assert score(crowd, answer.solution) == pytest.approx(score(spots, Exact().run(spots).solution))


def test_a_budget_beyond_the_clocks_range_means_no_limit(solver):
    assert solver.run(INSTANCE, budget=Budget(ticks=1e30, target=1e6)).ticks < 1e7
