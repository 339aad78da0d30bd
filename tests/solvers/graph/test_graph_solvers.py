"""The graph solvers beside brute force, and what they promise on the work clock."""

import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from l2o_baselines import baseline_class
from l2o_envs import Answer, Budget, GraphInstance
from l2o_envs.problems.graph.problem import MAXCUT, VERTEX_COVER
from l2o_envs.solvers import anytime
from l2o_envs.solvers.graph.reduction import reduce
from l2o_envs.solvers.parameters import configuration_space

SEARCHES = {
    "edge-weighting": (VERTEX_COVER, baseline_class("edge-weighting", "vertex-cover")),
    "cover-annealing": (VERTEX_COVER, baseline_class("annealing", "vertex-cover")),
    "cut-annealing": (MAXCUT, baseline_class("annealing", "maxcut")),
    "tabu-search": (MAXCUT, baseline_class("tabu-search", "maxcut")),
}
searches = pytest.mark.parametrize(("problem", "solver"), SEARCHES.values(), ids=SEARCHES)
problems = pytest.mark.parametrize("problem", [VERTEX_COVER, MAXCUT], ids=lambda x: x.name)


@st.composite
def graphs(draw):
    n, rng = draw(st.sampled_from(range(11, 0, -1))), np.random.default_rng(draw(st.integers(0)))
    edges = rng.integers(0, n, (draw(st.sampled_from([4, 2, 1, 0])) * n, 2))
    edges = edges if draw(st.booleans()) else edges[edges[:, 0] != edges[:, 1]]
    scale = draw(st.sampled_from([1, 0.1, 1e-9, 1e12]))
    costs = rng.integers(*draw(st.sampled_from([(1, 2), (3, 7), (0, 5)])), n)
    weights = rng.integers(draw(st.sampled_from([-4, 1])), 5, len(edges))
    return GraphInstance(edges, scale * weights, n=n, vertex_weights=scale * costs)


def brute_force(problem, graph):
    sets = np.array(list(itertools.product([False, True], repeat=graph.n)))
    first, second = sets[:, graph.edges[:, 0]], sets[:, graph.edges[:, 1]]
    if problem is MAXCUT:
        best = ((first != second) @ graph.weights).max()
    else:
        covers = (first | second).all(axis=1) & sets[:, graph.loops].all(axis=1)
        best = (sets[covers] @ graph.vertex_weights).min()
    return pytest.approx(best, rel=1e-9, abs=1e-20)


@problems
@settings(max_examples=30)
@given(graph=graphs())
def test_exact_proves_the_optimum(problem, graph):
    answer = baseline_class("exact", problem.name)().run(graph)
    assert answer.optimal
    assert problem.objective(graph, answer.solution) == brute_force(problem, graph)


@problems
@settings(max_examples=30)
@given(graph=graphs())
def test_scip_finds_the_optimum_from_a_poor_start(problem, graph):
    if graph.m and reduce(graph).core.n:
        poor, exact = Answer(np.arange(graph.n)), baseline_class("exact", problem.name)()
        answer = exact.prove(graph, poor, 0, Budget())
        assert answer.bound == problem.objective(graph, answer.solution)
        assert answer.bound == brute_force(problem, graph)


@settings(max_examples=200)
@given(graphs())
def test_the_reductions_keep_an_optimum(graph):
    reduced = reduce(graph)
    left = brute_force(VERTEX_COVER, reduced.core).expected if reduced.core.n else 0
    assert reduced.weight + left == brute_force(VERTEX_COVER, graph)
    VERTEX_COVER.objective(graph, reduced.cover(np.arange(reduced.core.n)))


@searches
@given(graph=graphs())
def test_a_search_finds_the_optimum_of_a_tiny_graph(problem, solver, graph):
    answer = solver().run(graph)
    assert problem.objective(graph, answer.solution) == brute_force(problem, graph)


@searches
def test_any_configuration_reports_what_it_returns(problem, solver):
    space, rng = configuration_space(solver), np.random.default_rng(0)
    space.seed(0)
    for seed, point in enumerate(space.sample_configuration(20)):
        graph = MAXCUT.generate(5 + 9 * seed, 1, "erdos-renyi", seed)[0]
        graph = graph.replace(vertex_weights=rng.uniform(1, 3, graph.n))
        answer = solver(**point).run(graph, seed, Budget(ticks=2e6))
        assert problem.objective(graph, answer.solution) == pytest.approx(answer.trace[-1][1])


