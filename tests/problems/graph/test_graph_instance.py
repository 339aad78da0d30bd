"""Graphs, their two objectives and their generators, beside NetworkX and plain Python."""

import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from l2o_envs import GraphInstance, InputError, score
from l2o_envs.core.errors import InvalidSolutionError
from l2o_envs.core.pictures import pixels
from l2o_envs.problems.graph.problem import MAXCUT, VERTEX_COVER

vertex = st.integers(0, 7)


@given(st.lists(st.tuples(vertex, vertex, st.integers(-5, 5))), st.sets(vertex))
def test_objectives_are_those_of_networkx_with_loops_and_repeated_edges(edges, chosen):
    graph = nx.MultiGraph()
    graph.add_nodes_from((v, {"weight": v + 0.5}) for v in range(8))
    graph.add_weighted_edges_from(edges)
    assert score(graph, chosen, "maxcut") == nx.cut_size(graph, chosen, weight="weight")
    if all(u in chosen or v in chosen for u, v, _ in edges):
        assert score(graph, chosen, "vertex-cover") == sum(v + 0.5 for v in chosen)
    else:
        with pytest.raises(InvalidSolutionError, match="is not covered"):
            score(graph, chosen, "vertex-cover")


@given(st.lists(st.tuples(vertex, vertex)))
def test_the_adjacency_lists_each_neighbour_once_in_order(edges):
    graph = GraphInstance(edges, n=8)
    starts, neighbors, weights, numbers = graph.adjacency
    for v in range(8):
        slots = slice(starts[v], starts[v + 1])
        expected = sorted({a + b - v for a, b in edges if v in (a, b) and a != b})
        assert neighbors[slots].tolist() == expected
        assert (graph.edges[numbers[slots]].sum(axis=1) - v).tolist() == expected
    assert (weights == 1).all()
    assert pickle.loads(pickle.dumps(graph)) == graph


def test_every_form_of_one_graph_gives_the_same_instance():
    rows = [(0, 1, 2.0), (2, 1, -1.0), (0, 3, 0.5), (2, 3, 4.0)]
    graph = nx.empty_graph(4)
    graph.add_weighted_edges_from(rows)
    matrix = nx.to_numpy_array(graph)
    expected = GraphInstance([row[:2] for row in rows], [row[2] for row in rows])
    forms = rows, graph, graph.to_directed(), matrix, np.triu(matrix), sparse.csr_array(matrix)
    assert all(MAXCUT.instances(form) == [expected] for form in forms)
    assert MAXCUT.instance(nx.path_graph("abc")).labels == ("a", "b", "c")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"edges": [(0, 1.5)]}, "whole numbers"),
        ({"edges": [(0, -1)]}, "whole numbers"),
        ({"edges": [(0, 1, 2)]}, "two vertices a row"),
        ({"edges": [(0, 3)], "n": 3}, "vertices are 0 to 2"),
        ({"edges": [(0, 1)], "weights": [np.nan]}, "edge 0 has weight nan"),
        ({"edges": [(0, 1)], "vertex_weights": [1, -1]}, "vertex 1 has weight -1"),
        ({"edges": [(0, 1)], "labels": "aa"}, "different labels"),
        ({"edges": [], "n": 10**9}, "number of vertices"),
    ],
)
def test_a_bad_graph_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        GraphInstance(**arguments)


@pytest.mark.parametrize("solution", [[0, 0], [3], [-1], [0.5], [[0]], [True, False, True], None])
def test_a_bad_solution_is_refused(solution):
    with pytest.raises(InvalidSolutionError):
        score(GraphInstance([(0, 1), (1, 2)]), solution, "maxcut")


@pytest.mark.parametrize("graph", [GraphInstance([(0, 1)]), nx.path_graph(3), sparse.eye_array(3)])
def test_a_graph_does_not_tell_its_problem(graph):
    with pytest.raises(InputError, match="vertex-cover or maxcut"):
        score(graph, [0])


@pytest.mark.parametrize("name", MAXCUT.distributions)
def test_generated_graphs_are_in_the_stored_form_and_depend_on_their_seed_alone(name):
    for n in 1, 2, 3, 4, 5, 9, 60:
        graphs = MAXCUT.generate(n, 4, name)
        for graph in graphs:
            assert graph.n == n
            assert graph == graph.replace()
        assert list(MAXCUT.generate(n, 2, name)) == list(graphs[:2])
    assert len(set(graphs)) == 4
    assert np.array_equal(VERTEX_COVER.generate(60, 1, name)[0].edges, graphs[0].edges)


@pytest.mark.parametrize("form", [nx.DiGraph, nx.MultiGraph, np.array, sparse.csr_array])
def test_without_weights_an_edge_in_both_directions_counts_once(form):
    matrix = np.array([[0, 1, 0], [1, 0, 1], [0, 0, 0]])
    given = np.argwhere(matrix).tolist() if form in (nx.DiGraph, nx.MultiGraph) else matrix
    assert MAXCUT.instance(form(given)) == GraphInstance([(0, 1), (1, 2)])


def test_generated_graphs_have_the_degrees_of_networkxs():
    for name, peer in (
        ("barabasi-albert", lambda seed: nx.barabasi_albert_graph(100, 4, seed)),
        ("erdos-renyi", lambda seed: nx.gnm_random_graph(100, 742, seed)),
    ):
        ours = np.mean([np.sort(graph.degrees) for graph in MAXCUT.generate(100, 100, name)], 0)
        theirs = np.mean([sorted(dict(peer(seed).degree).values()) for seed in range(100)], 0)
        assert ours == pytest.approx(theirs, rel=0.08)
    glass = MAXCUT.generate(100, 1, "spin-glass")[0]
    assert (set(glass.degrees), set(glass.weights)) == ({4}, {-1, 1})


@pytest.mark.parametrize(("problem", "n"), [(MAXCUT, 1), (VERTEX_COVER, 30), (MAXCUT, 2000)])
def test_a_picture_shows_the_chosen_vertices(problem, n):
    graph = problem.generate(n, 1)[0]
    none, some = (pixels(lambda x, k=k: problem.draw(x, graph, np.arange(k))) for k in (0, n))
    assert (none != some).any()
