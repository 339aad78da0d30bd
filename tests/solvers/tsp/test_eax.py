import math
from collections import Counter
from itertools import permutations, product

import numpy as np
import pytest

from l2o_envs.core.agents import Budget
from l2o_envs.core.clock import new_clock
from l2o_envs.core.random import stream
from l2o_envs.problems.tsp.instance import TSPInstance, objective
from l2o_envs.problems.tsp.tsplib import read_instance
from l2o_envs.solvers import anytime
from l2o_envs.solvers.parameters import configuration_space
from l2o_envs.solvers.tsp.candidates import Candidates
from l2o_envs.solvers.tsp.eax import EdgeAssembly, RestartingEdgeAssembly
from l2o_envs.solvers.tsp.eax.cycles import find_cycles, new_cycles
from l2o_envs.solvers.tsp.eax.e_sets import (
    Tabu,
    choose_at_random,
    choose_block,
    find_borders,
    new_e_sets,
)
from l2o_envs.solvers.tsp.eax.member import Member, new_patch, toggle
from l2o_envs.solvers.tsp.eax.population import adopt, enrol, frequency, new_population
from l2o_envs.solvers.tsp.eax.selection import merit, new_selection
from l2o_envs.solvers.tsp.eax.subtours import apply_e_set, merge_subtours, new_subtours, sort
from l2o_envs.solvers.tsp.neighbors import nearest_neighbors

N, SIZE = 40, 5


def uniform(n, seed):
    return TSPInstance(np.random.RandomState(seed).random_sample((n, 2)))


def edges_of(tour):
    return {frozenset(edge) for edge in zip(tour, np.roll(tour, 1), strict=True)}


def linked_edges(member):
    return {frozenset((city, other)) for city, row in enumerate(member.links) for other in row}


def components(edges):
    parts = []
    for edge in edges:
        touching = [part for part in parts if part & edge]
        parts = [part for part in parts if not part & edge] + [edge.union(*touching)]
    return parts


class Family:
    """Related tours of one instance, and all AB-cycles of the first two."""

    def __init__(self, seed, k=N - 1):
        self.instance = uniform(N, seed)
        self.matrix, self.clock, self.rng = self.instance.distances(), new_clock(), stream(seed)
        self.population, rng = new_population(SIZE, N), np.random.default_rng(seed)
        for index in range(SIZE):
            tour = np.arange(N)
            for start in rng.integers(N - 4, size=15):
                rng.shuffle(tour[start : start + 4])
            tour = np.roll(tour, rng.integers(N))
            enrol(self.population, index, self.instance.geometry, tour, self.clock)
        self.a, self.b = (Member(*(rows[i] for rows in self.population[:4])) for i in range(2))
        self.cycles, self.patch = new_cycles(N), new_patch(N)
        self.count, _ = find_cycles(self.cycles, self.a, self.b, N, self.rng, self.clock)
        near = nearest_neighbors(self.instance, k)
        lists = Candidates(near, np.take_along_axis(self.matrix, near, 1), np.zeros(N))
        self.subtours = new_subtours(self.instance.geometry, lists, N)

    def weigh(self, edges):
        return sum(self.matrix[tuple(edge)] for edge in edges)

    def cycle_edges(self, cycle):
        """The edges that a cycle removes, and those that it adds."""
        span = self.cycles.spans[cycle]
        cities = self.cycles.steps["city"][span["start"] : span["stop"]]
        edges = [frozenset(edge) for edge in zip(cities, np.roll(cities, -1), strict=True)]
        return edges[::2], edges[1::2]

    def intermediate(self, e_set):
        edges = edges_of(self.a.order)
        for removed, added in map(self.cycle_edges, e_set):
            edges = edges.difference(removed).union(added)
        return edges

    def make_child(self, e_set, gain=1e9):
        parts, e_set = (self.subtours, self.a, self.patch), np.array(e_set)
        cuts = apply_e_set(*parts, self.cycles, e_set, self.clock)
        return merge_subtours(*parts, cuts, gain, 0.0, self.clock)

    def e_sets(self):
        everything = range(self.count)
        return [[cycle] for cycle in everything] + [[*everything[::2]], [*everything[1::2]]]

    def frequencies(self):
        return Counter(edge for order in self.population.orders for edge in edges_of(order))


@pytest.fixture(params=range(6))
def family(request):
    return Family(request.param)


def test_cycles_alternate_and_use_each_differing_edge_once(family):
    ours, theirs = edges_of(family.a.order), edges_of(family.b.order)
    removed, added = zip(*map(family.cycle_edges, range(family.count)), strict=True)
    assert Counter(edge for cycle in removed for edge in cycle) == Counter(ours - theirs)
    assert Counter(edge for cycle in added for edge in cycle) == Counter(theirs - ours)
    gains = [family.weigh(out) - family.weigh(new) for out, new in zip(removed, added, strict=True)]
    assert family.cycles.spans["gain"][: family.count] == pytest.approx(gains)


