import json
import re
from pathlib import Path

import pytest
import yaml

import l2o_zoo
from l2o_leaderboards import standings


def test_show_gives_the_card_and_the_scores_of_this_model_alone(l2o):
    shown = json.loads(l2o("zoo show tsp-selector --json")[1])
    (row,) = (row for row in standings("select-tsp") if row.agent == "zoo:tsp-selector")
    assert shown["sha256"] == l2o_zoo.describe("tsp-selector").sha256
    assert {score["agent"] for score in shown["scores"]} == {"zoo:tsp-selector"}
    assert row.score in [score["score"] for score in shown["scores"]]
    assert "select-tsp" in l2o("zoo show zoo:tsp-selector")[1]


def test_an_export_is_the_model_with_a_card_that_the_hub_reads(l2o):
    from huggingface_hub import ModelCard

    code, printed, _ = l2o("zoo export tsp20-ppo --out out --repo ada/tours")
    assert (code, "hf upload ada/tours out ." in printed) == (0, True)
    assert l2o_zoo.describe(Path("out")) == l2o_zoo.describe("tsp20-ppo")
    card = ModelCard(Path("out/README.md").read_text())
    scores = {row.benchmark: row.score for row in standings() if row.agent == "zoo:tsp20-ppo"}
    assert {x.dataset_name: x.metric_value for x in card.data.eval_results} == scores != {}
    for words in 'load("hf://ada/tours")', '"method": "maskable-ppo"', "CPU seconds":
        assert words in card.text


def test_an_export_overwrites_nothing(l2o):
    Path("out").mkdir()
    Path("out/README.md").write_text("mine")
    code, _, error = l2o("zoo export pump-gap --out out")
    assert (code, "README.md: it exists" in error) == (2, True)
    assert [path.read_text() for path in Path("out").iterdir()] == ["mine"]
    for again in "--json", "--license MIT":  # the Hub knows only lower case
        assert l2o(f"zoo export pump-gap --out new {again}")[0] == 0


def test_a_summary_stays_text(l2o):
    l2o_zoo.save(l2o_zoo.load("heuristic-classifier"), "mine", "<script>\n---\n# [a](b)")
    l2o("zoo export mine --out out")
    _, front, body = re.split("^---\n", Path("out/README.md").read_text(), flags=re.M)
    assert "license" not in yaml.safe_load(front)
    assert r"\<script\> --- \# \[a\](b)" in body


def test_pull_says_where_a_model_is(l2o):
    folder = json.loads(l2o("zoo pull pump-gap --json")[1])["folder"]
    assert l2o_zoo.describe(Path(folder)).kind == "pump"
    assert "only a model at hf://" in l2o("zoo pull box.tsp")[2]


def test_sb3s_file_is_benchmarked_solved_with_and_exported(l2o):
    sb3_contrib = pytest.importorskip("sb3_contrib")
    from l2o_agents.sb3 import make_vec_env

    venv = make_vec_env("l2o/TSPConstruct-v0", 1, n=20)
    sb3_contrib.MaskablePPO("MultiInputPolicy", venv).save("model.zip")
    assert l2o("zoo export model.zip --out out")[0] == 0
    first, second = (
        json.loads(l2o(f"bench tsp20 --agent {agent} --limit 2 --json")[1])
        for agent in ("model.zip", "out")
    )
    assert (first["agent"], first["score"]) == ("model.zip", second["score"])
    solved = json.loads(l2o("solve box.tsp --agent model.zip --json")[1])
    assert sorted(solved["solution"]) == [0, 1, 2, 3]
    as_saved = json.loads(l2o("solve box.tsp --agent model --json")[1])
    assert as_saved["solution"] == solved["solution"]
    assert "No such file" in l2o("solve box.tsp --agent other.zip")[2]


@pytest.mark.parametrize("name", l2o_zoo.names())
def test_a_model_for_something_else_gets_one_line(l2o, name):
    pytest.importorskip("torch")
    own = l2o_zoo.describe(name).environment
    Path("a.lp").write_text("Maximize\n x\nSubject To\n x <= 1\nEnd\n")
    code, _, error = l2o(f"solve {'a.lp' if 'TSP' in own else 'box.tsp'} --agent zoo:{name}")
    assert (code, own in error, error.count("\n")) == (2, True, 1)


def test_an_unknown_agent_is_offered_only_the_models_that_fit(l2o):
    offered = re.findall(r"zoo:([\w-]+)", l2o("solve box.tsp --agent oracle")[2])
    tasks = {name: l2o_zoo.describe(name).environment for name in l2o_zoo.names()}
    assert offered == [name for name, task in tasks.items() if task.startswith("l2o/TSP")]


def test_a_registered_name_is_never_a_path(l2o):
    l2o_zoo.save(l2o_zoo.load("heuristic-classifier"), "knn")
    assert "for the folder, write ./knn" in l2o("solve box.tsp --agent knn")[2]
    assert "plays l2o/BnBHeuristic-v0" in l2o("solve box.tsp --agent ./knn")[2]
