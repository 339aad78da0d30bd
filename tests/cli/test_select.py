import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import l2o_zoo
from l2o_envs.problems.knapsack.problem import KNAPSACK


@pytest.fixture
def files(l2o, planted):
    """The planted table as runs.csv and features.csv, and the same as a spreadsheet saves it."""
    table = planted()
    runs = [
        ["timeout" if np.isinf(x) else f"{x:.2f}" for x in row] for row in table.performance[..., 0]
    ]
    features = [[f"{x:.4f}" for x in row] for row in table.features]
    for name, header, rows in (
        ("runs", table.menu.solvers, runs),
        ("features", table.menu.features, features),
    ):
        lines = [
            ["instance", *header],
            *([n, *row] for n, row in zip(table.names, rows, strict=True)),
        ]
        Path(f"{name}.csv").write_text("\n".join(map(",".join, lines)))
        if name == "runs":
            lines = [["My experiment"], [], lines[0], *lines[:0:-1], ["", "", "", ""]]
        text = "\r\n".join(map(";".join, lines)).replace(".", ",")
        Path(f"saved-{name}.csv").write_text(text, encoding="utf-8-sig")
    return "runs.csv --features features.csv --cutoff 100"


def test_cv_reports_and_draws(l2o, files):
    report = json.loads(l2o(f"select cv {files} --json --plot gain.png")[1])
    assert report["sbs"] == 60
    assert report["closed_gap"] == pytest.approx((60 - report["score"]) / (60 - report["vbs"]))
    assert report["closed_gap"] > 0.8
    assert Path("gain.png").read_bytes().startswith(b"\x89PNG")
    printed = l2o(f"select cv {files} --agent knn")[1]
    assert "single best: steady" in printed
    assert "steady" in printed.partition("\nSolvers: ")[2].splitlines()[0]


def test_a_spreadsheets_files_give_the_same_result(l2o, files):
    saved = "saved-runs.csv --features saved-features.csv --cutoff 100"
    clean, other = (json.loads(l2o(f"select cv {x} --agent knn --json")[1]) for x in (files, saved))
    for key in "score", "closed_gap", "closed_gap_interval", "average_rank":
        assert clean[key] == other[key]


def test_a_fitted_selector_predicts_without_scikit_learn(l2o, files):
    assert l2o(f"select fit {files} --agent regression --set estimator=svm --out model")[0] == 0
    Path("new.csv").write_text("name,more,SIDE,noise\n=1+1,0,-1.5,0\nb,0,1.5,0\n")
    program = (
        "import sys; sys.modules['sklearn'] = None; from l2o_cli.app import main; "
        "sys.argv = 'l2o select predict model new.csv --json --out choices.csv'.split(); main()"
    )
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    choices = [(row["instance"], row["solver"]) for row in json.loads(printed.stdout)]
    assert choices == [("=1+1", "left"), ("b", "right")]
    rows = list(csv.reader(Path("choices.csv").read_text().splitlines()))
    assert [row[:2] for row in rows[1:]] == [["'=1+1", "left"], ["b", "right"]]


def test_the_zoos_selector_advises_on_an_instance_file(l2o):
    (advice,) = json.loads(l2o("select predict zoo:tsp-selector box.tsp --json")[1])
    assert advice["instance"] == "box"
    assert advice["plan"][-1].startswith("run ")


def test_a_selector_fitted_to_knapsack_advises_on_instance_files(l2o):
    assert l2o("select fit knapsack --agent knn --out model")[0] == 0
    Path("hard").mkdir()
    for seed, instance in enumerate(KNAPSACK.generate(1000, 2, "multi-group")):
        KNAPSACK.write(Path(f"hard/{seed}.kp"), instance)
    advice = json.loads(l2o("select predict model hard --json")[1])
    assert [(row["instance"], row["solver"]) for row in advice] == [("0", "combo"), ("1", "combo")]


def test_fitting_to_our_scenario_leaves_the_boards_test_split_out(l2o):
    assert json.loads(l2o("select fit tsp --agent single-best --json")[1])["instances"] == 900


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cv runs.csv --features features.csv", "cutoff"),
        ("cv runs.csv --features few.csv --cutoff 100", "case119"),
        ("cv nowhere", "nowhere is no file"),
        ("cv tsp --agent lk", "unknown agent 'lk'"),
        ("cv tsp --agent knn --set colour=1", "colour: unknown setting"),
        ("fit tsp --agent random", "cannot be stored"),
        ("predict model narrow.csv", "needs the feature 'side'"),
        ("predict model features.csv --out features.csv", "would destroy an input"),
        ("predict model features.csv --out model/model.json", "would destroy an input"),
        ("predict model", "name a file of features"),
    ],
)
def test_bad_input_is_one_line(l2o, files, line, cause):
    Path("few.csv").write_text(Path("features.csv").read_text().rpartition("\n")[0])
    Path("narrow.csv").write_text("name,noise,more\na,1,2\n")
    l2o(f"select fit {files} --agent knn --out model")
    code, printed, error = l2o(f"select {line}")
    assert (code, printed, error.count("\n")) == (2, "", 1)
    assert cause in error


def test_fit_never_replaces_a_trained_model(l2o):
    shutil.copytree(Path(l2o_zoo.__file__).parent / "models" / "tsp20-ppo", "trained")
    assert "it holds a trained model" in l2o("select fit tsp --agent knn --out trained")[2]
    assert l2o_zoo.describe(Path("trained")).kind == "set-policy"
