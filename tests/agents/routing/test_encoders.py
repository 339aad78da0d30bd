import runpy
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import l2o_zoo
from l2o_agents.models import ENCODERS, build_model
from l2o_agents.routing.encoders import register_encoder
from l2o_envs import InputError, score
from l2o_envs.problems.tsp.problem import TSP
from l2o_leaderboards import as_solver

EXAMPLE = Path(__file__).parents[3] / "examples" / "own_encoder.py"
DECODERS = {
    "constructive": {"starts": 1, "symmetries": 1},
    "heatmap": {"search": "greedy"},
    "two-opt": {"steps": 3},
}


@pytest.fixture
def example():
    yield runpy.run_path(str(EXAMPLE))
    ENCODERS.pop("max-pooling", None)


@pytest.mark.usefixtures("example")
@pytest.mark.parametrize("graph", ["full", "nearest"])
@pytest.mark.parametrize("decoder", DECODERS)
@pytest.mark.parametrize("encoder", [*ENCODERS, "max-pooling"])
def test_every_encoder_serves_every_decoder(encoder, decoder, graph):
    settings = {"encoder": encoder, "graph": graph, "neighbors": 6, "layers": 1, "width": 16}
    model, instances = build_model(decoder, settings | DECODERS[decoder]), TSP.generate(10, 2)
    tours = np.tile(np.arange(10), (2, 1))
    optimizer, losses = torch.optim.Adam(model.network.parameters(), 0.003), []
    for _ in range(3):
        optimizer.zero_grad()
        losses.append(model.imitation_loss(instances.points, tours, np.random.default_rng(0)))
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0]
    assert any(x.grad is not None and x.grad.any() for x in encoder_weights(model))
    assert score(instances[0], as_solver(model, "tsp").solve(instances[:1])[0].solution) > 0


def encoder_weights(model):
    return [x for name, x in model.network.named_parameters() if ".encoder." in name]


def test_the_example_trains_a_model_that_needs_its_encoder(example, tmp_path, capsys):
    assert len(EXAMPLE.read_text().splitlines()) < 40
    example["main"](0.004, tmp_path)
    assert capsys.readouterr().out.count("%") == 2
    card = l2o_zoo.describe(tmp_path / "tsp-attention")
    assert card.settings["encoder"] == "max-pooling"
    assert card.training.updates > 0
    del ENCODERS["max-pooling"]
    with pytest.raises(InputError, match="'max-pooling' is not registered; first import"):
        l2o_zoo.load(tmp_path / "tsp-attention")


def test_the_packages_own_encoders_cannot_be_replaced():
    with pytest.raises(InputError, match="comes with the package"):
        register_encoder("transformer")
