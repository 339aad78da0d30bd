import json

import numpy as np
import pytest

import l2o_zoo
from l2o_agents.recipe import RECIPES, read_recipe
from l2o_envs import InputError
from l2o_zoo.card import TrainingCost
from l2o_zoo.checkpoint import Checkpoint, History, read_checkpoint, write_checkpoint


@pytest.fixture
def saved(recipe, tmp_path):
    plan = read_recipe(recipe)
    model = plan.new_model(seed=3)
    l2o_zoo.save(model, tmp_path / "model")
    return tmp_path / "model", model


def test_a_model_comes_back_as_it_was_saved(saved):
    folder, model = saved
    loaded = l2o_zoo.load(folder, starts=2)
    np.testing.assert_equal(loaded.weights(), model.weights())
    assert loaded.settings == model.settings.model_copy(update={"starts": 2})


def test_transposed_arrays_come_back_as_they_were(saved, recipe, monkeypatch):
    folder, model = saved
    weights = {name: np.array(array, order="F") for name, array in model.weights().items()}
    monkeypatch.setattr(model, "weights", lambda: weights)
    l2o_zoo.save(model, folder / "again")
    np.testing.assert_equal(l2o_zoo.load(folder / "again").weights(), weights)
    past = History(recipe=read_recipe(recipe), cost=TrainingCost(), log=[])
    write_checkpoint(folder / "checkpoint", Checkpoint(past, {}, weights))
    np.testing.assert_equal(read_checkpoint(folder / "checkpoint").state, weights)


def test_damaged_weights_are_refused(saved):
    weights = saved[0] / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1] + b"\x01")
    with pytest.raises(InputError, match="checksum"):
        l2o_zoo.load(saved[0])


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"class": "os:system"}, "unknown model class 'os:system'"),
        ({"format": 2, "novelty": 1}, "reads version 1, not 2"),
        ({"settings": {"layers": 2, "width": 8, "heads": 2}}, "do not fit the settings"),
        ({"settings": {"colour": 1}}, "colour: unknown setting"),
    ],
)
def test_a_card_that_does_not_fit_is_refused(saved, edit, cause):
    card = saved[0] / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | edit))
    with pytest.raises(InputError, match=cause):
        l2o_zoo.load(saved[0])


def test_an_unknown_name_lists_the_zoo():
    with pytest.raises(InputError, match="tsp-attention"):
        l2o_zoo.load("tsp-atention")


@pytest.mark.parametrize("name", RECIPES)
def test_every_recipe_makes_an_update(name):
    pytest.importorskip("torch")
    start = l2o_zoo.describe("tsp-am")
    plan = read_recipe(name).starting_from(start.kind, start.settings)
    if plan.model.kind == "cvrp-constructive":  # sized for a GPU
        plan = plan.changed({"trainer.batch_size": 2, "trainer.sizes": 20})
    model = plan.new_model()
    before = model.weights()
    plan.new_trainer(model).update(0.5)
    assert any((array != before[key]).any() for key, array in model.weights().items())


@pytest.mark.parametrize("name", sorted(RECIPES.keys() & l2o_zoo.names()))
def test_a_zoo_model_was_trained_by_the_recipe_of_its_name(name):
    assert l2o_zoo.describe(name).recipe == read_recipe(name)


def test_a_card_cannot_ask_for_a_network_far_larger_than_its_weights(saved):
    with pytest.raises(InputError, match="ask for far more"):
        l2o_zoo.load(saved[0], layers=32, width=1024)