def test_the_search_for_cycles_stops_at_those_wanted(family):
    def find(other, wanted):
        return find_cycles(family.cycles, family.a, other, wanted, family.rng, family.clock)

    assert find(family.b, 2) == (2, False)
    assert find(family.b, N)[1]
    assert find(family.a, 2) == (0, True)


def test_a_child_is_one_tour_and_toggling_restores_its_parent(family):
    links, lengths = family.a.links.copy(), family.a.lengths.copy()
    for e_set in family.e_sets():
        intermediate = family.intermediate(e_set)
        assert family.make_child(e_set)
        child = linked_edges(family.a)
        assert (len(child), len(components(child))) == (N, 1)
        assert len(child - intermediate) <= 2 * (len(components(intermediate)) - 1)
        assert (family.a.lengths == np.take_along_axis(family.matrix, family.a.links, 1)).all()
        toggle(family.a, family.patch, family.clock)
        assert (family.a.links == links).all()
        assert (family.a.lengths == lengths).all()


def test_two_subtours_merge_by_the_cheapest_exchange_if_the_gain_pays_for_it():
    merges = 0
    for family in map(Family, range(10)):
        for e_set in family.e_sets():
            edges, d = family.intermediate(e_set), family.matrix
            if len(parts := components(edges)) != 2:
                continue
            inner, outer = ([tuple(edge) for edge in edges if edge <= part] for part in parts)
            cost = min(
                min(d[a, c] + d[b, e], d[a, e] + d[b, c]) - d[a, b] - d[c, e]
                for (a, b), (c, e) in product(inner, outer)
            )
            assert not family.make_child(e_set, cost - 1e-9)
            toggle(family.a, family.patch, family.clock)
            assert family.make_child(e_set, cost + 1.0)
            assert family.weigh(linked_edges(family.a)) == pytest.approx(family.weigh(edges) + cost)
            toggle(family.a, family.patch, family.clock)
            merges += 1
    assert merges > 10


def test_subtours_merge_where_no_candidate_leaves_them():
    for seed in range(10):
        family = Family(seed, k=1)
        family.subtours.neighbors[:, 0] = np.arange(N)
        for e_set in family.e_sets():
            assert family.make_child(e_set)
            assert len(components(linked_edges(family.a))) == 1
            toggle(family.a, family.patch, family.clock)


@pytest.mark.parametrize("rule", ["entropy", "distance", "greedy"])
def test_merit_is_gain_over_lost_diversity(rule):
    def entropy(counts):
        return -sum(count / SIZE * math.log(count / SIZE) for count in counts.values())

    selection, costly = new_selection(rule, False, SIZE), 0
    for family in map(Family, range(10)):
        parent, mate, counts = (
            edges_of(family.a.order),
            edges_of(family.b.order),
            family.frequencies(),
        )
        for e_set in family.e_sets():
            family.make_child(e_set)
            child, edges = linked_edges(family.a), family.population.edges
            rating = merit(selection, edges, family.a, family.patch, family.b, family.clock)
            toggle(family.a, family.patch, family.clock)
            gain = family.weigh(parent - child) - family.weigh(child - parent)
            loss = {
                "entropy": 2**24
                * (entropy(counts) - entropy(counts - Counter(parent) + Counter(child))),
                "distance": len(parent - mate) - len(child - mate),
                "greedy": 1,
            }[rule]
            if gain <= 0:
                assert rating == -math.inf
            elif loss < 0.5:
                assert rating > 1e6 * gain
            else:
                assert rating == pytest.approx(gain / loss, rel=1e-3, abs=0)
                costly += 1
    assert costly > 5


def test_adopting_children_keeps_order_length_and_frequencies_true(family):
    population, a = family.population, family.a
    while find_cycles(family.cycles, a, family.b, 1, family.rng, family.clock)[0]:
        family.make_child([0])
        child, parent = linked_edges(a), edges_of(a.order)
        toggle(a, family.patch, family.clock)
        adopt(population, 0, family.patch, np.empty(N, np.int32), family.clock)
        assert edges_of(a.order) == linked_edges(a) == child
        assert (a.position[a.order] == np.arange(N)).all()
        assert population.totals[0] == pytest.approx(objective(family.instance, a.order))
        counts = family.frequencies()
        for low, high in zip(*np.triu_indices(N, 1), strict=True):
            assert frequency(population.edges, low, high) == counts[frozenset((low, high))]
        if len(child & edges_of(family.b.order)) <= len(parent & edges_of(family.b.order)):
            break


