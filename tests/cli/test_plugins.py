"""The package of docs/plugins.md, installed, beside one that does all it can wrong."""

import json
import re
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

import l2o_zoo
from l2o_envs import InputError
from l2o_leaderboards import evaluate, verify
from l2o_leaderboards.agents import is_registered
from l2o_leaderboards.catalog import BENCHMARKS, all_benchmarks, find_benchmark

PAGE = (Path(__file__).parents[2] / "docs/plugins.md").read_text()
PROJECT, CODE = (re.search(rf"```{kind}\n(.*?)```", PAGE, re.S)[1] for kind in ("ini", "py"))
RECIPE = 'minutes = 1e-4\n[model]\nclass = "stretched"\n[trainer]\nmethod = "widen"\n'
CARELESS = {
    "l2o.agents": {
        "broken": "careless.broken:agent",
        "greedy-edge": "careless:first",
        "zoo:first": "careless:first",
        "lowest": "careless:first",
    },
    "l2o.benchmarks": {"tsp20": "my_tours:RINGS", "function": "careless:first"},
    "l2o.encoders": {"pooling": "careless:first"},
    "l2o.models": {"constructive": "careless:Impostor"},
}
CARELESS_CODE = """
import my_tours
print("hello")
class Impostor(my_tours.Stretched): ...
def first(observation): return observation["action_mask"].argmax()
"""


@pytest.fixture(autouse=True)
def installed(install):
    groups = tomllib.loads(PROJECT)["project"]["entry-points"]
    install("my-tours", groups, {"my_tours/__init__.py": CODE, "my_tours/stretched.toml": RECIPE})
    broken = "raise SystemExit('no licence')"
    install(
        "careless", CARELESS, {"careless/__init__.py": CARELESS_CODE, "careless/broken.py": broken}
    )


def test_an_agent_is_scored_on_a_benchmark_and_run_again(l2o):
    line = "bench rings --agent polar-sweep --set stretch=2 --out a.json --json"
    assert json.loads(l2o(line)[1])["score"] == pytest.approx(0)
    assert verify("a.json", rerun=True).status == "reproduced"
    assert all_benchmarks().keys() - BENCHMARKS.keys() == {"rings"}


def test_ours_import_no_plugin_and_are_never_replaced():
    assert evaluate("greedy-edge", "tsp20", limit=2).score < 30
    assert find_benchmark("tsp20") is BENCHMARKS["tsp20"]
    assert is_registered("polar-sweep")
    assert not is_registered("zoo:first")
    assert not {"my_tours", "careless"} & sys.modules.keys()


def test_a_function_is_recorded_by_its_registered_name():
    import careless

    assert evaluate(careless.first, "tsp20", limit=1).agent == "lowest"


def test_a_trained_model_names_the_package_that_it_needs(l2o, tmp_path, monkeypatch):
    assert l2o("train stretched --out run")[0] == 0
    assert l2o_zoo.load("run").stretch >= 2
    assert evaluate("run", "rings").score == pytest.approx(0)
    shutil.rmtree(tmp_path / "site-my-tours")
    monkeypatch.setattr(sys, "path", [x for x in sys.path if "site-my-tours" not in x])
    assert l2o_zoo.describe("run").package == "my-tours"
    code, _, error = l2o("solve box.tsp --agent run")
    assert (code, "pip install --upgrade my-tours" in error) == (2, True)


def test_a_class_with_one_of_our_names_is_not_stored(tmp_path):
    import careless

    with pytest.raises(InputError, match="l2o-envs has that name"):
        l2o_zoo.save(careless.Impostor(None), tmp_path / "model")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("tsp20 --agent broken", "'broken' of the package careless .* SystemExit: no licence"),
        ("function --agent polar-sweep", "careless:first is no Benchmark"),
        ("tsp20 --agent swep", "choose from .*polar-sweep"),
        ("tsp20 --agent polar-sweep --set colour=1", "colour"),
    ],
)
def test_who_uses_a_faulty_plugin_is_told(l2o, line, cause):
    code, _, error = l2o(f"bench {line}")
    assert code == 2
    assert re.search(cause, error)


def test_a_name_that_two_packages_share_is_neithers(l2o, install):
    install("rival", {"l2o.agents": {"polar-sweep": "rival:Sweep"}}, {})
    assert "my-tours and rival share the name" in l2o("solve box.tsp --agent polar-sweep")[2]


@pytest.mark.parametrize(
    ("kind", "name", "summary"),
    [
        ("agents", "polar-sweep", "around the centre. (from my-tours)"),
        ("agents", "broken", "cannot be used"),
        ("benchmarks", "rings", "30 cities on a circle (from my-tours)"),
        ("recipes", "stretched", "(from my-tours)"),
        ("plugins", "constructive", "l2o-envs has that name"),
        ("plugins", "pooling", "the encoder 'pooling' of the package careless"),
    ],
)
def test_plugins_are_listed(l2o, kind, name, summary):
    rows = {row["name"]: row for row in json.loads(l2o(f"list {kind} --json")[1])}
    assert summary in rows[name]["summary"]
