"""Each greedy rule does what a plain, slow version of it does."""

from collections import Counter

import numpy as np
import pytest

from l2o_baselines.graph.construction import (
    EdgeMatching,
    GreedyCover,
    GreedyCut,
    GreedyEdgeMatching,
)
from l2o_envs.problems.graph.instance import GraphInstance
from l2o_envs.problems.graph.problem import MAXCUT, VERTEX_COVER


def random_graphs():
    rng = np.random.default_rng(0)
    for n in rng.integers(1, 16, 60).tolist():
        edges = rng.integers(n, size=(rng.integers(3 * n), 2))
        weights, costs = rng.integers(-3, 6, len(edges)), rng.integers(0, 4, n)
        yield GraphInstance(edges, weights, n=n, vertex_weights=costs)


RULES = {
    EdgeMatching: lambda edges, degree, costs: edges[0],
    GreedyEdgeMatching: lambda edges, degree, costs: max(
        edges, key=lambda edge: degree[edge[0]] + degree[edge[1]]
    ),
    GreedyCover: lambda edges, degree, costs: [
        min(sorted(degree), key=lambda vertex: costs[vertex] / degree[vertex])
    ],
}


@pytest.mark.parametrize("solver", RULES)
def test_a_cover_follows_its_rule(solver):
    for graph in random_graphs():
        cover = set(graph.loops.tolist())
        while edges := [edge for edge in graph.edges.tolist() if not cover & set(edge)]:
            degree = Counter(end for edge in edges for end in edge)
            cover.update(RULES[solver](edges, degree, graph.vertex_weights))
        (answer,) = solver().solve([graph])
        assert answer.solution.tolist() == sorted(cover)
        VERTEX_COVER.objective(graph, answer.solution)


def test_the_cut_makes_the_best_move_until_none_gains():
    for graph in random_graphs():
        side = set()
        while True:
            moves = [side, *(side ^ {vertex} for vertex in range(graph.n))]
            if (best := max(moves, key=lambda x, graph=graph: MAXCUT.objective(graph, x))) == side:
                break
            side = best
        assert GreedyCut().solve([graph])[0].solution.tolist() == sorted(side)