def test_a_block_has_its_centre_and_no_neighbour_with_fewer_borders(family):
    owners = {edge: cycle for cycle in range(family.count) for edge in family.cycle_edges(cycle)[0]}
    order = family.a.order
    along = [frozenset(edge) for edge in zip(order, np.roll(order, -1), strict=True)]
    along = np.array([owners[edge] for edge in along if edge in owners])

    def borders(e_set):
        taken = np.isin(along, list(e_set))
        return np.count_nonzero(taken != np.roll(taken, 1))

    e_sets, cycles, count = new_e_sets(N), family.cycles, family.count
    find_borders(e_sets, cycles, count, family.a, family.clock)
    assert e_sets.blocks["borders"][:count].tolist() == [borders([c]) for c in range(count)]
    for rank, centre in enumerate(np.argsort(-np.bincount(along), kind="stable")):
        size = choose_block(e_sets, cycles, count, rank, Tabu(5, 20), family.rng, family.clock)
        block = set(e_sets.chosen[:size])
        assert centre in block
        assert all(borders(block ^ {c}) >= borders(block) for c in range(count) if c != centre)


def test_random_e_sets_are_even_samples():
    e_sets, rng, clock, seen = new_e_sets(N), stream(0), new_clock(), Counter()
    for _ in range(2000):
        seen[tuple(e_sets.chosen[: choose_at_random(e_sets, 5, 0.4, rng, clock)])] += 1
    assert len(seen) == math.comb(5, 2)
    assert min(seen.values()) > 150


@pytest.mark.parametrize("count", [0, 1, 2, 16, 17, 1000])
def test_sort_agrees_with_python(count):
    keys = np.random.default_rng(count).integers(-50, 50, count)
    expected = sorted(keys)
    sort(keys, new_clock())
    assert keys.tolist() == expected


@pytest.mark.parametrize("solver", [EdgeAssembly, RestartingEdgeAssembly])
@pytest.mark.parametrize("n", range(3, 9))
def test_tiny_instances_are_solved_as_by_brute_force(solver, n):
    instance = uniform(n, n)
    tours = np.array([(0, *rest) for rest in permutations(range(1, n))])
    optimum = instance.distances()[tours, np.roll(tours, 1, axis=1)].sum(axis=1).min()
    assert objective(instance, solver().run(instance).solution) == pytest.approx(optimum)


def test_breeding_takes_2_opt_tours_to_a_published_optimum(tsplib, tsplib_optima):
    instance = read_instance(tsplib / "rd400.tsp")
    answer = EdgeAssembly(move_size=2, depth=1).run(instance)
    assert objective(instance, answer.solution) <= 1.0002 * tsplib_optima["rd400"]


def test_random_configurations_give_the_tour_that_they_report(varied_instance):
    space = configuration_space(EdgeAssembly)
    space.seed(int(varied_instance.digest[:6], 16))
    for seed, configuration in enumerate(space.sample_configuration(4)):
        solver = EdgeAssembly(**{**configuration, "population": 40})
        answer = solver.run(varied_instance, seed, Budget(ticks=1e7))
        assert objective(varied_instance, answer.solution) == pytest.approx(answer.trace[-1][1])


def test_only_the_restarting_search_uses_up_its_budget():
    instance, budget = uniform(100, 1), Budget(ticks=1e8)
    assert EdgeAssembly().run(instance, 0, budget).ticks < 5e7
    assert RestartingEdgeAssembly().run(instance, 0, budget).ticks >= 1e8


def test_pauses_do_not_change_the_course(monkeypatch):
    solver, instance = RestartingEdgeAssembly(population=12, depth=1), uniform(300, 2)
    usual = solver.run(instance, 3, Budget(ticks=4e7))
    monkeypatch.setattr(anytime, "SLICE_TICKS", 7_000)
    chopped = solver.run(instance, 3, Budget(ticks=4e7))
    assert (chopped.trace, chopped.ticks) == (usual.trace, usual.ticks)
    assert (chopped.solution == usual.solution).all()


@pytest.mark.parametrize(
    ("solver", "checksum", "ticks", "improvements"),
    [
        (EdgeAssembly, 1_397_972_730, 86_158_678, 11),
        (RestartingEdgeAssembly, 1_397_972_730, 201_980_222, 12),
    ],
)
def test_a_seed_gives_the_recorded_tour_and_ticks(solver, checksum, ticks, improvements):
    answer = solver().run(uniform(300, 7), seed=1)
    assert int(answer.solution @ np.arange(300) ** 2) == checksum
    assert (answer.ticks, len(answer.trace)) == (ticks, improvements)
