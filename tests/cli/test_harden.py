import json
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

import l2o_envs
from l2o_envs.problems.sat.dimacs import read_dimacs, write_dimacs
from l2o_envs.problems.sat.problem import SAT
from l2o_envs.scenarios.hardening.setup import load_yardstick

SMALL = "--n 15 --count 3 --budget 30 --test-seeds 2"
#: Its work is the number of negated literals, times its parameter.
SOLVER = """echo $(($(tail -n +2 "$1" | tr -cd - | wc -c) * $2))"""
TARGET = """command = "sh solver.sh {instance} {slow-by}"
instances = "formulas"
objective = "runtime"
work = "signs"
cutoff = 500
time_limit = 60
[parameters]
slow-by = {values = [1, 2]}
"""


@pytest.fixture
def harden(l2o):
    def run(line):
        code, printed, errors = l2o(f"harden {line} --json")
        assert code == 0, errors
        return json.loads(printed)

    return run


@pytest.fixture
def mine(l2o):
    Path("solver.sh").write_text(SOLVER)
    Path("mine.toml").write_text(TARGET)
    for place, formula in enumerate(SAT.generate(10, 3)):
        write_dimacs(f"formulas/{place}.cnf", formula)


def negations(folder):
    return np.mean([(read_dimacs(x).literals < 0).sum() for x in Path(folder).glob("*.cnf")])


def test_the_files_are_what_was_measured(harden):
    result = harden(f"tsp-lk {SMALL} --out a")
    assert json.loads(Path("a/report/result.json").read_text()) | {"out": "a"} == result
    assert Path("a/report/before-after.png").read_bytes().startswith(b"\x89PNG")
    for folder, key in ("a", "cost_after"), ("a/starts", "cost_before"):
        instances = map(l2o_envs.read, sorted(Path(folder).glob("*.tsp")))
        costs = [x.cost for x in load_yardstick("tsp-lk", test_seeds=2).judge(instances)]
        assert costs == [row[key] for row in result["instances"]]
        assert result[key] == pytest.approx(np.mean(costs))
    low, high = result["factor_interval"]
    assert 1 <= low < result["factor"] == result["cost_after"] / result["cost_before"] < high


def test_the_seed_decides_the_result_and_jobs_do_not(harden):
    lines = "--out a", "--out b --jobs 2", "--out c --seed 1"
    one, two, other = (harden(f"tsp-lk {SMALL} {line}")["instances"] for line in lines)
    assert one == two != other


def test_bench_and_tune_take_the_folder(l2o, harden):
    result = harden(f"greedy-edge {SMALL} --out a")
    assert (result["measure"], result["cutoff"]) == ("gap", None)
    for folder, key in ("a", "cost_after"), ("a/starts", "cost_before"):
        bench = json.loads(l2o(f"bench {folder} --agent greedy-edge --json")[1])
        assert (bench["instances"], bench["score"]) == (3, pytest.approx(result[key]))
    assert l2o("tune tsp-lk --instances a --budget 1e7 --agent random-search")[0] == 0


@pytest.mark.parametrize(
    ("line", "measure"),
    [
        ("lk --configuration depth=3", "work"),
        ("lk --measure gap --cutoff 1e4", "gap"),
        ("tsp-lk --rival eax", "ratio"),
        ("nearest-neighbor --agent evolution --set population=2", "gap"),
        ("own.py:Plain --agent random", "gap"),
        ("own.py:policy", "gap"),
        ("tuned", "work"),
        ("sat-cadical --distribution planted", "work"),
    ],
)
def test_every_kind_of_opponent_gets_its_measure(harden, line, measure):
    Path("own.py").write_text(
        "class Plain:\n def solve(self, instances): return [range(x.n) for x in instances]\n"
        "def policy(seen): return seen['action_mask'].argmax()"
    )
    Path("tuned").mkdir()
    members = {"target": "tsp-joint", "configurations": [{"solver": "lk"}, {"solver": "eax"}]}
    Path("tuned/portfolio.json").write_text(json.dumps(members))
    result = harden(f"{line} --n 10 --count 1 --budget 5 --test-seeds 2 --out a")
    assert (result["measure"], result["steps"], result["test_runs"]) == (measure, 5, 2)


def test_a_model_of_the_zoo_is_an_opponent(harden):
    pytest.importorskip("torch")
    result = harden("zoo:tsp-attention --n 10 --count 1 --budget 3 --test-seeds 1 --out a")
    assert (result["opponent"], result["unit"]) == ("zoo:tsp-attention", "percent")


