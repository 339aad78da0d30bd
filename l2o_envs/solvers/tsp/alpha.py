"""Alpha-nearness (Helsgaun, 2000): how much longer a spanning tree gets if it must use an edge.

Penalties on the cities first bend the tree towards a tour, by subgradient ascent on the bound
of Held and Karp (1971). It all happens on a sparse graph, in O(n log n) time a tree.
"""

import math
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Ints, Records
from l2o_envs.core.clock import Clock, charge, must_pause
from l2o_envs.core.jit import inline, kernel
from l2o_envs.solvers.tsp.graph import Graph
from l2o_envs.solvers.work import Work, sliced, spend

_NODE = np.dtype(
    [("key", "f8"), ("parent", "i4"), ("rank", "i4"), ("slot", "i4"), ("degree", "i4")]
)
_ASCENT = np.dtype(
    [("bound", "f8"), ("best", "f8"), ("step", "f8"), ("decay", "f8"), ("size", "i8")]
)
#: Steps start at this share of the length of nearby edges, and shrink about e^3 times in all.
_FIRST_STEP, _SHRINKING = 0.3, 3.0


class _Tree(NamedTuple):
    """The state of Prim's algorithm, and of the ascent around it."""

    nodes: Records
    heap: Ints
    keys: Floats  #: a tree of maxima over the costs of the edges, in the order they were added
    penalties: Floats
    best_penalties: Floats
    directions: Floats
    scales: Floats
    ascent: Records


