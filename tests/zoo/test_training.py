import csv
import subprocess
import sys
import time

import numpy as np
import pytest

import l2o_zoo
from l2o_agents.recipe import read_recipe
from l2o_envs import InputError
from l2o_zoo.checkpoint import read_checkpoint


def test_a_killed_run_goes_on_from_its_checkpoint(recipe, tmp_path):
    folder = tmp_path / "run"
    command = [
        sys.executable,
        "-m",
        "l2o_cli",
        "train",
        recipe,
        "--out",
        folder,
        "--minutes",
        "0.2",
    ]
    with subprocess.Popen(command) as process:
        while not (folder / "model.json").exists() and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    killed = read_checkpoint(folder / "checkpoint.safetensors")
    assert 0 < killed.history.cost.seconds < 12

    card = l2o_zoo.train(recipe, folder, killed.history.cost.seconds / 60 + 0.005)
    resumed = read_checkpoint(folder / "checkpoint.safetensors")
    assert card.training.updates > killed.history.cost.updates
    assert resumed.state["adam.0.step"] == card.training.updates
    assert resumed.history.log[: len(killed.history.log)] == killed.history.log
    log = list(csv.DictReader((folder / "log.csv").read_text().splitlines()))
    assert int(log[-1]["updates"]) == card.training.updates
    assert float(log[-1]["loss"]) > 0


def test_a_finished_run_is_left_as_it_is(recipe, tmp_path):
    assert l2o_zoo.train(recipe, tmp_path / "run") == l2o_zoo.train(recipe, tmp_path / "run")


def test_another_run_or_model_is_never_overwritten(recipe, tmp_path):
    card = l2o_zoo.train(recipe, tmp_path / "run")
    with pytest.raises(InputError, match="another recipe or seed"):
        l2o_zoo.train("tsp-pomo", tmp_path / "run")
    with pytest.raises(InputError, match=r"trainer\.learning_rate was unset, and is 0\.5"):
        l2o_zoo.train(recipe, tmp_path / "run", changes={"trainer.learning_rate": 0.5})
    (tmp_path / "run" / "checkpoint.safetensors").unlink()
    with pytest.raises(InputError, match=r"has a model\.json but no checkpoint"):
        l2o_zoo.train(recipe, tmp_path / "run")
    assert l2o_zoo.describe(tmp_path / "run") == card


def test_a_zoo_model_is_the_same_start_with_or_without_its_prefix(tmp_path):
    small = {"trainer.n_envs": 2, "trainer.batch_size": 40, "trainer.n_epochs": 1}
    for start in "tsp20-ppo", "zoo:tsp20-ppo":
        card = l2o_zoo.train("tsp20-ppo", tmp_path, 1e-9, start_from=start, changes=small)
        assert card.training.started_from == "zoo:tsp20-ppo"


def test_a_run_can_start_from_another_model(recipe, tmp_path):
    l2o_zoo.train(recipe, tmp_path / "first", seed=1)
    recipe.write_text(recipe.read_text() + "learning_rate = 1e-12\n")
    card = l2o_zoo.train(recipe, tmp_path / "second", start_from=tmp_path / "first")
    first, second = (l2o_zoo.load(tmp_path / name).weights() for name in ("first", "second"))
    assert card.training.started_from == "first"
    assert all(np.allclose(first[key], second[key], atol=1e-6) for key in first)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("sizes", "sises", "imitation: sises: unknown setting"),
        ("width = 8", "width = 7", "multiple of the number of heads"),
        ("imitation", "telepathy", "unknown training method"),
        ("minutes = 0.01", "minutes = ", r"tiny\.toml: Invalid value \(at line 2"),
    ],
)
def test_a_bad_recipe_is_refused_with_the_cause(recipe, tmp_path, old, new, cause):
    recipe.write_text(recipe.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        l2o_zoo.train(read_recipe(recipe), tmp_path / "run")
    assert not (tmp_path / "run").exists()
