import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import Delaunay

from l2o_envs.core.clock import new_clock
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.solvers.tsp.alpha import alpha_nearness
from l2o_envs.solvers.tsp.graph import undirected_graph
from l2o_envs.solvers.tsp.neighbors import nearest_neighbors
from l2o_envs.solvers.tsp.preparation import CandidateSettings
from l2o_envs.solvers.work import finish


def uniform(n):
    return TSPInstance(np.random.default_rng(n).random((n, 2)))


def graph_of(instance, k):
    graph = finish(undirected_graph(instance.geometry, nearest_neighbors(instance, k), new_clock()))
    return graph, np.repeat(np.arange(instance.n), np.diff(graph.starts))


def candidate_edges(instance, **settings):
    prepared = finish(CandidateSettings(**settings).prepare(instance, new_clock()))
    labels = prepared.best.labels
    rows = zip(labels, labels[prepared.candidates.cities], strict=True)
    return {(a, b) for a, row in rows for b in row}


def test_the_graph_has_each_neighbor_edge_once_in_each_direction():
    instance = uniform(50)
    graph, tails = graph_of(instance, 4)
    edges = {(a, b) for a, row in enumerate(nearest_neighbors(instance, 4)) for b in row}
    assert sorted(zip(tails, graph.heads, strict=True)) == sorted(edges | {e[::-1] for e in edges})
    assert np.array_equal(graph.lengths, instance.distances()[tails, graph.heads])


def test_alpha_is_the_price_of_forcing_an_edge_into_the_spanning_tree():
    instance = uniform(13)
    graph, tails = graph_of(instance, 12)
    alphas, penalties = finish(alpha_nearness(graph, 10, new_clock()))
    costs = instance.distances() + penalties + penalties[:, None] + 10
    for a, b, alpha in zip(tails, graph.heads, alphas, strict=True):
        forced = costs.copy()
        forced[a, b] = forced[b, a] = 1
        weight = minimum_spanning_tree(forced).sum() - 1 + costs[a, b]
        assert alpha == pytest.approx(weight - minimum_spanning_tree(costs).sum(), abs=1e-9)


def test_the_ascent_lifts_the_bound_far_above_the_spanning_tree():
    instance = uniform(200)
    _, penalties = finish(alpha_nearness(graph_of(instance, 12)[0], 50, new_clock()))
    costs = instance.distances() + penalties + penalties[:, None] + 1
    bound = minimum_spanning_tree(costs).sum() - 199 - 2 * penalties.sum()
    assert bound > 1.08 * minimum_spanning_tree(instance.distances()).sum()


@pytest.mark.parametrize(("n", "share"), [(300, 1.0), (5000, 0.995)])
def test_delaunay_candidates_hold_the_triangulation(n, share):
    instance = uniform(n)
    triangles = Delaunay(instance.coordinates).simplices
    expected = {(t[i], t[i - 1]) for t in triangles for i in range(3)}
    found = candidate_edges(instance, candidates="delaunay", candidate_count=16)
    assert len(found & expected) >= share * len(expected)


def test_long_edges_add_bridges_between_clusters():
    points = uniform(100).coordinates + np.repeat([[0, 0], [9, 0]], 50, axis=0)
    without, with_them = (
        sum((a < 50) != (b < 50) for a, b in candidate_edges(TSPInstance(points), long_edges=count))
        for count in (0, 3)
    )
    assert with_them > without
