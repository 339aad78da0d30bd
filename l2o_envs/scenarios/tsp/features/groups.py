"""The groups of features: their names, what they build on, and the function behind each."""

from collections.abc import Callable, Iterable

from l2o_envs.scenarios.menu import FeatureGroup
from l2o_envs.scenarios.statistics import Features, summary_names
from l2o_envs.scenarios.tsp.features import hull, layout, nearest, probing, trees
from l2o_envs.scenarios.tsp.features.survey import Survey


def _each(subjects: Iterable[str], *aspects: str) -> tuple[str, ...]:
    return tuple(f"{subject}_{aspect}" for subject in subjects for aspect in aspects)


_SIZE = FeatureGroup(
    name="size",
    features=("cities", "box_aspect", "centroid_offset", "gyration_radius", "elongation"),
)
_DENSITY = FeatureGroup(
    name="density",
    features=_each(
        layout.CELL_CITIES, "cells_empty", "cells_log_dispersion", "cells_skew", "cells_fullest"
    ),
    requires=("size",),
)
_DISTANCES = FeatureGroup(
    name="distances",
    features=(
        *summary_names("distance"),
        *_each(["distance"], "below_mean", "repeats"),
        "triangle_violations",
    ),
)
_HULL = FeatureGroup(
    name="hull",
    features=(
        *_each(["hull"], "share", "area", "perimeter", "roundness", "depth", "depth_deviation"),
        *summary_names("hull_side"),
    ),
    requires=("size",),
)
_NEIGHBORS = FeatureGroup(
    name="neighbors",
    features=(
        *summary_names("nearest"),
        *_each(["nearest"], "spacing", "over_reach", "cosine", "cosine_deviation", "ties"),
        *summary_names("reach"),
        "neighbor_ties",
        "duplicates",
    ),
    requires=("size",),
)
_NEIGHBOR_GRAPHS = FeatureGroup(
    name="neighbor_graphs",
    features=_each(
        [f"knn{k}" for k in nearest.GRAPH_DEGREES],
        "mutual",
        "indegree_variation",
        *_each(["weak", "strong"], "components", "largest"),
    ),
    requires=("neighbors",),
)
_SPANNING_TREE = FeatureGroup(
    name="spanning_tree",
    features=(
        *summary_names("tree_edge"),
        *_each(["tree"], "over_nearest", "leaves", "forks", "depth", "radius"),
        *_each(["tree"], "widest_split", "bridges"),
    ),
    requires=("neighbors",),
)
_CLUSTERS = FeatureGroup(
    name="clusters",
    features=_each(trees.CLUSTER_RADII, "clusters", "outliers", "largest", "entropy", "gaps"),
    requires=("spanning_tree",),
)
_LOCAL_SEARCH = FeatureGroup(
    name="local_search",
    features=(
        *_each(["greedy", "nearest_tour"], "excess", "steps", "step_gain"),
        *_each(["optima"], "distance", "difference"),
        "search_effort",
        *_each(["tour"], "over_tree", "tree_edges"),
        *summary_names("tour_edge"),
        *(f"tour_beyond_nearest{k}" for k in probing.LIST_LENGTHS),
    ),
    requires=("spanning_tree",),
    default=False,
)
_BOUND = FeatureGroup(
    name="bound",
    features=(
        *_each(["bound"], "gap", "over_tree", "leaves", "tour_edges"),
        "penalty_deviation",
        "alpha_rivals",
        *_each(["tour"], "alpha", "alpha_max"),
        *(f"tour_beyond_alpha{k}" for k in probing.ALPHA_LIST_LENGTHS),
    ),
    requires=("local_search",),
    default=False,
)

#: A part of the survey is charged to the first group that uses it, which the others require.
FUNCTIONS: dict[FeatureGroup, Callable[[Survey], Features]] = {
    _SIZE: layout.size_features,
    _DENSITY: layout.density_features,
    _DISTANCES: layout.distance_features,
    _HULL: hull.hull_features,
    _NEIGHBORS: nearest.neighbor_features,
    _NEIGHBOR_GRAPHS: nearest.graph_features,
    _SPANNING_TREE: trees.tree_features,
    _CLUSTERS: trees.cluster_features,
    _LOCAL_SEARCH: probing.search_features,
    _BOUND: probing.bound_features,
}