@pytest.mark.usefixtures("mine")
def test_a_users_program_is_hardened_from_its_own_files(l2o, harden):
    result = harden("mine.toml --configuration slow-by=2 --cutoff 600 --budget 30 --out a")
    assert result["cost_before"] == 2 * negations("a/starts") < result["cost_after"]
    assert result["cost_after"] == 2 * negations("a")
    assert {row["start"] for row in result["instances"]} < {"0", "1", "2"}
    assert set(l2o_envs.load_target("mine.toml", instances="a").names) == {
        "hard-1.cnf",
        "hard-2.cnf",
    }


@pytest.mark.usefixtures("mine")
def test_a_users_portfolio_takes_other_starts_and_a_cutoff_like_its_target(harden):
    content = {"format": 1, "target": "mine.toml", "configurations": [{"slow-by": 2}, {}]}
    Path("p.json").write_text(json.dumps(content))
    Path("formulas").rename("others")
    result = harden("p.json --instances others --cutoff 600 --budget 3 --test-seeds 1 --out a")
    assert (result["cutoff"], result["cost_before"]) == (600, pytest.approx(negations("others")))


@pytest.mark.usefixtures("mine")
def test_bench_says_that_formulas_have_no_score(l2o):
    code, _, errors = l2o("bench formulas --agent cadical")
    assert (code, "sat has no objective to score" in errors) == (2, True)


def test_given_files_and_folders_are_the_starts(harden):
    harden(f"tsp-lk {SMALL} --out a")
    result = harden("lk --instances box.tsp --instances a --budget 4 --test-seeds 1 --out b")
    assert [row["start"] for row in result["instances"]] == ["box", "hard-1", "hard-2", "hard-3"]
    assert l2o_envs.read("b/starts/start-2.tsp") == l2o_envs.read("a/hard-1.tsp")


def test_ctrl_c_writes_the_best_so_far(harden):
    Path("own.py").write_text(
        "import signal\ndef agent(seen):\n"
        " if seen['remaining'] < 0.75: signal.raise_signal(signal.SIGINT)\n"
        " return [-1, 0, 0, 0, 0, 0, 1]"
    )
    result = harden(f"tsp-lk {SMALL} --agent own.py:agent --out a")
    assert (result["interrupted"], result["steps"]) == (True, 8)
    assert [row["edits"] for row in result["instances"]] == [3, 3, 2]
    assert len(list(Path("a").glob("*.tsp"))) == 3


def test_the_report_says_when_the_cutoff_hides_all(l2o):
    code, printed, _ = l2o(f"harden tsp-lk {SMALL} --cutoff 10 --out a")
    assert code == 0
    for part in "hard-3.tsp", "6 -> 6", "do not show", "raise --cutoff":
        assert part in printed


@pytest.mark.usefixtures("mine")
def test_a_folder_that_will_not_do_is_found_before_any_run(l2o):
    Path("solver.sh").write_text(f"touch ran; {SOLVER}")
    Path("busy").mkdir()
    with FileLock("busy/.lock"):
        for out, cause in (
            ("formulas", "holds 0.cnf already"),
            ("box.tsp", "cannot be written"),
            ("box.tsp/a", "cannot be written"),
            ("busy", "another process"),
        ):
            code, _, errors = l2o(f"harden mine.toml --out {out}")
            assert (code, cause in errors) == (2, True)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("tsp-kl", "unknown opponent 'tsp-kl'"),
        ("missing.toml", "missing.toml"),
        ("missing.json", "missing.json"),
        ("box.tsp", "--instances"),
        ("mip-scip", "cannot run on new instances"),
        ("tsp-lk --agent lk", "unknown agent 'lk'"),
        ("tsp-lk --set colour=red", "colour"),
        ("tsp-lk --configuration colour=red", "colour"),
        ("tsp-lk --measure gap", "needs a solver"),
        ("tsp-lk --count 0", "count must be"),
        ("tsp-lk --n 1000000", "n must be"),
        ("tsp-lk --instances box.tsp --n 9", "not both"),
        ("sat-cadical --instances box.tsp", "box.tsp"),
    ],
)
def test_bad_input_is_one_line_and_leaves_no_folder(l2o, line, cause):
    code, printed, errors = l2o(f"harden {line} --out a")
    assert (code, printed, errors.count("\n")) == (2, "", 1)
    assert cause in errors
    assert not Path("a").exists()
