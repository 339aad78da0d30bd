"""Finding sets of cities on which a fractional tour breaks a subtour or a comb inequality.

Both searches shrink the graph of the edges in use. Two nodes of degree 2 that are joined with
weight 1 merge into another node of degree 2, which hides no subtour (Padberg and Rinaldi, 1990),
and a blossom of the shrunk graph is a comb of the whole one (Grötschel and Holland, 1991).
"""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.jit import allocating_kernel, kernel
from l2o_envs.core.random import Stream, uniform

#: An LP value this close to 0 or 1 counts as that.
NOISE = 1e-6
#: Smaller violations are not worth a row.
_SUBTOUR_VIOLATION, _COMB_VIOLATION = 1e-3, 2e-2
#: The share of the edges of weight 1 that is shrunk between two searches for blossoms.
_SHRUNK_SHARE = 0.3


class Graph(NamedTuple):
    """Weighted edges between nodes. ``node`` tells which node each city has merged into."""

    node: Ints
    ends: Ints
    weights: Floats


@allocating_kernel
def subtours(graph: Graph) -> list[Array]:
    """Sets of cities that less than weight 2 leaves, as masks. If there is one, some are found."""
    found = []
    while _shrinks(graph):
        graph = _shrunk(graph, 1.0, np.zeros(1, np.uint64))
        for node in _underfed(graph):
            found.append(graph.node == node)
    return found if found else _light_cuts(graph)


@allocating_kernel
def combs(graph: Graph, rng: Stream) -> list[Array]:
    """Some violated combs, each as the masks of its handle and then of its teeth."""
    found = _blossoms(graph)
    while _shrinks(graph):
        graph = _shrunk(graph, _SHRUNK_SHARE, rng)
        found.extend(_blossoms(graph))
    return found


@allocating_kernel
def _shrinks(graph: Graph) -> bool:
    return len(graph.weights) > 0 and bool(graph.weights.max() >= 1 - NOISE)


@allocating_kernel
def _shrunk(graph: Graph, share: float, rng: Stream) -> Graph:
    """Merge the ends of a share of the edges of weight 1, each node once at most."""
    count = graph.node.max() + 1
    renamed, size = np.full(count, -1), 0
    for edge, (a, b) in enumerate(graph.ends):
        free = renamed[a] < 0 and renamed[b] < 0
        if free and graph.weights[edge] >= 1 - NOISE and uniform(rng) < share:
            renamed[a] = renamed[b] = size
            size += 1
    for node in range(count):
        if renamed[node] < 0:
            renamed[node], size = size, size + 1
    return _quotient(graph, renamed, size)


@allocating_kernel
def _quotient(graph: Graph, renamed: Ints, size: int) -> Graph:
    """The graph on ``size`` renamed nodes, without loops and with parallel edges added up."""
    ends, weights, kept = np.empty_like(graph.ends), np.zeros_like(graph.weights), 0
    newest, older = np.full(size, -1), np.empty(len(ends), np.int64)  # each node's list of edges
    for edge, (a, b) in enumerate(graph.ends):
        low, high = min(renamed[a], renamed[b]), max(renamed[a], renamed[b])
        if low == high:
            continue
        twin = newest[low]
        while twin >= 0 and ends[twin, 1] != high:
            twin = older[twin]
        if twin < 0:
            twin, kept = kept, kept + 1
            ends[twin, 0], ends[twin, 1], older[twin], newest[low] = low, high, newest[low], twin
        weights[twin] += graph.weights[edge]
    return Graph(renamed[graph.node], ends[:kept], weights[:kept])


@allocating_kernel
def _underfed(graph: Graph) -> Ints:
    """The nodes of degree below 2, unless one node holds all the cities."""
    degree = np.zeros(graph.node.max() + 1)
    for edge, (a, b) in enumerate(graph.ends):
        degree[a] += graph.weights[edge]
        degree[b] += graph.weights[edge]
    return np.nonzero((degree < 2 - _SUBTOUR_VIOLATION) & (len(degree) > 1))[0]


