import os
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from l2o_baselines.configurators.peers.optuna import Optuna
from l2o_baselines.configurators.peers.smac3 import Smac3
from l2o_envs.core import errors


def needs(module):
    return pytest.mark.skipif(find_spec(module) is None, reason=f"{module} is not installed")


PEERS = [pytest.param(Smac3, marks=needs("smac")), pytest.param(Optuna, marks=needs("optuna"))]

EPISODE = """
from conftest import bowl, episode
from l2o_baselines.configurators.peers.smac3 import Smac3
print(episode(Smac3(most_runs=2), bowl("choices", True, runs=30, instances=2)).log.entries)
"""


def runs(played):
    return [(entry.values, entry.instance, entry.cost) for entry in played.log.entries]


@pytest.mark.parametrize("peer", [Smac3, Optuna])
def test_a_missing_package_names_the_extra(peer, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    with pytest.raises(errors.MissingExtraError, match=r"\[peers\]"):
        peer()


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("peer", PEERS)
def test_a_peer_improves_on_the_default_and_leaves_no_trace(
    peer, make_target, play, tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    target = make_target(runs=20)
    played = play(peer(), target)
    assert played.log.entries[0].values == target.space.decode(target.space.default)
    assert played.objective < target.score({})
    assert not any(entry.failed for entry in played.log.entries)
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("peer", PEERS)
def test_a_peer_finds_the_best_of_a_tiny_space_and_stops(peer, make_target, play):
    target = make_target("tiny", quality=True, instances=2, seeded=False, noise=0)
    played = play(peer(), target)
    assert played.values == {"c0": "b", "c1": "b"}
    assert len(played.log.entries) <= 8


@needs("smac")
def test_smac3_caps_challengers_and_makes_the_same_runs_without_our_shortcuts(make_target, play):
    features = np.random.default_rng(0).random((4, 6))
    target = replace(make_target("choices", runs=6, instances=4), load_features=features.copy)
    quick, plain = (play(Smac3(slack=1, shortcuts=flag), target) for flag in (True, False))
    assert runs(quick) == runs(plain)
    assert any(entry.capped for entry in quick.log.entries)


@needs("smac")
def test_smac3_does_not_depend_on_the_hashes_of_strings():
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", EPISODE],
            cwd=Path(__file__).parent,
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in "12"
    )
    assert first == second


@needs("optuna")
def test_optuna_repeats_itself_and_prunes_trials(make_target, play):
    target = make_target(quality=True, runs=120)
    first, second = (play(Optuna(tasks=10), target) for _ in range(2))
    assert runs(first) == runs(second)
    assert len({repr(entry.values) for entry in first.log.entries}) > 120 / 10 + 3
