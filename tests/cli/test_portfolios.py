import json
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import psutil
import pytest

import l2o_envs
import l2o_leaderboards
from l2o_envs.problems.sat.dimacs import write_dimacs
from l2o_envs.problems.sat.problem import SAT
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.problems.tsp.tsplib import write_instance
from l2o_envs.scenarios.hardening.opponents import load_opponent
from l2o_envs.scenarios.tuning.history import read_history
from l2o_envs.scenarios.tuning.targets.surrogate import fit_surrogate
from l2o_envs.scenarios.tuning.users.warden import MARK

SMALL = "tune tsp-lk --n 40 --cutoff 2e7 --budget 3e8 --slots 2 --out built"
#: The member with the highest ``speed`` is the quickest, and one with 0 never ends by itself.
SOLVER = """
import subprocess, sys, time

def solve(instance, speed, seed):
    try:
        if speed == 0:
            subprocess.Popen(["sleep", "600"], start_new_session=True)
        open(f"started-{speed}", "w").close()
        if speed == 9:
            raise ValueError("too fast")
        time.sleep(0.2 / speed if speed else 600)
    except KeyboardInterrupt:
        speed = 0.5
    print("solved", open(instance).read().split()[0], "with", speed)
    return speed

if __name__ == "__main__":
    print(solve(sys.argv[1], int(sys.argv[2]), sys.argv[3]))
"""
COMMAND = 'command = "{python} solver.py {instance} {speed} {seed}"'
FUNCTION = 'function = "solver.py:solve"'


def portfolio(target, *configurations):
    content = {"format": 1, "target": target, "configurations": configurations}
    Path("portfolio.json").write_text(json.dumps(content))


def own(how, objective, *speeds):
    Path("solver.py").write_text(SOLVER)
    keys = f'{how}\nobjective = "{objective}"\ncutoff = 300\ninstances = "gone"'
    Path("own.toml").write_text(f"{keys}\n[parameters]\nspeed = {{range = [0, 9]}}")
    portfolio("own.toml", *({"speed": speed} for speed in speeds))


def printed_json(result):
    code, printed, errors = result
    assert code == 0, errors
    return json.loads(printed)


