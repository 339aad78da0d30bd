import networkx as nx
import numpy as np
import pytest

from l2o_baselines.tsp import christofides
from l2o_baselines.tsp.christofides import Christofides, perfect_matching, spanning_tree
from l2o_envs.problems.tsp.instance import TSPInstance, objective
from l2o_envs.problems.tsp.problem import TSP


def weight(instance, edges):
    return instance.distances()[tuple(np.array(list(edges)).T)].sum()


@pytest.fixture(params=["plane", "minute", "matrix"])
def instance(request):
    values = np.random.default_rng(0).random((40, 40))
    if request.param == "matrix":
        return TSPInstance(matrix=values + values.T)
    return TSPInstance(values[:, :2] * (1e-9 if request.param == "minute" else 1))


def test_the_tree_is_the_one_that_networkx_finds(instance):
    expected = nx.minimum_spanning_tree(nx.from_numpy_array(instance.distances()))
    assert set(map(frozenset, spanning_tree(instance))) == set(map(frozenset, expected.edges))


def test_the_matching_is_the_one_that_networkx_finds(instance):
    cities = np.arange(0, 40, 2)
    graph = nx.from_numpy_array(instance.distances() / instance.distances().max())
    expected = nx.min_weight_matching(graph.subgraph(cities))
    assert set(map(frozenset, perfect_matching(instance, cities))) == set(map(frozenset, expected))


def test_the_sparse_matching_is_perfect_on_far_apart_odd_clusters(monkeypatch):
    rng = np.random.default_rng(0)
    instance = TSPInstance(rng.random((100, 2)) + 50 * rng.random((4, 2)).repeat(25, axis=0))
    least = weight(instance, perfect_matching(instance, np.arange(100)))
    monkeypatch.setattr(christofides, "_MAX_DENSE_CITIES", 0)
    matching = perfect_matching(instance, np.arange(100))
    assert sorted(matching.ravel()) == list(range(100))
    assert least <= weight(instance, matching) < 1.1 * least


def test_a_tour_is_no_longer_than_its_tree_and_matching():
    for instance in TSP.generate(50, 10, "clustered"):
        tree = spanning_tree(instance)
        matching = perfect_matching(instance, np.flatnonzero(np.bincount(tree.ravel()) % 2))
        length = objective(instance, Christofides().tour(instance))
        assert length <= weight(instance, tree) + weight(instance, matching)


@pytest.mark.parametrize("name", ["att48", "gr96", "si175", "nrw1379"])
def test_tsplib_tours_are_well_within_the_guarantee(name, tsplib, tsplib_optima):
    instance = TSP.read(tsplib / f"{name}.tsp")
    assert objective(instance, Christofides().tour(instance)) < 1.25 * tsplib_optima[name]
