import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(monkeypatch, capsys):
    """Run an example for some steps, and return its variables and the lines that it prints."""

    def run(name, steps):
        monkeypatch.setattr(sys, "argv", [name, str(steps)])
        return runpy.run_path(str(EXAMPLES / name)), capsys.readouterr().out.splitlines()

    return run


def test_maskable_ppo_beats_nearest_neighbour_after_a_few_seconds(run):
    _, lines = run("maskable_ppo.py", 60_000)
    learned, nearest = (float(line.split()[-1]) for line in lines[-2:])
    assert nearest == pytest.approx(4.5, abs=0.03)
    assert 3.8 < learned < nearest


def test_cleanrl_ppo_learns_and_leaves_out_the_resetting_steps(run):
    variables, lines = run("cleanrl_ppo.py", 80_000)
    lengths = [float(line.split()[-1]) for line in lines]
    assert lengths[0] > 9
    assert 3.8 < lengths[-1] < 6

    data = {key: column.numpy() for key, column in variables["data"].items()}
    shows_whole_tour = (data["action_mask"] == data["first"]).all(1)
    assert shows_whole_tour.any()
    np.testing.assert_equal(data["played"] == 0, shows_whole_tour)
    last = data["terminated"] == 1
    returns = data["value"] + data["advantage"]
    np.testing.assert_allclose(returns[last], data["reward"][last], atol=1e-5)
