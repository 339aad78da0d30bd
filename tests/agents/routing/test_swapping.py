"""A part is exchanged, in a recipe or on a trained model."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import l2o_zoo
from l2o_agents.models import ENCODERS, build_model
from l2o_agents.recipe import read_recipe
from l2o_agents.routing.encoders import Embedding, Encoder
from l2o_agents.trainers import build_trainer
from l2o_envs import InputError, TSPInstance, score
from l2o_envs.problems.tsp.problem import TSP
from l2o_leaderboards import solve


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("tsp-gcn", {"model.search": "mcts"}),
        ("tsp-attention", {"trainer.method": "reinforce"}),
        ("tsp-pomo", {"trainer.method": "imitation", "model.class": "heatmap"}),
    ],
)
def test_a_new_part_sheds_the_keys_of_the_old_one(name, changes):
    recipe = read_recipe(name).changed(changes | {"trainer.sizes": 10})
    assert np.isfinite(recipe.new_trainer(recipe.new_model()).update(0.5)["loss"])


def test_a_trained_model_changes_its_search_but_not_its_encoder(tmp_path):
    l2o_zoo.save(read_recipe("tsp-gcn").new_model(), tmp_path)
    assert l2o_zoo.load(tmp_path, search="lk").settings.options == {}
    with pytest.raises(InputError, match="trained with encoder=gated, and not attentive"):
        l2o_zoo.load(tmp_path, encoder="attentive")
    with pytest.raises(InputError, match="trained with width=96, and not 64"):
        l2o_zoo.train("tsp-pomo", tmp_path / "run", start_from="tsp-attention")


def test_an_encoder_with_dropout_solves_alike_every_time(monkeypatch):
    class Noisy(Encoder):
        def forward(self, cities, graph):
            return Embedding(torch.nn.functional.dropout(cities, 0.5, self.training))

    monkeypatch.setitem(ENCODERS, "noisy", Noisy)
    model = build_model("constructive", {"encoder": "noisy", "starts": 1, "symmetries": 1})
    build_trainer("imitation", model, {"sizes": 10}).update(0.5)
    tours = ([x.solution.tolist() for x in model.solve(TSP.generate(40, 8))] for _ in range(2))
    assert next(tours) == next(tours)


def test_a_graph_network_refuses_more_edges_than_fit():
    with pytest.raises(InputError, match="too many for this graph network"):
        build_model("constructive", {"encoder": "gated"}).solve(TSP.generate(900, 1))


def test_the_flagship_is_not_thrown_by_stops_at_one_address():
    addresses = np.random.default_rng(0).random((8, 2))
    stops, best = TSPInstance(addresses.repeat(7, axis=0)), solve(addresses, "exact").solution
    assert score(stops, solve(stops, "zoo:tsp-attention").solution) < 1.02 * score(addresses, best)
