"""The exact minimum spanning tree (Boruvka, 1926), from neighbour lists and a k-d tree.

In each round, every component but the largest takes its shortest edge to another. The lists
nearly always hold it. The k-d tree is asked only about cities whose list ends too soon to tell.
"""

import math
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Ints, Records
from l2o_envs.core.clock import Clock, charge
from l2o_envs.core.jit import inline, kernel
from l2o_envs.problems.tsp.metrics import Geometry, distance
from l2o_envs.scenarios.tsp.features.components import find, unite
from l2o_envs.solvers.tsp.candidates import Candidates
from l2o_envs.solvers.tsp.kd_tree import ANYWHERE, Tree, find_nearest, remove

#: A component's shortest way out so far, and the last of its cities.
_PART = np.dtype([("length", "f8")] + [(name, "i8") for name in ("tail", "head", "size", "last")])


class Edges(NamedTuple):
    """Edge i joins ``tails[i]`` and ``heads[i]``."""

    tails: Ints
    heads: Ints
    lengths: Floats


class _Forest(NamedTuple):
    roots: Ints
    earlier: Ints  #: for each city, the one before it in its component, or -1
    parts: Records
    edges: Edges
    found: Ints
    gap: Floats


def minimum_spanning_tree(geometry: Geometry, tree: Tree, near: Candidates, clock: Clock) -> Edges:
    """The tree's n - 1 edges, given each city's nearest cities."""
    n = len(near.cities)
    edges = Edges(np.empty(n - 1, np.int64), np.empty(n - 1, np.int64), np.empty(n - 1))
    earlier, found = np.empty(n, np.int64), np.empty(1, np.int64)
    forest = _Forest(np.arange(n), earlier, np.empty(n, _PART), edges, found, np.empty(1))
    _grow(geometry, tree, near, forest, clock)
    return edges


@kernel
def _grow(geometry: Geometry, tree: Tree, near: Candidates, forest: _Forest, clock: Clock) -> None:
    roots, parts, edges, count = forest.roots, forest.parts, forest.edges, 0
    while count < len(edges.tails):
        largest = _read_lists(near, forest)
        for root in range(len(roots)):
            if parts[root].size and root != largest:
                _search(geometry, tree, near, forest, root, clock)
        for root in range(len(roots)):
            part = parts[root]
            if part.size and root != largest and unite(roots, part.tail, part.head):
                edges.tails[count], edges.heads[count] = part.tail, part.head
                edges.lengths[count] = part.length
                count += 1
        charge(clock, 28 * len(roots))


@inline
def _read_lists(near: Candidates, forest: _Forest) -> int:
    """Gather the components with their best listed edges, and return the largest."""
    roots, parts, largest = forest.roots, forest.parts, 0
    for city in range(len(roots)):
        roots[city] = find(roots, city)
        parts[city].length, parts[city].size, parts[city].last = math.inf, 0, -1
    for city in range(len(roots)):
        part = parts[roots[city]]
        forest.earlier[city], part.last = part.last, city
        part.size += 1
        if part.size > parts[largest].size:
            largest = roots[city]
        for place in range(near.cities.shape[1]):
            other, length = near.cities[city, place], near.lengths[city, place]
            if length >= part.length:
                break
            if roots[other] != roots[city]:
                part.tail, part.head, part.length = city, other, length
    return largest


@inline
def _search(
    geometry: Geometry, tree: Tree, near: Candidates, forest: _Forest, root: int, clock: Clock
) -> None:
    """Look past the ends of a component's lists, with its own cities hidden."""
    part, hidden = forest.parts[root], False
    city = part.last
    while city >= 0:
        if near.lengths[city, -1] < part.length:
            if not hidden:
                hidden = True
                _hide(tree, forest, root)
                charge(clock, 30 * part.size)
            find_nearest(tree, city, ANYWHERE, forest.found, forest.gap, clock)
            length = distance(geometry, city, forest.found[0])
            if length < part.length:
                part.tail, part.head, part.length = city, forest.found[0], length
        city = forest.earlier[city]
    if hidden:
        _show(tree, forest, root)


@inline
def _hide(tree: Tree, forest: _Forest, root: int) -> None:
    city = forest.parts[root].last
    while city >= 0:
        remove(tree, city)
        city = forest.earlier[city]


@inline
def _show(tree: Tree, forest: _Forest, root: int) -> None:
    city = forest.parts[root].last
    while city >= 0:
        tree.present[city], node = True, tree.leaf[city]
        while node:
            tree.nodes[node].present += 1
            node >>= 1
        city = forest.earlier[city]
