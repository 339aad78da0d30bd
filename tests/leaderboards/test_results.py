"""The committed submissions against the standings that the package ships."""

import os
import tomllib
from pathlib import Path

import pytest

import l2o_zoo
from l2o_leaderboards import Submission, standings, verify
from l2o_leaderboards.catalog import BENCHMARKS
from l2o_leaderboards.public_data import sources
from l2o_leaderboards.standings import row_of

RESULTS = Path(__file__).parents[2] / "leaderboards" / "results"


@pytest.mark.parametrize("name", BENCHMARKS)
def test_the_standings_are_what_the_submissions_give(name):
    needed = [file for file in sources() if file.startswith(f"{name}/")]
    if not all(Path(os.environ["L2O_DATA"], file).exists() for file in needed):
        pytest.skip(f"needs the public files in $L2O_DATA/{name}")
    code = tomllib.loads(RESULTS.with_name("entries.toml").read_text())["code"]
    recomputed = [row_of(path, code.get(path.name)) for path in (RESULTS / name).iterdir()]
    facts = [
        {row.model_dump_json(exclude={"rank"}) for row in rows}
        for rows in (recomputed, standings(name))
    ]
    assert facts[0] == facts[1] != set()


@pytest.mark.parametrize("name", l2o_zoo.names())
def test_every_zoo_model_reproduces_its_row(name):
    pytest.importorskip("torch")
    submission = Submission.load(RESULTS / "tsp20" / f"zoo-{name}.json.gz")
    assert verify(submission, rerun=True, sample=8, seed=0).status == "reproduced"
