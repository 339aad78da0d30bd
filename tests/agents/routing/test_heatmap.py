import logging

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from l2o_agents.models import ENCODERS, build_model
from l2o_agents.routing.encoders import Backbone, EncoderSettings
from l2o_agents.routing.graph import Graph, GraphSettings
from l2o_agents.routing.heatmap.losses import edge_loss, penalty_loss
from l2o_agents.routing.heatmap.subgraphs import PartHeat, cover, merge
from l2o_agents.trainers import build_trainer
from l2o_envs import Budget, score
from l2o_envs.core.errors import InputError
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.solvers.tsp.heatmap import SEARCHES, distance_heatmap
from l2o_envs.solvers.tsp.lk import LinKernighan
from l2o_zoo import load


def scattered(n, seed=0, dimensions=2):
    return np.random.default_rng(seed).random((n, dimensions))


def graph_of(points, **settings):
    return Graph(torch.tensor(points[None], dtype=torch.float32), GraphSettings(**settings))


def random_matrix(n):
    upper = np.triu(np.random.default_rng(0).integers(1, 1000, (n, n)), 1)
    return TSPInstance(matrix=upper + upper.T)


def small_model(**settings):
    return build_model("heatmap", {"encoder": "gated", "layers": 1, "width": 16} | settings)


def missed(cities, tour):
    """The share of a tour's edges that some lists lack, counted at both ends."""
    ends = np.roll(tour, 1), np.roll(tour, -1)
    return np.mean([(cities[tour] != end[:, None]).all(axis=1) for end in ends])


@pytest.fixture(scope="module")
def model():
    return load("tsp-heatmap")


def test_a_sparse_graph_joins_the_nearest_cities():
    points = scattered(60)
    graph = graph_of(points, graph="nearest", neighbors=8)
    distances = cdist(points, points)
    assert np.array_equal(graph.neighbors[0], distances.argsort()[:, 1:9])
    assert np.allclose((graph.lengths * graph.unit)[0], np.sort(distances)[:, 1:9], atol=1e-6)


@pytest.mark.parametrize(("kind", "bridged"), [("nearest", False), ("quadrant", True)])
def test_only_quadrant_edges_bridge_two_towns(kind, bridged):
    towns = np.arange(60) >= 30
    graph = graph_of(0.1 * scattered(60) + 0.9 * towns[:, None], graph=kind, neighbors=10)
    assert (towns[graph.neighbors[0]] != towns[:, None]).any() == bridged


@pytest.mark.parametrize("kind", ["full", "nearest"])
def test_a_graph_takes_its_lengths_from_a_matrix_that_fits_no_plane(kind):
    instance = random_matrix(30)
    points = torch.tensor(instance.points[None], dtype=torch.float32)
    graph = Graph(points, GraphSettings(graph=kind), [instance])
    lengths = (graph.lengths * graph.unit)[0].numpy() * graph.scales[0]
    assert np.allclose(lengths, np.sort(instance.matrix)[:, 1 : lengths.shape[1] + 1], rtol=1e-5)


@pytest.mark.parametrize("encoder", ["gated", "attentive"])
def test_a_local_network_sees_a_town_alike_at_any_density_and_in_any_order(encoder):
    settings = EncoderSettings(encoder=encoder, graph="nearest", coordinates="local", layers=2)
    town, order = scattered(40), np.random.default_rng(1).permutation(40)
    both = np.vstack([0.3 * town, 0.9 + 0.03 * town[order]])
    cities, edges = Backbone(settings)(Graph(torch.tensor(both[None]).float(), settings))
    assert torch.allclose(cities[0, order], cities[0, 40:], atol=5e-3)
    assert torch.allclose(edges[0, order], edges[0, 40:], atol=5e-3)
    assert not torch.allclose(cities[0, :40], cities[0, 40:], atol=0.1)


