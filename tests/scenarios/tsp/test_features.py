import math
from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import ConvexHull, KDTree
from scipy.spatial.distance import pdist
from sklearn.cluster import DBSCAN
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import kneighbors_graph

from l2o_envs import read
from l2o_envs.core.errors import InputError
from l2o_envs.problems.tsp.instance import TSPInstance, objective
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.scenarios.menu import Menu
from l2o_envs.scenarios.tsp.features import GROUPS, measure, tsp_features
from l2o_envs.scenarios.tsp.features.survey import Survey
from l2o_envs.scenarios.tsp.features.trees import CLUSTER_RADII
from l2o_envs.solvers.tsp.construction import greedy_edge_tour

pytestmark = pytest.mark.filterwarnings("error")

FAMILIES = ("uniform", "clustered", "explosion", "implosion", "expansion", "cluster", "grid")
UNTIED = ("uniform", "clustered", "expansion")
EVERY_GROUP = range(len(GROUPS))


def generated(family, n=200, seed=5):
    """A generated instance, stretched until the longer side of its box is 1."""
    points = TSP.generate(n, 1, family, seed)[0].coordinates
    return TSPInstance((points - points.min(axis=0)) / np.ptp(points, axis=0).max())


def scattered(n, axes=2):
    return np.random.default_rng(n).random((n, axes))


def circle(n):
    angles = 2 * np.pi * np.arange(n) / n
    return np.column_stack([np.cos(angles), np.sin(angles)])


def lattice(side):
    return np.indices((side, side)).reshape(2, -1).T


def random_matrix(n):
    upper = np.triu(1 + 99 * scattered(n, n), 1)
    return upper + upper.T


def summary(subject, values):
    low, median, high = np.quantile(values, [0.1, 0.5, 0.9], method="lower") / values.mean()
    found = {"variation": stats.variation(values), "skew": stats.skew(values), "low": low}
    found |= {"median": median, "high": high, "max": values.max() / values.mean()}
    return {f"{subject}_{name}": value for name, value in found.items()}


def assert_features(instance, expected, tolerance=1e-5):
    features = tsp_features(instance)
    found = {name: features[name] for name in expected}
    assert found == pytest.approx(expected, rel=tolerance, abs=tolerance, nan_ok=True)


UNUSUAL = {
    "three cities": TSPInstance([[0, 0], [3, 0], [0, 4]]),
    "four cities": TSPInstance(lattice(2)),
    "one spot": TSPInstance(np.ones((30, 2))),
    "crowded spots": TSPInstance(scattered(7).repeat(20, axis=0)),
    "upright line": TSPInstance(scattered(50) * [0, 1]),
    "slanted line": TSPInstance(scattered(50, 1) * [3, 7]),
    "far outlier": TSPInstance(np.vstack([scattered(40), [1e14, 1e14]])),
    "rounded lattice": TSPInstance(lattice(9) * 0.7, metric="EUC_2D"),
    "space": TSPInstance(scattered(80, 3)),
    "manhattan": TSPInstance(100 * scattered(80, 3), metric="MAN_3D"),
    "geo": TSPInstance(scattered(80) * [80, 170], metric="GEO"),
    "globe": TSPInstance((scattered(80) - 0.5) * [170, 360], metric="GREAT_CIRCLE"),
    "random matrix": TSPInstance(matrix=random_matrix(60)),
    "star matrix": TSPInstance(matrix=np.add.outer(np.arange(40), np.arange(40))),
    "equal matrix": TSPInstance(matrix=np.ones((20, 20))),
    "zero matrix": TSPInstance(matrix=np.zeros((5, 5))),
}


def test_the_groups_make_a_menu_of_many_features():
    menu = Menu(solvers=("any",), groups=GROUPS, cutoff=1.0)
    assert len(menu.features) >= 60
    assert tuple(tsp_features(generated("uniform"))) == menu.features


def test_a_measurement_has_its_groups_features_in_order():
    instance = generated("cluster")
    for place, group in enumerate(GROUPS):
        values, _, presolved = measure(instance, place)
        assert dict(zip(group.features, values, strict=True)) == tsp_features(instance, group.name)
        assert not presolved


