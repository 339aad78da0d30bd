import signal
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse.csgraph import connected_components

from l2o_baselines.tsp.exact import Exact, relaxation, solver, tree
from l2o_baselines.tsp.exact.cuts import Point
from l2o_baselines.tsp.exact.held_karp import held_karp_tour
from l2o_envs.core.agents import Budget, Interrupted
from l2o_envs.core.errors import InputError
from l2o_envs.core.random import stream
from l2o_envs.problems.tsp.instance import TSPInstance, objective
from l2o_envs.problems.tsp.problem import TSP


def symmetric(values):
    return TSPInstance(matrix=np.triu(values, 1) + np.triu(values, 1).T)


KINDS = {
    "uniform": lambda rng, n: TSPInstance(rng.random((n, 2))),
    "minute": lambda rng, n: TSPInstance(rng.random((n, 2)) * 1e-9),
    "vast": lambda rng, n: TSPInstance(rng.random((n, 2)) * 1e14, metric="EUC_2D"),
    "duplicates": lambda rng, n: TSPInstance(rng.integers(0, 4, (n, 2))),
    "near ties": lambda rng, n: TSPInstance(rng.integers(0, 5, (n, 2)) + rng.random((n, 2)) / 1e6),
    "rounded": lambda rng, n: TSPInstance(rng.random((n, 2)) * 20, metric="MAN_2D"),
    "no triangle inequality": lambda rng, n: symmetric(rng.random((n, n))),
    "barred edges": lambda rng, n: symmetric(
        rng.random((n, n)) + 1e14 * (rng.random((n, n)) < 0.3)
    ),
}


def optimum_by_highs(instance):
    """Solve the degree equations in whole numbers, forbidding subtours until there is none."""
    a, b = np.triu_indices(instance.n, 1)
    costs, cities = instance.distances()[a, b], np.arange(instance.n)[:, None]
    rows = [LinearConstraint((a == cities) | (b == cities), 2, 2)]
    while True:
        result = milp(
            costs, integrality=1, bounds=Bounds(0, 1), constraints=rows, options={"mip_rel_gap": 0}
        )
        graph = np.zeros((instance.n, instance.n))
        graph[a, b] = result.x.round()
        count, labels = connected_components(graph, directed=False)
        if count == 1:
            return costs @ result.x.round()
        for inside in labels == np.arange(count)[:, None]:
            rows.append(LinearConstraint(inside[a] & inside[b], ub=inside.sum() - 1))


@pytest.fixture
def must_branch(monkeypatch):
    """Without combs the root seldom settles an instance, so the tree search has work to do."""
    monkeypatch.setattr(Point, "comb_cuts", lambda *_: [])


