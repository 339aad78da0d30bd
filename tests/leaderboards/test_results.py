"""The committed submissions against the standings that the package ships."""

from pathlib import Path

import pytest

import l2o_zoo
from l2o_leaderboards import Submission, standings, verify
from l2o_leaderboards.catalog import BENCHMARKS
from l2o_leaderboards.standings import row_of

RESULTS = Path(__file__).parents[2] / "leaderboards" / "results"


@pytest.mark.parametrize("name", BENCHMARKS)
def test_the_standings_are_what_the_submissions_give(name, request):
    if name in ("tsplib", "tsp500"):
        request.getfixturevalue("tsplib")
    recomputed = [row_of(verify(path)) for path in (RESULTS / name).iterdir()]
    facts = [
        {row.model_dump_json(exclude={"rank", "status"}) for row in rows}
        for rows in (recomputed, standings(name))
    ]
    assert facts[0] == facts[1] != set()


@pytest.mark.parametrize("name", l2o_zoo.names())
def test_every_zoo_model_reproduces_its_row(name):
    pytest.importorskip("torch")
    submission = Submission.load(RESULTS / "tsp20" / f"zoo-{name}.json.gz")
    assert verify(submission, rerun=True, sample=8, seed=0).status == "reproduced"