def test_unknown_groups_are_refused():
    with pytest.raises(InputError, match="unknown feature group 'hul'; choose from size"):
        tsp_features(generated("uniform"), ["size", "hul"])
    with pytest.raises(InputError, match="group must be a whole number"):
        measure(generated("uniform"), len(GROUPS))


def test_values_and_costs_do_not_depend_on_what_was_measured_before():
    instance = generated("grid")
    in_turn = [measure(instance, group) for group in EVERY_GROUP]
    for group, expected in enumerate(in_turn):
        alone = measure(generated("grid"), group)
        assert alone.cost == expected.cost > 0
        np.testing.assert_array_equal(alone.values, expected.values)


def test_one_matrix_shown_in_two_ways_has_two_boxes():
    square, flat = (TSPInstance(lattice(3) * [1, y], random_matrix(9)) for y in (1, 0.5))
    assert [measure(instance, 0).values[1] for instance in (square, flat)] == [1, 0.5]


@pytest.mark.parametrize("shape", ["uniform", "clustered", "circle", "crowded"])
def test_the_cost_per_city_hardly_grows(shape):
    def cost(n):
        others = {"circle": circle(n), "crowded": scattered(10).repeat(n // 10, axis=0)}
        instance = TSPInstance(others[shape]) if shape in others else generated(shape, n)
        return sum(measure(instance, group).cost for group in EVERY_GROUP) / n

    assert cost(16_000) < 2 * cost(500)


@pytest.mark.parametrize("family", FAMILIES)
def test_moving_and_scaling_change_nothing(family):
    instance = generated(family)
    moved = TSPInstance(instance.coordinates * 731.3 + [-90.1, 4000.7])
    assert_features(moved, tsp_features(instance))


def test_a_matrix_gives_the_features_of_its_coordinates():
    instance = generated("clustered")
    groups = [group.name for group in GROUPS if group.name not in ("local_search", "bound")]
    explicit = TSPInstance(instance.coordinates, 50 * instance.distances())
    assert_features(explicit, tsp_features(instance, groups))


@pytest.mark.parametrize("name", UNUSUAL)
def test_unusual_instances_have_no_infinite_feature(name):
    values = np.array(list(tsp_features(UNUSUAL[name]).values()))
    assert not np.isinf(values).any()
    assert np.isfinite(values).mean() > 0.5


@pytest.mark.parametrize("family", FAMILIES)
def test_generated_instances_have_every_feature_and_none_is_large(family):
    features = tsp_features(generated(family, 500))
    assert features.pop("cities") == 500
    assert all(abs(value) < 50 for value in features.values())


def test_size_and_density_agree_with_numpy():
    instance = generated("expansion", 300)
    points, sides = instance.coordinates, instance.coordinates.max(axis=0)
    narrow, wide = np.linalg.eigvalsh(np.cov(points.T, bias=True))
    counts = np.histogram2d(*points.T, bins=10, range=[[0, 1], [0, 1]])[0].ravel()
    expected = {
        "box_aspect": sides.min(),
        "centroid_offset": np.linalg.norm(points.mean(axis=0) - sides / 2),
        "gyration_radius": math.sqrt(narrow + wide),
        "elongation": (wide - narrow) / (wide + narrow),
        "fine_cells_empty": np.mean(counts == 0),
        "fine_cells_log_dispersion": math.log1p(counts.var() / counts.mean()),
        "fine_cells_skew": stats.skew(counts),
        "fine_cells_fullest": counts.max() / 300,
    }
    assert_features(instance, expected)


@pytest.mark.parametrize("family", UNTIED)
def test_sampled_distances_resemble_all_distances(family):
    instance = generated(family)
    distances = pdist(instance.coordinates)
    expected = summary("distance", distances) | {"triangle_violations": 0}
    expected["distance_below_mean"] = np.mean(distances < distances.mean())
    assert_features(instance, expected, tolerance=0.1)


def test_random_distances_break_half_of_all_triangles():
    upper = np.triu(scattered(200, 200), 1)
    assert_features(TSPInstance(matrix=upper + upper.T), {"triangle_violations": 0.5}, 0.06)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_hull_agrees_with_qhull(family):
    instance = generated(family)
    points, hull = instance.coordinates, ConvexHull(instance.coordinates)
    sides = np.linalg.norm(np.subtract(*points[hull.simplices.T]), axis=1)
    depths = -(points @ hull.equations[:, :2].T + hull.equations[:, 2]).max(axis=1)
    expected = summary("hull_side", sides) | {
        "hull_share": len(hull.vertices) / instance.n,
        "hull_area": hull.volume,
        "hull_perimeter": hull.area,
        "hull_depth": depths.mean(),
        "hull_depth_deviation": depths.std(),
    }
    assert_features(instance, expected)


@pytest.mark.parametrize("family", UNTIED)
def test_neighbors_agree_with_scipys_tree(family):
    instance = generated(family)
    points = instance.coordinates
    lengths, cities = KDTree(points).query(points, 9)
    first, second = ((points[cities[:, k]] - points) / lengths[:, [k]] for k in (1, 2))
    expected = summary("nearest", lengths[:, 1]) | summary("reach", lengths[:, 8])
    expected["nearest_spacing"] = 2 * lengths[:, 1].mean() * math.sqrt(instance.n)
    expected["nearest_cosine"] = (first * second).sum(axis=1).mean()
    assert_features(instance, expected)


@pytest.mark.parametrize("family", UNTIED)
@pytest.mark.parametrize("k", [2, 3, 5])
def test_neighbor_graphs_agree_with_scipy(family, k):
    instance = generated(family, 400)
    graph = kneighbors_graph(instance.coordinates, k)
    expected = {
        "mutual": graph.multiply(graph.T).sum() / graph.sum(),
        "indegree_variation": stats.variation(graph.toarray().sum(axis=0)),
    }
    for kind in "weak", "strong":
        count, labels = connected_components(graph, connection=kind)
        expected[f"{kind}_components"] = count / 400
        expected[f"{kind}_largest"] = np.bincount(labels).max() / 400
    assert_features(instance, {f"knn{k}_{name}": value for name, value in expected.items()})


@pytest.mark.parametrize("name", [*FAMILIES, *UNUSUAL])
def test_the_spanning_tree_is_minimal(name):
    survey = Survey(UNUSUAL[name] if name in UNUSUAL else generated(name, 400))
    _, coordinates, _ = survey.neighborhood.geometry
    distances = TSPInstance(coordinates, survey.instance.matrix, survey.instance.metric).distances()
    tails, heads, lengths = survey.spanning_tree
    assert nx.is_tree(nx.Graph(zip(tails, heads, strict=True)))
    np.testing.assert_array_equal(lengths, distances[tails, heads])
    expected = minimum_spanning_tree(distances + 1).data - 1  # scipy takes 0 for no edge
    np.testing.assert_allclose(np.sort(lengths), np.sort(expected), atol=1e-12)


@pytest.mark.parametrize("family", UNTIED)
def test_the_trees_shape_agrees_with_networkx(family):
    instance = generated(family)
    matrix = minimum_spanning_tree(instance.distances())
    tree, splits = nx.Graph(matrix), []
    for a, b, length in tree.edges(data="weight"):
        side = len(nx.node_connected_component(nx.restricted_view(tree, [], [(a, b)]), a)) / 200
        splits.append(length / matrix.data.mean() * min(side, 1 - side))
    degrees = np.array([degree for _, degree in tree.degree])
    expected = summary("tree_edge", matrix.data) | {
        "tree_leaves": np.mean(degrees == 1),
        "tree_forks": np.mean(degrees > 2),
        "tree_radius": nx.diameter(tree) // 2 / math.sqrt(200),
        "tree_widest_split": max(splits),
    }
    assert_features(instance, expected)


@pytest.mark.parametrize("family", UNTIED)
@pytest.mark.parametrize("name", CLUSTER_RADII)
def test_clusters_agree_with_dbscan(family, name):
    instance = generated(family)
    radius = CLUSTER_RADII[name] * minimum_spanning_tree(instance.distances()).data.mean()
    labels = DBSCAN(radius, min_samples=2).fit_predict(instance.coordinates)
    outliers, *sizes = np.bincount(labels + 1)
    expected = {
        f"{name}_clusters": len(sizes) / 200,
        f"{name}_outliers": outliers / 200,
        f"{name}_largest": max(sizes) / 200,
        f"{name}_entropy": stats.entropy(sizes + [1] * outliers, base=200),
    }
    assert_features(instance, expected)


@pytest.mark.parametrize("family", UNTIED)
def test_probing_describes_the_tours_that_it_found(family):
    instance = generated(family)
    survey = Survey(instance)
    distances = TSPInstance(survey.neighborhood.points).distances()
    tours = [{(a, b) for a in range(200) for b in descent.links[a]} for descent in survey.descents]
    best = min(tours, key=lambda tour: sum(distances[edge] for edge in tour))
    assert nx.is_connected(nx.Graph(best))
    length, tree = sum(distances[edge] for edge in best) / 2, minimum_spanning_tree(distances)
    ranks = distances.argsort(axis=1).argsort(axis=1)
    expected = {
        "greedy_excess": objective(instance, greedy_edge_tour(instance)) / length - 1,
        "optima_distance": len(tours[0] - tours[1]) / 400,
        "tour_over_tree": length / tree.sum(),
        "tour_tree_edges": np.mean([edge in best for edge in zip(*tree.nonzero(), strict=True)]),
        "tour_beyond_nearest3": np.mean([min(ranks[a, b], ranks[b, a]) > 3 for a, b in best]),
    }
    assert_features(instance, expected)


def bound_and_tour(instance):
    features, tree = tsp_features(instance), minimum_spanning_tree(instance.distances()).sum()
    return features["bound_over_tree"] * tree, features["tour_over_tree"] * tree


@pytest.mark.parametrize("seed", range(8))
def test_bound_and_tour_enclose_the_optimum_by_brute_force(seed):
    instance = generated("uniform", 7, seed)
    optimum = min(objective(instance, (0, *rest)) for rest in permutations(range(1, 7)))
    bound, tour = bound_and_tour(instance)
    assert 0.85 * optimum < bound < optimum + 1e-6 < tour + 2e-6


@pytest.mark.parametrize("name", ["berlin52", "gr96", "gr120", "pcb442"])
def test_bound_and_tour_lie_near_the_published_optimum(name, tsplib, tsplib_optima):
    bound, tour = np.divide(bound_and_tour(read(tsplib / f"{name}.tsp")), tsplib_optima[name])
    assert 0.93 < bound <= 1 <= tour + 1e-9 < 1.1


def test_a_circle_is_its_own_hull_and_its_own_tour():
    ones = ["hull_share", "hull_roundness", "nearest_ties", "knn2_mutual", "tour_tree_edges"]
    zeros = ["hull_depth", "greedy_excess", "optima_distance", "bound_gap", "tour_beyond_alpha2"]
    expected = dict.fromkeys(ones, 1) | dict.fromkeys(zeros, 0) | {"tour_edge_skew": math.nan}
    assert_features(TSPInstance(circle(100)), expected | {"tree_leaves": 0.02}, tolerance=1e-3)


def test_a_lattice_is_all_ties():
    expected = {"hull_share": 4 / 144, "hull_area": 1, "nearest_ties": 1, "tree_edge_max": 1}
    assert_features(TSPInstance(lattice(12)), expected | {"tight_largest": 1, "duplicates": 0})


def test_two_islands_have_one_bridge_and_two_long_tour_edges():
    instance = TSPInstance(np.vstack([lattice(6), lattice(6) + np.array([40, 0])]))
    expected = {"distant_clusters": 2 / 72, "distant_gaps": 35 / 105, "knn5_weak_largest": 0.5}
    assert_features(instance, expected | {"tree_bridges": 1 / 71, "tour_beyond_nearest8": 2 / 72})


def test_features_tell_the_families_apart():
    instances = [x for family in FAMILIES for x in TSP.generate(300, 30, family, 77)]
    table = [list(tsp_features(instance).values()) for instance in instances]
    forest = ExtraTreesClassifier(50, random_state=0)
    assert cross_val_score(forest, table, np.repeat(FAMILIES, 30), cv=3).mean() > 0.75