def test_updating_edges_in_blocks_changes_nothing(model, monkeypatch):
    graph = Graph(torch.tensor(scattered(50)[None]).float(), model.settings)
    whole = model.network(graph)
    monkeypatch.setattr("l2o_agents.routing.encoders.graph_network._BLOCK", 16)
    torch.testing.assert_close(model.network(graph), whole, atol=1e-3, rtol=1e-3)


def test_the_edge_loss_vanishes_on_the_tour_and_counts_each_mistake():
    graph, tour = graph_of(scattered(9)), np.random.default_rng(0).permutation(9)
    taken = {frozenset(edge) for edge in zip(tour, np.roll(tour, 1), strict=True)}
    rows = enumerate(graph.neighbors[0].tolist())
    logits = torch.tensor([[[30.0 if {a, b} in taken else -30 for b in row] for a, row in rows]])
    assert edge_loss(graph, logits, tour[None]) == pytest.approx(0, abs=1e-6)
    assert edge_loss(graph, -logits.abs(), tour[None]) == pytest.approx(2 * 30)


def test_descending_the_penalty_loss_raises_the_lower_bound():
    points = scattered(40)
    graph, penalties = graph_of(points), torch.zeros(1, 40, requires_grad=True)
    for step in range(60):
        (gradient,) = torch.autograd.grad(penalty_loss(graph, penalties), penalties)
        penalties = penalties - 4 * 0.95**step * gradient
    added = (penalties * (graph.spacing * graph.unit)[..., 0])[0].detach().numpy()
    added, distances = added - added.mean(), cdist(points, points)
    raised = minimum_spanning_tree(distances + added + added[:, None] + 1).sum() - 39
    assert raised > 1.05 * minimum_spanning_tree(distances).sum()


@pytest.mark.parametrize("points", [scattered(300), scattered(3).repeat(100, axis=0)])
def test_parts_cover_every_city_often_enough(points):
    parts = cover(points, 20, 3)
    assert all(len(set(part)) == 20 for part in parts)
    assert np.bincount(parts.ravel(), minlength=300).min() >= 3


def test_merging_averages_over_parts_and_ends():
    members = np.array([[0, 1, 2], [1, 2, 3]])
    cities = members[:, [[1, 2], [0, 2], [0, 1]]]
    heat = np.array([[[0.9, 0.1], [0.7, 0.2], [0.3, 0.4]], [[0.6, 1.0], [0.8, 0.0], [0.8, 0.2]]])
    merged = merge(4, [PartHeat(members, cities, heat, np.array([[1, 2, 3], [4, 5, 6]]))], 10)
    assert merged.cities.tolist() == [[1, 2], [3, 0], [1, 0], [1, 2]]
    assert np.allclose(merged.heat, [[0.8, 0.2], [0.9, 0.8], [0.5, 0.2], [0.9, 0.1]])
    assert merged.penalties.tolist() == [1, 3, 4, 6]


@pytest.mark.parametrize("encoder", ENCODERS)
def test_the_decoder_learns_on_any_encoder(encoder):
    model, instances = small_model(encoder=encoder, search="greedy"), TSP.generate(20, 20, seed=3)
    options = {"sizes": [20], "batch_size": 8, "learning_rate": 0.02}
    trainer = build_trainer("imitation", model, options)
    for update in range(30):
        trainer.update(update / 30)
    tours = [answer.solution for answer in LinKernighan().solve(instances)]
    lists = [model.heatmap(instance).cities[:, :4] for instance in instances]
    assert (
        np.mean(list(map(missed, lists, tours, strict=True))) < 0.25
    )  # four cities at random miss 0.79


@pytest.mark.parametrize("distribution", ["uniform", "clustered"])
@pytest.mark.parametrize("subgraph", [None, 60])
def test_the_zoo_model_knows_good_edges_better_than_distances_do(distribution, subgraph):
    (instance,) = TSP.generate(400, 1, distribution, seed=5)
    tour = LinKernighan().run(instance, budget=Budget(5e7)).solution
    learned = load("tsp-heatmap", subgraph=subgraph).heatmap(instance).cities[:, :5]
    assert missed(learned, tour) < missed(instance.distances().argsort()[:, 1:6], tour) / 2


