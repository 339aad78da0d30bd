"""Features of the minimum spanning tree, and of the clusters that cutting its long edges leaves.

Those are the clusters of DBSCAN (Ester et al., 1996) when two cities suffice to form one.
"""

import math

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.jit import allocating_kernel
from l2o_envs.scenarios.statistics import (
    TIE,
    Features,
    moments,
    ratio,
    share,
    summarize,
)
from l2o_envs.scenarios.tsp.features.components import connect
from l2o_envs.scenarios.tsp.features.survey import Survey

#: The longest edge inside a cluster, in mean edges of the tree.
CLUSTER_RADII = {"tight": 1.0, "loose": 1.75, "distant": 3.0}


def tree_features(survey: Survey) -> Features:
    """The tree's edges, degrees and depths, and the gaps that it bridges.

    An edge's split is its length in mean edges, times the share of cities on its smaller side.
    """
    n, (tails, heads, lengths) = survey.n, survey.spanning_tree
    near, mean = survey.neighborhood.near.lengths, moments(lengths)[0]
    degrees = np.bincount(np.concatenate((tails, heads)))
    depths, smaller_sides = _peel(tails, heads, degrees.copy())
    reach = near[:, -1]
    survey.charge(22_000, 30)
    return summarize("tree_edge", lengths) | {
        "tree_over_nearest": ratio(mean, near[:, 0].sum() / n),
        "tree_leaves": share(degrees == 1),
        "tree_forks": share(degrees > 2),
        "tree_depth": moments(depths)[0] / math.sqrt(n),
        "tree_radius": float(depths.max()) / math.sqrt(n),
        "tree_widest_split": ratio((lengths * smaller_sides).max() / n, mean),
        "tree_bridges": share((1 - TIE) * lengths > np.maximum(reach[tails], reach[heads])),
    }


def cluster_features(survey: Survey) -> Features:
    """For each radius: clusters and lone cities per city, the sizes, and the length cut."""
    n, (tails, heads, lengths) = survey.n, survey.spanning_tree
    total = lengths.sum()
    features: Features = {}
    for name, radius in CLUSTER_RADII.items():
        kept = lengths <= (1 + TIE) * radius * total / (n - 1)
        sizes = np.bincount(connect(n, tails[kept], heads[kept])[0])
        sizes = sizes[sizes > 0]
        features |= {
            f"{name}_clusters": np.count_nonzero(sizes > 1) / n,
            f"{name}_outliers": np.count_nonzero(sizes == 1) / n,
            f"{name}_largest": sizes.max() / n,
            f"{name}_entropy": 1 - (sizes * np.log(sizes)).sum() / (n * math.log(n)),
            f"{name}_gaps": ratio(lengths[~kept].sum(), total),
        }
        survey.charge(16_000, 18)
    return features


@allocating_kernel
def _peel(tails: Ints, heads: Ints, degrees: Ints) -> tuple[Floats, Floats]:
    """Strip leaves round by round. Return each city's round and each edge's smaller side."""
    n, top = len(degrees), 0
    queue, sizes, edge_sums = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    depths, smaller_sides = np.empty(n, np.float64), np.empty(n - 1, np.float64)
    for city in range(n):
        sizes[city], edge_sums[city], depths[city] = 1, 0, 0.0
        if degrees[city] == 1:
            queue[top] = city
            top += 1
    for edge in range(n - 1):  # at a leaf, the sum of the edges' numbers is its one edge
        edge_sums[tails[edge]] += edge
        edge_sums[heads[edge]] += edge
    for place in range(n - 1):
        leaf = queue[place]
        edge = edge_sums[leaf]
        parent = tails[edge] + heads[edge] - leaf
        smaller_sides[edge] = min(sizes[leaf], n - sizes[leaf])
        sizes[parent] += sizes[leaf]
        edge_sums[parent] -= edge
        degrees[parent] -= 1
        if degrees[parent] == 1:
            queue[top], depths[parent] = parent, depths[leaf] + 1
            top += 1
    return depths, smaller_sides
