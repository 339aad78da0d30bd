import runpy
import sys
from pathlib import Path
from statistics import geometric_mean

import pytest

from l2o_baselines.configurators.irace import IteratedRace
from l2o_envs.core.playing import play_episode
from l2o_envs.envs.configuration import Configuration

EXAMPLE = Path(__file__).parents[2] / "examples" / "meta_tuning.py"


def test_it_reports_the_tuned_settings_on_seeds_that_tuning_never_used(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [EXAMPLE.name, "6"])
    example = runpy.run_path(str(EXAMPLE))
    default, tuned = (line.split() for line in capsys.readouterr().out.splitlines()[-2:])
    assert len(example["outer"].memory) == 6 + 1  # and one to score the result
    assert (default[0], tuned[0]) == ("default", "tuned")

    target, irace = example["SURROGATE"], IteratedRace(**example["tuned"])
    env = Configuration(target, budget=target.budget / 5)
    costs = [play_episode(irace, env, seed)["objective"] for seed in (2**20, 2**20 + 1)]
    assert float(tuned[2]) == pytest.approx(geometric_mean(costs) / target.score({}), abs=1e-3)
