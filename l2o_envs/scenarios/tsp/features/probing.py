"""Features from brief runs of what solvers do: local search, and the ascent of a lower bound.

Probing is due to Hutter et al. (2014). Edges of a good tour that rank badly at both ends, by
length or by alpha-nearness, are those that a solver's candidate lists may lack.
"""

import numpy as np

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.jit import kernel
from l2o_envs.scenarios.statistics import (
    TIE,
    Features,
    moments,
    ratio,
    share,
    summarize,
)
from l2o_envs.scenarios.tsp.features.components import connect
from l2o_envs.scenarios.tsp.features.survey import Descent, Survey
from l2o_envs.solvers.tsp.alpha import alpha_nearness
from l2o_envs.solvers.tsp.graph import Graph, undirected_graph
from l2o_envs.solvers.work import finish

#: The lengths of the candidate lists that a tour's edges are looked up in.
LIST_LENGTHS = (3, 5, 8)
ALPHA_LIST_LENGTHS = (2, 3, 5)
_ASCENT_STEPS = 8
#: An edge is a rival of the tree's if its alpha is below this share of a tour's mean edge.
_RIVAL = 0.1


def search_features(survey: Survey) -> Features:
    """Two descents, how far apart they end, and the edges of the better tour."""
    n, (greedy, nearest) = survey.n, survey.descents
    best, tree = _best(survey), survey.spanning_tree
    total, near = tree.lengths.sum(), survey.neighborhood.near.lengths
    features = summarize("tour_edge", best.lengths.ravel()) | {
        "tour_over_tree": ratio(best.end, total),
        "tour_tree_edges": share(_in_tour(best.links[tree.tails], tree.heads)),
        "optima_distance": 1 - share(_in_tour(greedy.links, nearest.links.T)),
        "optima_difference": ratio(abs(greedy.end - nearest.end), best.end),
        "search_effort": (greedy.ticks + nearest.ticks) / (1000 * n),
    }
    for name, descent in ("greedy", greedy), ("nearest_tour", nearest):
        gain = ratio(descent.start - descent.end, descent.end)
        features |= {
            f"{name}_excess": ratio(descent.start - best.end, best.end),
            f"{name}_steps": descent.steps / n,
            f"{name}_step_gain": ratio(gain * n, descent.steps),
        }
    for k in LIST_LENGTHS:
        reach = near[:, min(k, n - 1) - 1]
        limits = np.maximum(reach[:, None], reach[best.links])
        features[f"tour_beyond_nearest{k}"] = share((1 - TIE) * best.lengths > limits)
    survey.charge(70_000, 110)
    return features


def bound_features(survey: Survey) -> Features:
    """A short ascent towards the bound of Held and Karp (1971), and the better tour against it.

    Trees keep to the edges to near cities and those of the tours, so the bound holds for tours
    of such edges. A tour is a spanning tree plus an edge, which can be taken to be its longest,
    and that is no shorter than the longest of the minimum tree.
    """
    n, best, (geometry, _, _, near) = survey.n, _best(survey), survey.neighborhood
    pool = np.column_stack([near.cities, *(descent.links for descent in survey.descents)])
    graph = finish(undirected_graph(geometry, pool, survey.clock))
    alphas, penalties = finish(alpha_nearness(graph, _ASCENT_STEPS, survey.clock))
    tails, heads, costs = _penalized_tree(graph, alphas, penalties)
    bound, edge = costs.sum() + costs.max() - 2 * penalties.sum(), best.end / n
    ranks, tour_alphas = np.empty((n, 2), np.int64), np.empty((n, 2))
    _rank_links(graph, alphas, best.links, ranks, tour_alphas)
    survey.charge(70_000 + 12 * len(alphas), 120)
    return {
        "bound_gap": ratio(best.end - bound, best.end),
        "bound_over_tree": ratio(bound, survey.spanning_tree.lengths.sum()),
        "bound_leaves": share(np.bincount(np.concatenate((tails, heads))) == 1),
        "bound_tour_edges": share(_in_tour(best.links[tails], heads)),
        "penalty_deviation": ratio(moments(penalties)[1], edge),
        "alpha_rivals": np.count_nonzero(alphas <= _RIVAL * edge) / (2 * n) - (n - 1) / n,
        "tour_alpha": ratio(tour_alphas.sum() / (2 * n), edge),
        "tour_alpha_max": ratio(tour_alphas.max(), edge),
    } | {f"tour_beyond_alpha{k}": share(ranks >= k) for k in ALPHA_LIST_LENGTHS}


def _best(survey: Survey) -> Descent:
    return min(survey.descents, key=lambda descent: descent.end)


def _in_tour(links: Ints, cities: Ints) -> Array:
    """Whether each city is one of the two in its row of a tour's links."""
    return np.asarray((links[:, 0] == cities) | (links[:, 1] == cities))


def _penalized_tree(graph: Graph, alphas: Floats, penalties: Floats) -> tuple[Ints, Ints, Floats]:
    """The tree behind some alpha values: Kruskal's rule settles ties among the zeros."""
    n, edges = len(penalties), np.flatnonzero(alphas <= 0)
    tails, heads = np.arange(n).repeat(np.diff(graph.starts))[edges], graph.heads[edges].astype(int)
    once = tails < heads
    edges, tails, heads = edges[once], tails[once], heads[once]
    costs = graph.lengths[edges] + (penalties[tails] + penalties[heads])
    order = costs.argsort(kind="stable")
    order = order[connect(n, tails[order], heads[order])[1]]
    return tails[order], heads[order], costs[order]


@kernel
def _rank_links(graph: Graph, alphas: Floats, links: Ints, ranks: Ints, values: Floats) -> None:
    """Each link's alpha, and how many edges have a lower one, at the end where fewer do."""
    for city in range(len(links)):
        edges = range(graph.starts[city], graph.starts[city + 1])
        for side in range(2):
            other, ranks[city, side] = links[city, side], 0
            for edge in edges:
                if graph.heads[edge] == other:
                    values[city, side] = alphas[edge]
            for edge in edges:
                ranks[city, side] += alphas[edge] < values[city, side]
            if other < city:
                back = int(links[other, 1] == city)
                ranks[city, side] = ranks[other, back] = min(ranks[city, side], ranks[other, back])