@searches
def test_pauses_do_not_change_the_course_and_a_target_ends_it(problem, solver, monkeypatch):
    graph = problem.generate(300, 1)[0]
    whole = solver().run(graph, 1, Budget(ticks=5e6))
    monkeypatch.setattr(anytime, "SLICE_TICKS", 30_000)
    sliced = solver().run(graph, 1, Budget(ticks=5e6))
    assert (sliced.ticks, sliced.trace) == (whole.ticks, whole.trace)
    assert whole.ticks == pytest.approx(5e6, rel=0.01)
    tick, target = whole.trace[len(whole.trace) // 2]
    assert solver().run(graph, 1, Budget(ticks=5e6, target=target)).ticks < tick + 50_000


@problems
def test_exact_out_of_work_gives_a_bound_and_no_proof(problem):
    graph = problem.generate(100, 1, "erdos-renyi")[0]
    answer = baseline_class("exact", problem.name)().run(graph, 0, Budget(ticks=1.5e8))
    assert not answer.optimal
    assert problem.sign(graph) * (problem.objective(graph, answer.solution) - answer.bound) > 0


@pytest.mark.parametrize(
    ("problem", "graph", "optimum"),
    [
        (VERTEX_COVER, nx.petersen_graph(), 6),
        (VERTEX_COVER, nx.path_graph(20_001), 10_000),
        (MAXCUT, nx.petersen_graph(), 12),
        (MAXCUT, nx.grid_2d_graph(20, 20), 760),
    ],
)
def test_auto_proves_known_optima(problem, graph, optimum):
    graph = problem.instance(graph)
    answer = baseline_class("auto", problem.name)().run(graph, 0, Budget(seconds=60))
    assert (problem.objective(graph, answer.solution), answer.optimal) == (optimum, True)


@pytest.mark.parametrize(
    ("name", "last_improvement", "ticks"),
    [
        ("edge-weighting", (1023605, 165.0), 5000009),
        ("cover-annealing", (372037, 165.0), 5000585),
        ("cut-annealing", (4922874, 454.02955627441406), 5000438),
        ("tabu-search", (356640, 447.7289733886719), 5000139),
    ],
)
def test_golden_runs_on_which_the_boards_rest(name, last_improvement, ticks):
    problem, solver = SEARCHES[name]
    answer = solver().run(problem.generate(300, 1)[0], 1, Budget(ticks=5e6))
    assert (answer.trace[-1], answer.ticks) == (last_improvement, ticks)


def test_no_proof_is_claimed_where_one_weight_drowns_the_others():
    graph = MAXCUT.instance(nx.gnm_random_graph(12, 30, seed=0))
    graph = graph.replace(weights=[-1e15, *range(1, 30)])
    answer = baseline_class("exact", "maxcut")().run(graph)
    assert not answer.optimal
    assert answer.bound >= brute_force(MAXCUT, graph).expected


def test_a_few_prohibitive_weights_do_not_spoil_annealing():
    graph, cuts = MAXCUT.generate(1000, 1)[0], []
    for size in 5, 1e7:
        heavy = graph.replace(weights=np.where(np.arange(graph.m) % 400, graph.weights, -size))
        answer = baseline_class("annealing", "maxcut")().run(heavy, budget=Budget(5e7))
        cuts.append(MAXCUT.objective(heavy, answer.solution))
    assert cuts[1] == pytest.approx(cuts[0], rel=0.03)


def test_a_hub_that_outweighs_its_neighbours_is_reduced_unless_it_has_a_loop():
    wheel = VERTEX_COVER.instance(nx.wheel_graph(20)).replace(vertex_weights=[1e15] + [1] * 19)
    assert reduce(wheel).taken.tolist() == list(range(1, 20))
    looped = wheel.replace(edges=[*wheel.edges, (0, 0)], weights=None)
    assert reduce(looped).taken.tolist() == [0]
