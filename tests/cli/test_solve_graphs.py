"""The commands on graphs, whose files do not tell the problem."""

import json
from pathlib import Path

import pytest

TRIANGLE = "source,target,weight\nAnn,Bo,4000000000001\nBo,Cy,5000000000002\nCy,Ann,1\n"


@pytest.fixture
def folder(l2o):
    Path("graphs").mkdir()
    Path("graphs/friends.csv").write_text(TRIANGLE)
    Path("graphs/star.col").write_text("p edge 4 3\ne 1 2\ne 3 2\ne 4 2\n")


def test_solve_names_the_vertices_and_prints_every_digit(l2o, folder):
    code, printed, _ = l2o("solve graphs/friends.csv --problem maxcut")
    assert (code, printed.splitlines()[1]) == (0, "Bo")
    assert printed.startswith("friends: 9000000000003 (")
    found = json.loads(l2o("solve graphs/star.col --problem vertex-cover --json --out a.sol")[1])
    assert (found["solution"], found["names"], found["optimal"]) == ([1], ["2"], True)
    assert Path("a.sol").read_text() == "2\n"


@pytest.mark.parametrize("line", ["solve graphs/friends.csv", "bench graphs --agent auto"])
def test_the_problem_must_be_named(l2o, folder, line):
    code, _, errors = l2o(line)
    assert code == 2
    assert "vertex-cover or maxcut; name one with --problem" in errors


def test_a_result_on_a_folder_remembers_its_problem(l2o, folder):
    line = "bench graphs --problem vertex-cover --agent auto --ticks 1e6 --out a.json --json"
    assert json.loads(l2o(line)[1])["score"] == 1.5
    assert l2o("verify a.json --rerun")[0] == 0
    assert "for maxcut, not tsp" in l2o("bench maxcut --problem tsp --agent auto")[2]
