"""The package of examples/own_problem, installed, and used as docs/add-your-own.md says."""

import json
import re
import sys
import tomllib
from copy import deepcopy
from dataclasses import replace
from itertools import product
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs import registration
from gymnasium.utils.env_checker import check_env

import l2o_envs
import l2o_zoo
from l2o_envs.core.problem import Format
from l2o_leaderboards import evaluate, solve

ROOT = Path(__file__).parents[2]
CODE = (ROOT / "examples/own_problem/bin_packing.py").read_text()
PROJECT = (ROOT / "examples/own_problem/pyproject.toml").read_text()
PAGE = (ROOT / "docs/add-your-own.md").read_text()
ID = "l2o/BinPacking-v0"


@pytest.fixture(autouse=True)
def installed(install, l2o, monkeypatch):
    groups = tomllib.loads(PROJECT)["project"]["entry-points"]
    install("bin-packing", groups, {"bin_packing.py": CODE})
    broken = {"l2o.problems": {"a": "gone:A"}, "l2o.environments": {"A-v0": "gone:A"}}
    install("broken", broken, {})
    monkeypatch.setattr(registration, "registry", {})
    l2o_envs.register()  # as importing does
    Path("boxes.bpp").write_text("10\n4 4 6 6\n")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)


def test_the_guide_quotes_the_example():
    assert blocks("ini")[0] == PROJECT
    imports = (line for line in CODE.splitlines() if line.startswith(("from ", "import ")))
    assert all(line in PAGE for line in imports)
    for quoted in blocks("py")[1:]:
        assert quoted in CODE


def test_the_guide_runs_as_it_shows(l2o):
    exec(blocks("py")[0], {})
    printed = "".join(l2o(line)[1] for line in re.findall(r"^l2o ([^#\n]*)", blocks("sh")[0], re.M))
    for shown in "boxes: 2 (", "Choose a bin for each item", "reproduced":
        assert shown in printed
    assert l2o_envs.score("boxes.bpp", "boxes.sol") == 2
    assert Path("boxes.png").exists()


def test_our_problems_import_no_plugin():
    assert solve(np.eye(3)[:, :2], "random").solution is not None
    assert solve("box.tsp", "nearest-neighbor").solution is not None
    assert "bin_packing" not in sys.modules


def test_an_instance_tells_its_problem():
    items = l2o_envs.read("boxes.bpp")
    assert l2o_envs.score(items, solve(items, "best-fit").solution) == 3  # 4 + 4, 6 and 6
    with pytest.raises(l2o_envs.InputError, match="bin 1 is too full"):
        l2o_envs.score(items, [0, 0, 1, 1])


def test_exported_instances_are_a_benchmark_with_the_same_solutions():
    from l2o_leaderboards import export_instances

    export_instances("triplets", "files", limit=3)
    own, read = (evaluate("auto", name, limit=3) for name in ("triplets", "files:bin-packing"))
    assert read.instances_sha256 == own.instances_sha256
    assert [x.solution for x in read.episodes] == [x.solution for x in own.episodes]


def test_every_sequence_of_actions_is_paid_by_the_rules():
    env = gymnasium.make(ID, n=5, instances=["boxes.bpp"])
    for bins in product(range(5), repeat=4):
        env.reset(seed=0)
        loads = [0, 0, 0, 0, 10]  # the padding takes nothing
        for step, (size, chosen) in enumerate(zip([4, 4, 6, 6], bins, strict=True)):
            loads[chosen] += size
            _, reward, ended, _, info = env.step(chosen)
            if loads[chosen] > 10:
                assert (reward, ended, info["illegal_action"]) == (-1 - 1 / (1 + step), True, True)
                break
            assert (ended, reward) == ((True, -len(set(bins)) / 4) if step == 3 else (False, 0))
        else:
            assert (info["objective"], info["solution"]) == (len(set(bins)), list(bins))