@pytest.mark.parametrize("search", SEARCHES)
def test_every_search_follows_the_models_heatmap(search, model):
    (instance,), budget = TSP.generate(150, 1, seed=2), Budget(2e6)
    options = {"candidate_count": 4}
    (answer,) = load("tsp-heatmap", search=search, options=options).solve([instance], 1, budget)
    learned, plain = (
        SEARCHES[search](**options).with_heatmap(heatmap).run(instance, 1, budget)
        for heatmap in (model.heatmap(instance), distance_heatmap(instance))
    )
    assert answer.trace == learned.trace != plain.trace


AWKWARD = {
    "three cities": TSPInstance(scattered(3)),
    "one spot": TSPInstance(np.ones((30, 2))),
    "crowds": TSPInstance(scattered(8).repeat(15, axis=0)),
    "a line": TSPInstance(scattered(40) * [1, 0]),
    "huge": TSPInstance(scattered(40) * 1e15),
    "tiny": TSPInstance(scattered(40) * 1e-12),
    "an outlier": TSPInstance(np.vstack([scattered(40), [1e6, 0]])),
    "space": TSPInstance(scattered(40, dimensions=3)),
    "the globe": TSPInstance(scattered(40) * [170, 350] - [85, 175], metric="GREAT_CIRCLE"),
    "a matrix": random_matrix(40),
    "zeros": TSPInstance(matrix=np.zeros((20, 20))),
}


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("subgraph", [None, 25])
def test_awkward_instances_are_solved_as_well_as_by_lk(name, subgraph):
    instance, budget = AWKWARD[name], Budget(1e7)
    (answer,) = load("tsp-heatmap", subgraph=subgraph).solve([instance], budget=budget)
    reference = LinKernighan().run(instance, budget=budget)
    assert score(instance, answer.solution) <= 1.02 * score(instance, reference.solution)


def test_penalties_are_in_the_instances_units(model):
    small, large = (model.heatmap(TSPInstance(scattered(50) * side)) for side in (1, 1024))
    assert np.allclose(large.penalties, 1024 * small.penalties, rtol=1e-3)
    assert np.abs(small.penalties).max() > 0.01


def test_the_networks_time_comes_out_of_the_seconds(model, monkeypatch):
    times, given = iter([100.0, 103.0]), []
    monkeypatch.setattr("l2o_agents.routing.heatmap.solver.now", lambda: next(times))
    monkeypatch.setattr(SEARCHES["lk"], "solve", lambda *arguments: [given.append(arguments[-1])])
    model.solve(TSP.generate(20, 1), budget=Budget(seconds=10))
    assert given == [Budget(seconds=7)]


def test_without_time_for_the_network_the_search_goes_alone_and_says_so(model, caplog, monkeypatch):
    monkeypatch.setattr(model, "heatmap", None)
    (instance,) = TSP.generate(5000, 1)
    with caplog.at_level(logging.WARNING):
        (answer,) = model.solve([instance], budget=Budget(seconds=1e-4))
    assert sorted(answer.solution) == list(range(5000))
    assert "the search goes without it" in caplog.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"search": "bean"}, "search 'bean'.*beam"),
        ({"search": "beam", "options": {"depth": 3}}, "options of beam: depth: unknown setting"),
        ({"subgraph": 2}, "subgraph"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        small_model(**settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"graph": "full"}, "subgraph="), ({"encoder": "transformer", "graph": "nearest"}, "5,000")],
)
def test_an_instance_that_would_fill_the_memory_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        small_model(**settings).solve(TSP.generate(6000, 1))


def test_only_the_greedy_tour_counts_as_one_rollout():
    assert small_model(search="greedy").track == "one rollout"
    for settings in {"search": "beam"}, {"search": "greedy", "options": {"local_search": "2-opt"}}:
        assert small_model(**settings).track == "learned with search"
