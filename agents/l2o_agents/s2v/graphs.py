"""Many graphs as one, without the vertices that no longer matter."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.jit import allocating_kernel, kernel

#: How many features the edges give a vertex: see ``_describe``.
EDGE_FEATURES = 4


class Wiring(NamedTuple):
    """What stays the same in an episode, with a row for each.

    ``edges`` are padded with -1. ``weights``, and rewards, are in multiples of ``unit``.
    """

    edges: Ints
    weights: Floats
    unit: Floats


class Vertices(NamedTuple):
    """What changes, with a row for each state.

    The network sees the ``alive`` vertices, and chooses among those that are ``candidates``.
    """

    features: Floats
    alive: Array
    candidates: Array

    def rows(self, index: Ints) -> Vertices:
        """Some of the states."""
        return Vertices(*(array[index] for array in self))

    @staticmethod
    def joined(parts: Sequence[Vertices]) -> Vertices:
        """The states of all the parts."""
        return Vertices(*map(np.concatenate, zip(*parts, strict=True)))


class Graphs(NamedTuple):
    """The disjoint union of some states' graphs, as a symmetric matrix in CSR form.

    Attributes
    ----------
    nodes
        For each state and vertex, its node in the union. It is -1 for a vertex that is not alive.
    owners
        The state of each node.
    """

    nodes: Ints
    owners: Ints
    features: Floats
    candidates: Array
    starts: Ints
    neighbors: Ints
    weights: Floats


def union(wiring: Wiring, episodes: Ints, vertices: Vertices) -> Graphs:
    """Join some states, each from one of the wiring's episodes."""
    owners, alive = np.nonzero(vertices.alive)
    nodes = np.full(vertices.alive.shape, -1)
    nodes[owners, alive] = np.arange(len(owners))
    starts, neighbors, weights = _adjacency(wiring.edges, wiring.weights, episodes, nodes)
    features = np.hstack([vertices.features[owners, alive], _describe(starts, weights)])
    _normalize(starts, neighbors, weights)
    candidates = vertices.candidates[owners, alive]
    return Graphs(nodes, owners, features, candidates, starts, neighbors, weights)


@allocating_kernel
def _adjacency(edges: Ints, weights: Floats, episodes: Ints, nodes: Ints) -> tuple[Array, ...]:
    kept = np.empty((len(episodes) * edges.shape[1], 2), np.int32)
    values, count = np.empty(len(kept), np.float32), 0
    starts = np.zeros(nodes.max() + 3, np.int32)
    for state, episode in enumerate(episodes):
        for edge in range(edges.shape[1]):
            if edges[episode, edge, 0] < 0:
                break
            u, v = nodes[state, edges[episode, edge, 0]], nodes[state, edges[episode, edge, 1]]
            kept[count, 0], kept[count, 1], values[count] = u, v, weights[episode, edge]
            count += min(u, v) >= 0
    for edge in range(count):
        for end in range(2):
            starts[kept[edge, end] + 2] += 1
    for node in range(2, len(starts)):
        starts[node] += starts[node - 1]
    neighbors, entries = np.empty(2 * count, np.int32), np.empty(2 * count, np.float32)
    for edge in range(count):
        for end in range(2):
            place = starts[kept[edge, end] + 1]
            neighbors[place], entries[place] = kept[edge, 1 - end], values[edge]
            starts[kept[edge, end] + 1] += 1
    return starts[:-1], neighbors, entries


@allocating_kernel
def _describe(starts: Ints, weights: Floats) -> Floats:
    """Two functions of each node's degree, and its positive and its negative weight."""
    features = np.empty((len(starts) - 1, EDGE_FEATURES), np.float32)
    for node in range(len(features)):
        degree, positive, negative = starts[node + 1] - starts[node], 0.0, 0.0
        for entry in range(starts[node], starts[node + 1]):
            positive += max(weights[entry], 0.0)
            negative += max(-weights[entry], 0.0)
        features[node, 0], features[node, 1] = 2 / max(degree, 0.5), np.log(1.0 + degree)
        features[node, 2], features[node, 3] = np.sqrt(positive), np.sqrt(negative)
    return features


@kernel
def _normalize(starts: Ints, neighbors: Ints, weights: Floats) -> None:
    """Divide each weight by the geometric mean of its ends' degrees, so that hubs drown nothing."""
    for node in range(len(starts) - 1):
        degree = np.float32(starts[node + 1] - starts[node])
        for entry in range(starts[node], starts[node + 1]):
            other = neighbors[entry]
            weights[entry] /= np.sqrt(degree * np.float32(starts[other + 1] - starts[other]))
