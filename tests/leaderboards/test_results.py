"""The committed submissions. `leaderboards/rebuild.py sample` matches all with their boards."""

import runpy
from pathlib import Path

import pytest

import l2o_zoo
from l2o_leaderboards import Submission, evaluate, references, standings, verify
from l2o_leaderboards.boards.publishing import Results
from l2o_leaderboards.catalog import BENCHMARKS

RESULTS = Path(__file__).parents[2] / "leaderboards" / "results"


def test_every_benchmark_is_pinned_and_has_a_ranked_row():
    assert all(benchmark.sha256 for benchmark in BENCHMARKS.values())
    assert {row.benchmark for row in standings() if row.rank == 1} >= set(BENCHMARKS)


def test_every_learned_row_states_its_training_and_its_budget():
    learned = [row for row in standings() if row.name.startswith("zoo:")]
    assert {row.name for row in learned} == {f"zoo:{name}" for name in l2o_zoo.names()}
    assert all("-min, " in row.training and row.budget for row in learned)


@pytest.mark.parametrize("name", l2o_zoo.names())
def test_every_zoo_model_reproduces_its_row(name):
    pytest.importorskip("torch")
    paths = [RESULTS / board / f"zoo-{name}.json.gz" for board in BENCHMARKS]
    submission = Submission.load(next(filter(Path.exists, paths)))
    count = 1 if BENCHMARKS[submission.benchmark].slow else 4
    again = evaluate(f"zoo:{name}", submission.benchmark, limit=count, budget=submission.budget)
    assert again.episodes == submission.episodes[:count]
    assert verify(again).score == pytest.approx(again.score)


@pytest.mark.parametrize(
    "path",
    [RESULTS / "tsp100-2opt" / "best-improvement.json.gz", RESULTS / "select-tsp" / "auto.json.gz"],
    ids=lambda path: path.name,
)
def test_a_row_that_needs_a_rerun_is_reproduced(path):
    assert Results(RESULTS.parent).check_file(path).startswith("reproduced")


def test_rebuilding_proven_references_keeps_them(monkeypatch):
    written = {}
    monkeypatch.setattr(references, "write_references", written.__setitem__)
    runpy.run_path(str(RESULTS.with_name("rebuild.py")))["references"]("tsp20", "validation")
    assert written == {"tsp20-validation": references.read_references("tsp20-validation")}