@allocating_kernel
def _light_cuts(graph: Graph) -> list[Array]:
    """The cuts below 2 that Stoer and Wagner's (1997) algorithm meets, a minimum among them."""
    node, count = graph.node.copy(), graph.node.max() + 1
    weight, merged = np.zeros((count, count)), np.zeros(count, np.bool_)
    for edge, (a, b) in enumerate(graph.ends):
        weight[a, b] = weight[b, a] = graph.weights[edge]
    found, attachment = [], np.empty(count)
    for left in range(count, 1, -1):
        for other in range(count):
            attachment[other] = -np.inf if merged[other] else 0.0
        before, last, cut = _last_attached(weight, attachment, left)
        if cut < 2 - _SUBTOUR_VIOLATION:
            found.append(node == last)
        for other in range(count):
            weight[before, other] = weight[other, before] = (
                weight[before, other] + weight[last, other]
            )
        merged[last] = True
        _rename(node, last, before)
    return found


@kernel
def _last_attached(weight: Floats, attachment: Floats, count: int) -> tuple[int, int, float]:
    """Take the most attached node ``count`` times. Return the last two, and the last one's cut."""
    before, last, cut = 0, 0, 0.0
    for _ in range(count):
        before, cut = last, -1.0
        for node in range(len(attachment)):
            if attachment[node] > cut:
                last, cut = node, attachment[node]
        attachment[last] = -np.inf
        for node in range(len(attachment)):
            attachment[node] += weight[last, node]
    return before, last, cut


@kernel
def _rename(labels: Ints, old: int, new: int) -> None:
    for index in range(len(labels)):
        if labels[index] == old:
            labels[index] = new


@allocating_kernel
def _blossoms(graph: Graph) -> list[Array]:
    """Join nodes along the most fractional edges first, and try each component as a handle."""
    component, found = np.arange(graph.node.max() + 1), []
    teeth = np.empty(len(graph.weights), np.int64)
    doubt = np.minimum(graph.weights, 1 - graph.weights)
    for edge in np.argsort(-doubt):
        handle, other = component[graph.ends[edge, 0]], component[graph.ends[edge, 1]]
        if doubt[edge] < NOISE or handle == other:
            continue
        _rename(component, other, handle)
        count = _choose_teeth(graph, component, handle, teeth)
        if count < 3:
            continue
        sets, bitten = np.empty((1 + count, len(graph.node)), np.bool_), np.zeros_like(component)
        for city, node in enumerate(graph.node):
            sets[0, city] = component[node] == handle
            for tooth in range(count):
                ends = graph.ends[teeth[tooth]]
                sets[1 + tooth, city] = node == ends[0] or node == ends[1]
        for tooth in range(count):
            for node in graph.ends[teeth[tooth]]:
                bitten[node] += 1
        if bitten.max() == 1:  # a comb's teeth are disjoint
            found.append(sets)
    return found


@kernel
def _choose_teeth(graph: Graph, component: Ints, handle: int, teeth: Ints) -> int:
    """Fill in a handle's best odd set of teeth. Return their number, or 0 if none is violated.

    The weights of the other edges that leave the handle, and what the teeth lack of weight 1,
    must add up to 1 or more (Letchford, Reinelt and Theis, 2008).
    """
    count, total, swing, swing_cost = 0, 0.0, -1, np.inf
    for edge, weight in enumerate(graph.weights):
        if (component[graph.ends[edge, 0]] == handle) != (component[graph.ends[edge, 1]] == handle):
            total += min(weight, 1 - weight)
            if weight > 0.5:
                teeth[count], count = edge, count + 1
            if abs(1 - 2 * weight) < swing_cost:
                swing, swing_cost = edge, abs(1 - 2 * weight)
    if total + (0.0 if count % 2 else swing_cost) > 1 - _COMB_VIOLATION:
        return 0
    if count % 2:
        return count
    if graph.weights[swing] <= 0.5:
        teeth[count] = swing
        return count + 1
    _rename(teeth[:count], swing, teeth[count - 1])
    return count - 1