class Running:
    """The real command in a session of its own. Its descendants are known by a variable."""

    def __init__(self, line):
        self.name = uuid.uuid4().hex
        self.process = subprocess.Popen(
            [sys.executable, "-m", "l2o_cli", *line.split()],
            stdout=subprocess.PIPE,
            env=os.environ | {"PORTFOLIO_TEST": self.name},
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def descendants(self):
        found = psutil.process_iter(["environ", "status"])
        ours = (x for x in found if (x.info["environ"] or {}).get("PORTFOLIO_TEST") == self.name)
        return [x for x in ours if x.pid != self.process.pid]

    def wait_until(self, ready):
        while not ready():
            assert self.process.poll() is None
            time.sleep(0.05)

    def members_work(self):
        return sum(x.cpu_times().user > 0.1 for x in self.descendants()) == 2

    def end(self, how):
        if how != "limit":
            send, name = how.split()
            getattr(os, send)(self.process.pid, getattr(signal, name))
        try:
            printed = self.process.communicate(timeout=120)[0]
            assert self.descendants() == []
        finally:
            for left in [self.process, *self.descendants()]:
                left.kill()
        assert self.process.returncode == 0
        result = json.loads(printed)
        assert result["interrupted"] == (how != "limit")
        return result


ENDS = ["kill SIGINT", "killpg SIGINT", "kill SIGTERM", "killpg SIGTERM", "limit"]


@pytest.mark.parametrize("how", ENDS)
def test_a_stopped_portfolio_gives_its_best_tour_and_leaves_no_process(l2o, how):
    write_instance(Path("big.tsp"), TSP.generate(2000, 1)[0])
    portfolio("tsp-mixed", {"solver": "eax"}, {"solver": "lk"})
    running = Running(f"solve big.tsp --agent . --json --seconds {0.3 if how == 'limit' else 600}")
    running.wait_until(lambda: how == "limit" or running.members_work())
    result = running.end(how)
    assert result["objective"] == l2o_envs.score("big.tsp", result["solution"])
    assert result["member"] in (0, 1)


@pytest.mark.parametrize("how", ["killpg SIGINT", "kill SIGTERM"])
def test_a_stopped_sat_portfolio_has_no_answer_and_leaves_no_process(l2o, how):
    write_dimacs("hard.cnf", SAT.generate(2000, 1, "uniform")[0])
    portfolio("sat-cadical", {}, {"walk": False})
    running = Running("solve hard.cnf --agent portfolio.json --json")
    running.wait_until(running.members_work)
    result = running.end(how)
    assert (result["solution"], result["infeasible"], result["member"]) == (None, False, None)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a child with its parent")
def test_members_die_with_a_killed_portfolio(l2o):
    write_dimacs("hard.cnf", SAT.generate(2000, 1, "uniform")[0])
    portfolio("sat-cadical", {}, {})
    running = Running("solve hard.cnf --agent portfolio.json")
    running.wait_until(running.members_work)
    running.process.kill()
    running.process.communicate(timeout=60)  # the members hold the pipe open while they live
    assert running.descendants() == []


@pytest.mark.parametrize(
    ("kind", "how"), [(COMMAND, "killpg SIGINT"), (COMMAND, "limit"), (FUNCTION, "kill SIGTERM")]
)
def test_a_stopped_portfolio_of_a_users_gives_its_best_and_leaves_no_process(l2o, kind, how):
    own(kind, "maximize", 0, 2)
    running = Running(f"solve box.tsp --agent . --json --seconds {2 if how == 'limit' else 600}")
    running.wait_until(lambda: Path("started-0").exists() and Path("started-2").exists())
    time.sleep(1)
    result = running.end(how)
    assert (result["member"], result["objective"]) == (1, 2)
    assert "solved DIMENSION: with 2" in result["output"]


@pytest.mark.parametrize("kind", [COMMAND, FUNCTION])
def test_a_users_solver_may_answer_ctrl_c_with_its_best_so_far(l2o, kind):
    own(kind, "maximize", 0)
    assert printed_json(l2o("solve box.tsp --agent . --seconds 1.5 --json"))["objective"] == 0.5


@pytest.mark.parametrize("kind", [COMMAND, FUNCTION])
@pytest.mark.parametrize("goal", ["runtime ", "maximize --target 1"])
def test_the_first_of_a_users_to_finish_stops_the_others(l2o, monkeypatch, kind, goal):
    objective, _, option = goal.partition(" ")
    own(kind, objective, 0, 9, 1)
    monkeypatch.setenv("PORTFOLIO_TEST", name := uuid.uuid4().hex)
    code, printed, _ = l2o(f"solve box.tsp --agent portfolio.json {option}")
    assert code == 0
    assert "by member 2 of portfolio.json" in printed
    assert "solved DIMENSION: with 1" in printed
    variables = (x.info["environ"] or {} for x in psutil.process_iter(["environ"]))
    assert not any(x.get("PORTFOLIO_TEST") == name and MARK in x for x in variables)


def test_a_users_solver_takes_a_file_that_poses_several_problems_of_ours(l2o):
    own(COMMAND, "maximize", 1)
    Path("graph.col").write_text("p edge 2 1\ne 1 2\n")
    assert printed_json(l2o("solve graph.col --agent . --json"))["output"].startswith("solved p ")
    assert l2o_leaderboards.solve("graph.col", ".").objective == 1


def test_if_all_of_a_users_fail_the_cause_is_shown(l2o):
    own(COMMAND, "runtime", 9, 9)
    code, _, errors = l2o("solve box.tsp --agent .")
    assert code == 2
    assert "no member gave a result" in errors
    assert "too fast" in errors


def test_a_users_timeout_is_no_error(l2o):
    own(COMMAND, "runtime", 0, 0)
    result = printed_json(l2o("solve box.tsp --agent . --seconds 0.3 --json --out found"))
    assert (result["objective"], result["member"]) == (None, None)
    assert not Path("found").exists()


@pytest.mark.parametrize("agent", ["auto", "cadical", "portfolio.json"])
def test_formulas_are_decided(l2o, agent):
    portfolio("sat-cadical-surrogate", {}, {"phase": False})
    Path("yes.cnf").write_text("p cnf 2 2\n1 2 0\n-1 0\n")
    Path("no.cnf").write_text("p cnf 1 2\n1 0\n-1 0\n")
    assert l2o(f"solve yes.cnf --agent {agent} --out model")[1].startswith("yes: satisfiable, by")
    assert Path("model").read_text() == "s SATISFIABLE\nv -1 2 0\n"
    code, printed, errors = l2o(f"solve no.cnf --agent {agent} --out none")
    assert (code, printed[:17]) == (0, "no: unsatisfiable")
    assert "none was not written" in errors
    assert printed_json(l2o(f"solve no.cnf --agent {agent} --json"))["infeasible"]


def test_a_built_portfolio_is_reported_stored_run_and_an_opponent(l2o):
    result = printed_json(l2o(f"{SMALL} --json"))
    target = l2o_envs.load_target("tsp-lk", n=40, cutoff=2e7)
    members = result["configurations"]
    runs = (target.test_runs(values, slot) for slot, values in enumerate(members))
    first, second = ([target.cost(target.run(run)) for run in each] for each in runs)
    assert result["tuned_cost"] == pytest.approx(
        sum(map(min, first, second, strict=True)) / len(first)
    )
    later = sum(b < a for a, b in zip(first, second, strict=True)) / len(first)
    assert result["members"][1]["wins"] == pytest.approx(later)
    assert target.checked([member["changes"] for member in result["members"]]) == members
    assert load_opponent("built").configurations == members
    assert printed_json(l2o("solve box.tsp --agent built --json"))["objective"] == 14
    assert "changes of the default" in l2o(SMALL)[1]


def test_a_single_configuration_is_stored_and_a_surrogates_runs_the_real_solver(l2o):
    tuned = printed_json(l2o("tune tsp-lk-surrogate --agent random-search --out one --json"))
    (member,) = l2o_leaderboards.load_agent(Path("one/portfolio.json")).members
    assert member.model_dump().items() >= tuned["configurations"][0].items()
    assert "box: 14 (not proven optimal), by member 0" in l2o("solve box.tsp --agent one")[1]


@pytest.mark.parametrize("builder", ["ceps", "gast"])
def test_a_builder_of_instances_resumes_and_its_history_fits_a_surrogate(l2o, builder):
    line = f"{SMALL} --agent {builder} --set configurator=random-search --budget 1.2e9 --json"
    whole, path = printed_json(l2o(line)), Path("built/history.jsonl")
    assert whole["spending"]["new instances"] == pytest.approx(whole["edit_work"] / whole["spent"])
    lines = path.read_text().splitlines(keepends=True)
    kept = next(place for place, text in enumerate(lines) if '"made:' in text) + 3
    path.write_text("".join(lines[:kept]))
    resumed = printed_json(l2o(line))
    assert resumed["resumed_runs"] == kept - 1
    assert resumed["configurations"] == whole["configurations"]
    assert path.read_text() == "".join(lines)
    target = l2o_envs.load_target("tsp-lk", n=40, cutoff=2e7)
    assert fit_surrogate(target, read_history(path, target)).score({}) > 0


def test_ctrl_c_reports_and_stores_the_portfolio_so_far(tmp_path):
    def watch(log):
        if log.spent > log.brief.budget / 2:
            raise KeyboardInterrupt

    report = l2o_leaderboards.tune(
        "tsp-lk-surrogate", "random-search", slots=3, out=tmp_path, watch=watch
    )
    assert (report.agent, report.settings["configurator"]) == ("pcit", "random-search")
    assert report.interrupted
    assert report.spent < 0.7 * report.budget
    assert len(l2o_leaderboards.load_agent(tmp_path).members) == 3


@pytest.mark.parametrize("line", [SMALL, "tune tsp-lk-surrogate --slots 2 --out built"])
def test_hydras_selector_is_stored_and_runs_one_member(l2o, line):
    code, printed, _ = l2o(f"{line} --agent hydra --set configurator=random-search")
    assert (code, "selected member alone" in printed) == (0, True)
    chosen = l2o_leaderboards.load_agent("built").select(l2o_envs.read("box.tsp"))
    assert printed_json(l2o("solve box.tsp --agent built --json"))["member"] == chosen
    assert l2o_leaderboards.load_agent("built", select=False).select is None
    matrix = l2o_envs.TSPInstance(matrix=[[0, 1, 2], [1, 0, 3], [2, 3, 0]])
    assert len(l2o_leaderboards.solve(matrix, "built").solution) == 3
    stored = json.loads(Path("built/portfolio.json").read_text())
    stored["selector"]["sha256"] = "0"
    Path("built/portfolio.json").write_text(json.dumps(stored))
    assert "another selector" in l2o("solve box.tsp --agent built")[2]


def counting_target(formulas):
    """A user's function on ``.cnf`` files, whose work is the size of one."""
    Path("formulas").mkdir()
    for place, formula in enumerate(formulas):
        Path(f"formulas/{place}.cnf").write_text(formula)
    Path("f.py").write_text("def f(instance, x): return x + len(instance.read_text())")
    Path("t.toml").write_text(
        'function = "f.py:f"\nobjective = "runtime"\nwork = "bytes"\ncutoff = 99\nbudget = 2000\n'
        'instances = "formulas"\n[parameters]\nx = {values = [5, 0]}'
    )
    return "tune t.toml --slots 2 --set configurator=random-search --out built"


def test_pcit_builds_for_files_that_only_the_users_solver_can_read(l2o):
    line = counting_target(f"p cnf 3 1\nx1 -{n} 0\n" for n in (1, 2, 3))
    result = printed_json(l2o(f"{line} --agent pcit --json"))
    assert result["tuned_cost"] == result["default_cost"] - 5


def test_a_selector_says_that_a_file_is_of_another_kind(l2o):
    line = counting_target(f"p cnf 4 1\n1 -{n} 0\n" for n in (2, 3, 4))
    assert l2o(f"{line} --agent hydra")[0] == 0
    assert "another kind of instance" in l2o("solve box.tsp --agent built")[2]


def test_bench_says_that_a_users_solver_cannot_be_scored(l2o):
    own(COMMAND, "runtime", 1)
    Path("cases").mkdir()
    Path("box.tsp").rename("cases/box.tsp")
    assert "cannot be scored" in l2o("bench cases --agent portfolio.json")[2]


def test_a_users_quality_target_is_built_selected_by_its_table_and_moved(l2o):
    project = Path("project")
    (project / "cases").mkdir(parents=True)
    sides = {f"cases/{number}.txt": number % 2 for number in range(12)}
    for name, side in (sides | {"new.txt": 1, "unknown.txt": 0}).items():
        (project / name).write_text(str(side))
    rows = (f"{name},{side}" for name, side in (sides | {"new.txt": 1}).items())
    (project / "sides.csv").write_text("\n".join(["instance,side", *rows]))
    (project / "f.py").write_text("def f(instance, x): return abs(x - int(instance.read_text()))")
    (project / "t.toml").write_text(
        'function = "f.py:f"\nobjective = "minimize"\ninstances = "cases"\nfeatures = "sides.csv"\n'
        "budget = 200\n[parameters]\nx = {values = [5, 0, 1]}"
    )
    line = "tune project/t.toml --slots 2 --agent hydra --set configurator=random-search"
    result = printed_json(l2o(f"{line} --out project/built --json"))
    assert result["tuned_cost"] == result["selected_cost"] == 0
    project.rename("moved")
    assert printed_json(l2o("solve moved/new.txt --agent moved/built --json"))["objective"] == 0
    assert "has no row for" in l2o("solve moved/unknown.txt --agent moved/built")[2]
    line = "solve moved/unknown.txt --agent moved/built --set select=false --json"
    assert printed_json(l2o(line))["objective"] == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"target": "continuous"}, "no reader for the instance files of continuous"),
        ({"target": "sat-mixed"}, "it solves sat, not tsp"),
        ({"target": "os:system"}, "unknown target"),
        ({"target": None}, "made in Python"),
        ({"target": "gone.toml"}, "gone.toml: No such file"),
        ({"format": 2}, "reads version 1, not 2"),
        ({"configurations": []}, "configurations"),
        ({"configurations": [{}, {"speed": 1}]}, "member 1: speed: unknown setting"),
        ({"target": "tsp-mixed", "configurations": [{"solver": "x"}]}, "unknown solver 'x'"),
        ({"command": "true"}, "command: unknown setting"),
    ],
)
def test_a_bad_portfolio_is_refused_in_one_line(l2o, content, cause):
    Path("p.json").write_text(json.dumps({"target": "tsp-lk", "configurations": [{}]} | content))
    code, _, errors = l2o("solve box.tsp --agent p.json")
    assert (code, errors.count("\n")) == (2, 1)
    assert errors.startswith("error: p.json: ")
    assert cause in errors


def test_a_builder_needs_slots(l2o):
    assert "as in --slots 4" in l2o("tune tsp-lk-surrogate --agent parhydra")[2]