@pytest.mark.parametrize("n", [3, 4, 5, 8])
@pytest.mark.parametrize("kind", ["uniform", "no triangle inequality"])
def test_tiny_instances_match_brute_force(kind, n):
    instance = KINDS[kind](np.random.default_rng(n), n)
    (answer,) = Exact().solve([instance])
    shortest = min(objective(instance, (0, *rest)) for rest in permutations(range(1, n)))
    assert answer.optimal
    assert objective(instance, answer.solution) == pytest.approx(shortest, rel=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_branch_and_cut_matches_held_karp_from_a_good_and_a_random_start(kind):
    rng = np.random.default_rng(0)
    for _ in range(8):
        instance = KINDS[kind](rng, 15)
        shortest = objective(instance, held_karp_tour(instance.distances()))
        for start in None, rng.permutation(15):
            answer = Exact().run(instance, start=start)
            assert answer.optimal
            assert objective(instance, answer.solution) == pytest.approx(shortest, rel=1e-9, abs=0)


@pytest.mark.usefixtures("must_branch")
@pytest.mark.parametrize("seed", range(6))
def test_the_tree_search_matches_another_mip_solver(seed):
    rng = np.random.default_rng(seed)
    instance = TSPInstance(rng.random((35, 2)) * 100, metric=["EUCLIDEAN", "EUC_2D"][seed % 2])
    answer = Exact().run(instance, start=rng.permutation(35))
    assert answer.optimal
    assert objective(instance, answer.solution) == pytest.approx(optimum_by_highs(instance))


@pytest.mark.parametrize("metric", ["EUCLIDEAN", "EUC_2D"])
def test_a_start_that_is_only_just_too_long_is_improved(metric):
    rng, improved = np.random.default_rng(3), 0
    for _ in range(10):
        distances = TSPInstance(rng.random((40, 2)) * 1000, metric=metric).distances()
        tour = Exact().run(TSPInstance(matrix=distances)).solution
        length = distances[tour, np.roll(tour, 1)].sum()
        # Cheapen an edge so that exchanging two cities gains the least that must be noticed.
        a, b, c, d = tour[:4]
        gain = 1 if metric == "EUC_2D" else 2e-9 * length
        cheaper = distances[a, b] + distances[c, d] - distances[b, d] - gain
        if cheaper >= 0:
            distances[a, c] = distances[c, a] = cheaper
            instance = TSPInstance(matrix=distances)
            answer = Exact().run(instance, start=tour)
            assert objective(instance, answer.solution) < length - gain / 2
            improved += 1
    assert improved


@pytest.mark.parametrize(
    "name", ["burma14", "gr17", "ulysses22", "bays29", "att48", "eil51", "st70", "gr96", "kroA100"]
)
def test_tsplib_optima_are_the_published_ones(name, tsplib, tsplib_optima):
    instance = TSP.read(tsplib / f"{name}.tsp")
    answer = Exact().run(instance)
    assert answer.optimal
    assert objective(instance, answer.solution) == tsplib_optima[name]


def test_a_cuts_limit_is_the_most_that_any_tour_reaches(monkeypatch):
    cuts = []
    add = relaxation.Relaxation._add_cuts
    monkeypatch.setattr(
        relaxation.Relaxation, "_add_cuts", lambda self, new: (cuts.extend(new), add(self, new))
    )
    Exact().solve(TSP.generate(14, 150, seed=5))
    assert sum(len(cut.sets) > 1 for cut in cuts) >= 5
    for cut in [cut for cut in cuts if len(cut.sets) > 1] + cuts[:30]:
        counts = cut.sets.T.astype(float) @ cut.sets
        tour = held_karp_tour(-counts)
        assert counts[tour, np.roll(tour, 1)].sum() == cut.limit


def test_a_subtour_is_found_whenever_brute_force_finds_one():
    rng, n, outcomes = np.random.default_rng(0), 9, set()
    subsets = [list(cities) for size in (2, 3, 4) for cities in combinations(range(n), size)]
    for _ in range(100):
        weights = np.zeros((n, n))
        for share in rng.dirichlet([1, 1, 1]).round(1) + 0.1:
            order = rng.permutation(n) if rng.random() < 0.3 else np.r_[rng.permutation(4), 4:n]
            for cycle in np.split(order, [4]) if rng.random() < 0.7 else [order]:
                weights[cycle, np.roll(cycle, 1)] += share
        weights = (weights + weights.T) / weights[0].sum()
        edges = np.argwhere(np.triu(weights))
        values = weights[tuple(edges.T)]
        cuts = Point(n, edges, values).subtour_cuts()
        broken = any(weights[np.ix_(s, s)].sum() / 2 > len(s) - 1 + 1e-9 for s in subsets)
        assert bool(cuts) == broken
        for cut in cuts:
            assert sum(values[edge] * count for edge, count in cut.terms(edges)) > cut.limit
        outcomes.add(broken)
    assert outcomes == {False, True}


def test_two_half_triangles_joined_by_three_edges_break_a_comb():
    edges = np.array([[0, 1], [1, 2], [0, 2], [3, 4], [4, 5], [3, 5], [0, 3], [1, 4], [2, 5]])
    point = Point(6, edges, np.repeat([0.5, 1.0], [6, 3]))
    assert not point.subtour_cuts()
    assert {cut.limit for cut in point.comb_cuts(stream(0))} == {4}


@pytest.mark.parametrize(
    ("points", "length"),
    [(np.zeros((30, 2)), 0), ([(x, 0) for x in range(30)], 58), (list(np.ndindex(6, 6)), 36)],
)
def test_cities_on_a_point_a_line_or_a_grid_are_solved(points, length):
    instance = TSPInstance(points)
    answer = Exact().run(instance, start=np.random.default_rng(0).permutation(instance.n))
    assert answer.optimal
    assert objective(instance, answer.solution) == length


def test_a_search_out_of_time_returns_a_tour_without_a_proof():
    (instance,) = TSP.generate(1000, 1)
    answer = Exact().run(instance, budget=Budget(seconds=0.05))
    assert not answer.optimal
    assert sorted(answer.solution) == list(range(1000))


@pytest.mark.usefixtures("must_branch")
def test_a_tree_search_out_of_time_claims_no_proof(monkeypatch):
    monkeypatch.setattr(solver, "branch_and_cut", lambda *a: tree.branch_and_cut(*a[:-1], 0.0))
    assert not Exact().run(TSP.generate(100, 1)[0]).optimal


def test_a_tour_that_meets_the_target_ends_the_search():
    answer = Exact().run(TSP.generate(100, 1)[0], budget=Budget(target=1e3), start=range(100))
    assert not answer.optimal
    assert list(answer.solution) == list(range(100))


@pytest.mark.usefixtures("must_branch")
@pytest.mark.parametrize(
    ("stage", "method"), [(relaxation.Relaxation, "_add_cuts"), (tree._TourHandler, "_add")]
)
def test_ctrl_c_raises_interrupted_with_the_best_tour(stage, method, monkeypatch):
    original = getattr(stage, method)

    def press_once(*arguments, **options):
        monkeypatch.setattr(stage, method, original)
        signal.raise_signal(signal.SIGINT)
        return original(*arguments, **options)

    monkeypatch.setattr(stage, method, press_once)
    (instance,) = TSP.generate(100, 1)
    with pytest.raises(Interrupted) as caught:
        Exact().solve([instance])
    assert not caught.value.answer.optimal
    assert objective(instance, caught.value.answer.solution) < 10


@pytest.mark.usefixtures("must_branch")
def test_nothing_is_printed(capfd):
    Exact().solve(TSP.generate(60, 3))
    assert capfd.readouterr() == ("", "")


def test_too_many_cities_and_a_budget_of_ticks_are_refused():
    with pytest.raises(InputError, match="up to 2,000 cities, not 2,001"):
        Exact().solve(TSP.generate(2001, 1))
    with pytest.raises(InputError, match="counts no ticks"):
        Exact().solve(TSP.generate(20, 1), budget=Budget(ticks=1000))