def alpha_nearness(graph: Graph, steps: int, clock: Clock) -> Work[tuple[Floats, Floats]]:
    """The alpha value of each edge of a connected graph, and the penalty of each city."""
    n = len(graph.starts) - 1
    ascent = np.array([(0.0, -math.inf, _FIRST_STEP, steps / (steps + _SHRINKING), 0)], _ASCENT)
    heap, nodes = np.empty(n, np.int64), np.empty(n, _NODE)
    scales = np.add.reduceat(graph.lengths, graph.starts[:-1]) / np.diff(graph.starts)
    scales = np.sqrt(scales * np.sort(scales)[n // 2])  # dense regions need finer steps
    penalties, best_penalties, directions = np.zeros((3, n))
    tree = _Tree(
        nodes, heap, np.zeros(2 * n), penalties, best_penalties, directions, scales, ascent
    )
    yield from spend(clock, 20_000 + 30 * n)
    yield from sliced(_ascend, (steps + 1) * n, clock, graph, tree, steps)
    alphas = np.empty(len(graph.heads))
    yield from sliced(_measure, n, clock, graph, tree, alphas)
    return alphas, penalties


@kernel
def _ascend(graph: Graph, tree: _Tree, steps: int, clock: Clock, done: int) -> int:
    """Grow one tree for each step and a last one under the best penalties, city by city."""
    n = len(tree.nodes)
    step, rank = divmod(done, n)
    while step <= steps:
        if rank == 0:
            _plant(tree)
        city = _grow(graph, tree, rank, clock)
        rank += 1
        if rank == n:
            if step < steps:
                _close(graph, tree, city)
                _move_penalties(tree, step == steps - 1)
            charge(clock, 4 * n)
            step, rank = step + 1, 0
        if must_pause(clock):
            break
    return step * n + rank


@inline
def _plant(tree: _Tree) -> None:
    for city in range(len(tree.nodes)):
        node = tree.nodes[city]
        node.key, node.rank, node.slot, node.degree = math.inf, -1, -1, 0
    tree.heap[0], tree.nodes[0].key = 0, 0.0
    tree.ascent[0].size, tree.ascent[0].bound = 1, 0.0


@inline
def _grow(graph: Graph, tree: _Tree, rank: int, clock: Clock) -> int:
    nodes, ascent, city = tree.nodes, tree.ascent[0], _pop(tree)
    node = nodes[city]
    if rank:
        node.degree += 1
        nodes[node.parent].degree += 1
    ascent.bound += node.key
    tree.keys[len(nodes) + rank], node.rank, node.key = node.key, rank, -math.inf
    for edge in range(graph.starts[city], graph.starts[city + 1]):
        other = nodes[graph.heads[edge]]
        cost = _cost(graph, tree, city, edge)
        if cost < other.key:
            other.key, other.parent = cost, city
            if other.slot < 0:
                other.slot = ascent.size
                ascent.size += 1
            _lift(tree, graph.heads[edge], other.slot)
    charge(clock, 80 + 6 * (graph.starts[city + 1] - graph.starts[city]))
    return city


@inline
def _cost(graph: Graph, tree: _Tree, city: int, edge: int) -> float:
    return float(graph.lengths[edge] + (tree.penalties[city] + tree.penalties[graph.heads[edge]]))


@inline
def _pop(tree: _Tree) -> int:
    heap, nodes, city = tree.heap, tree.nodes, tree.heap[0]
    size = tree.ascent[0].size = tree.ascent[0].size - 1
    slot = 0
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        child += nodes[heap[child + 1]].key < nodes[heap[child]].key
        heap[slot] = heap[child]
        nodes[heap[slot]].slot, slot = slot, child
    if slot < size:
        _lift(tree, heap[size], slot)
    return int(city)


@inline
def _lift(tree: _Tree, city: int, slot: int) -> None:
    heap, nodes = tree.heap, tree.nodes
    while slot and nodes[heap[(slot - 1) >> 1]].key > nodes[city].key:
        heap[slot] = heap[(slot - 1) >> 1]
        nodes[heap[slot]].slot, slot = slot, (slot - 1) >> 1
    heap[slot], nodes[city].slot = city, slot


@inline
def _close(graph: Graph, tree: _Tree, leaf: int) -> None:
    """Make a 1-tree, with the second cheapest edge of a leaf."""
    cheapest, neighbor = math.inf, leaf
    for edge in range(graph.starts[leaf], graph.starts[leaf + 1]):
        cost = _cost(graph, tree, leaf, edge)
        if cost < cheapest and graph.heads[edge] != tree.nodes[leaf].parent:
            cheapest, neighbor = cost, graph.heads[edge]
    tree.ascent[0].bound += cheapest
    tree.nodes[leaf].degree += 1
    tree.nodes[neighbor].degree += 1


@inline
def _move_penalties(tree: _Tree, last: bool) -> None:
    """Make forks dearer and leaves cheaper, or after the last step go back to the best."""
    ascent, penalties = tree.ascent[0], tree.penalties
    for city in range(len(penalties)):
        ascent.bound -= 2 * penalties[city]
    for city in range(len(penalties)):
        if ascent.bound > ascent.best:
            tree.best_penalties[city] = penalties[city]
        excess = tree.nodes[city].degree - 2
        tree.directions[city] = 0.6 * excess + 0.4 * tree.directions[city]
        moved = penalties[city] + ascent.step * tree.scales[city] * tree.directions[city]
        penalties[city] = tree.best_penalties[city] if last else moved
    ascent.best, ascent.step = max(ascent.best, ascent.bound), ascent.step * ascent.decay


@kernel
def _measure(graph: Graph, tree: _Tree, alphas: Floats, clock: Clock, done: int) -> int:
    """The dearest edge on the path between two cities is the dearest added between them."""
    n, keys = len(tree.nodes), tree.keys
    for index in range(n - 1 if done == 0 else 0, 0, -1):
        keys[index] = max(keys[2 * index], keys[2 * index + 1])
    for city in range(done, n):
        for edge in range(graph.starts[city], graph.starts[city + 1]):
            one, other = tree.nodes[city].rank, tree.nodes[graph.heads[edge]].rank
            low, high, dearest = n + min(one, other) + 1, n + max(one, other), -math.inf
            while low <= high:
                dearest = max(dearest, keys[low], keys[high])
                low, high = (low + 1) >> 1, (high - 1) >> 1
            alphas[edge] = _cost(graph, tree, city, edge) - dearest
            charge(clock, 22)
        if must_pause(clock):
            return city + 1
    return n