def test_the_vector_environment_plays_as_single_ones_do():
    from bin_packing import best_fit

    envs = gymnasium.make_vec(ID, 2, n=9)
    singles = [gymnasium.make(ID, n=9) for _ in range(2)]
    envs.reset(seed=[0, 1])
    seen = [env.reset(seed=seed)[0] for seed, env in enumerate(singles)]
    for _ in range(9):
        actions, envs = list(map(best_fit, seen)), deepcopy(envs)
        observations, rewards, ended, _, info = envs.step(actions)
        steps = [env.step(action) for env, action in zip(singles, actions, strict=True)]
        seen = [step[0] for step in steps]
        assert np.array_equal(observations["loads"], [x["loads"] for x in seen])
        assert rewards.tolist() == [step[1] for step in steps]
    assert ended.all()
    assert info["solution"].tolist() == [step[4]["solution"] for step in steps]


def test_gymnasium_accepts_the_environment():
    check_env(gymnasium.make(ID, n=9), skip_render_check=True)


def test_an_sb3_model_is_trained_stored_and_scored():
    ppo = pytest.importorskip("sb3_contrib").MaskablePPO
    from l2o_agents.sb3 import make_vec_env

    model = ppo("MultiInputPolicy", make_vec_env(ID, 2, n=60), n_steps=32, seed=0).learn(64)
    l2o_zoo.save(model, "packer")
    model.save("own.zip")
    agents = model, "packer", l2o_zoo.load("own.zip", environment=ID)
    assert len({evaluate(agent, "triplets", limit=2).score for agent in agents}) == 1


@pytest.mark.parametrize(
    ("method", "change", "cause"),
    [
        ("view", lambda seen: {"mask": 1}, "gives no 'action_mask', but mask"),
        ("view", lambda seen: seen | {"size": [0, 0]}, r"'size' the shape \(2,\), not \(1,\)"),
        ("bound", lambda bound: 1, "gives 1, but an objective is"),
    ],
)
def test_a_mistake_in_the_environment_is_not_blamed_on_the_agent(
    monkeypatch, method, change, cause
):
    from bin_packing import BinPacking

    right = getattr(BinPacking, method)
    monkeypatch.setattr(BinPacking, method, lambda *arguments: change(right(*arguments)))
    with pytest.raises(l2o_envs.InputError, match=f"BinPacking.{method} .*{cause}"):
        solve("boxes.bpp", "random")


def test_a_mask_that_never_closes_is_reported(monkeypatch):
    from bin_packing import BinPacking

    seen = {"size": 0, "loads": 0, "action_mask": [1, 1]}
    monkeypatch.setattr(BinPacking, "view", lambda *_: seen)
    with pytest.raises(l2o_envs.InputError, match="after 400, so the episode never ends"):
        solve("boxes.bpp", "random")


def test_a_plain_reader_and_writer_of_csv_files_will_do(l2o, monkeypatch):
    import bin_packing

    read = Format((".csv",), lambda path: bin_packing.from_numbers(np.loadtxt(path, int)))
    plain = {"formats": {"csv": read}, "write": lambda path, items: np.savetxt(path, items.sizes)}
    monkeypatch.setattr(bin_packing, "BIN_PACKING", replace(bin_packing.BIN_PACKING, **plain))
    Path("cities.csv").write_text("x,y\n0,0\n3,0\n3,4\n")
    Path("boxes.csv").write_text("10\n4\n6\n")
    assert l2o_envs.score("cities.csv", [0, 1, 2]) == 12  # ours come first
    assert l2o("solve boxes.csv --problem bin-packing")[1].startswith("boxes.csv: 1 (")
    assert l2o("bench triplets --limit 1 --export new/folder")[0] == 0
    formats = bin_packing.BIN_PACKING.formats
    formats["csv"] = Format((), read.read, opening="^10$", shared=(".csv",))
    assert l2o("solve boxes.csv")[1].startswith("boxes.csv: 1 (")


def test_a_broken_plugin_is_listed_with_its_cause(l2o):
    rows = {row["name"]: row["summary"] for row in json.loads(l2o("list envs --json")[1])}
    assert "No module named 'gone'" in rows["l2o/A-v0"]
    assert "of the package broken cannot be used" in l2o("solve boxes.bpp --problem a")[2]
