import json
import math
import pickle
import shlex
import sys

import psutil
import pytest

from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.users import warden
from l2o_envs.scenarios.tuning.users.processes import idle

ECHO = f"""#!{sys.executable} -IS
import json, sys
open("arguments", "w").write(json.dumps(sys.argv[1:]))
print(1)
"""
#: A child that leaves the session and the process group, and keeps the pipes open.
DAEMON = f"""{sys.executable} -ISc 'import os, time
if not os.fork():
    os.setsid()
    print(os.getpid(), file=open("pids", "a"), flush=True)
    time.sleep(99)'
until [ -s pids ]; do sleep 0.01; done
"""
AWKWARD = ["a b", "it's", '"q"', "; touch ran", "$(touch ran)", "`touch ran`", "{seed}", "{", "-rf"]
AWKWARD += ["*", "\\1", "a\nb", "é"]


def run(target, cap=math.inf, seed=7, **values):
    values = target.space.decode(target.space.encode(values))
    return pickle.loads(pickle.dumps(target.perform))(values, target.instances[0], seed, cap)


@pytest.fixture
def arguments(folder):
    def arguments(target, **values):
        assert run(target, **values).finished
        return json.loads((folder / "arguments").read_text())

    return arguments


def test_values_and_paths_arrive_unchanged_as_single_arguments(describe, folder, arguments):
    instance = folder / "data" / "-x '; $(touch ran) {cap}\".cnf"
    instance.parent.mkdir()
    instance.touch()
    target = describe(
        ECHO,
        command="./solver {instance} 'a {{b}}' <{one}> {parameters}",
        parameters={"one": AWKWARD, "two": AWKWARD},
        parameter_format="-{name} {value}",
        instances="data/*.cnf",
    )
    for value in AWKWARD:
        expected = [str(instance.resolve()), "a {b}", f"<{value}>", "-two", value]
        assert arguments(target, one=value, two=value) == expected
    assert not (folder / "ran").exists()


def test_parameters_come_in_order_and_inactive_ones_not_at_all(describe, arguments):
    parameters = {
        "z": [True, False],
        "tiny": {"range": [1e-9, 1.0], "log": True, "default": 2e-7, "when": "z"},
        "depth": {"range": [1, 9], "when": "z"},
        "fast": {"flag": "--go-fast"},
        "a": {"range": [0.0, 4.0], "switch": "-a "},
    }
    command = ["./solver", ["-d", "{depth}"], "{seed}", "{cap}", "{whole_cap}", "{parameters}"]
    target = describe(ECHO, command=command, parameters=parameters, cutoff=60.5)
    start = ["7", "60.5", "61"]
    assert arguments(target) == ["-d", "5", *start, "--z=true", "--tiny=2e-07", "-a", "2.0"]
    assert arguments(target, z=False, fast=True) == [*start, "--z=false", "--go-fast", "-a", "2.0"]


def test_irace_switches_are_used(describe, folder, arguments):
    lines = [
        'z "--" c (as, mmas)',
        'b "-x --b  " i (1, 9)',
        'c "" c ("", "-v")',
        'a "{a}=" r (0, 1)',
    ]
    (folder / "parameters.txt").write_text("\n".join(lines))
    target = describe(ECHO, parameters="parameters.txt", defaults={"b": 2})
    assert arguments(target) == ["--as", "-x", "--b", "2", "{a}=0.5"]
    assert arguments(target, c="-v")[4] == "-v"


@pytest.mark.parametrize(
    ("output", "keys", "cost"),
    [
        (r"run 3\nbest 7 cost=-1.5e2\n\n  \n", {}, -150),
        (r"done in 12.5s on x86", {}, 12.5),
        (r"9\r\033[32m.25\033[0m\r\n", {}, 0.25),
        (r"\377 length: 0.", {}, 0),
        (r"o 9\no 4\nc 12 nodes", {"cost": r"^o (\d+)$"}, 4),
        (r"run 3 cost nan", {}, math.inf),
        (r"cost 1,234.5", {}, math.inf),
        (r"cost 0,75", {}, math.inf),
        (r"5\ndone", {}, math.inf),
    ],
)
def test_the_cost_is_read_or_refused(describe, output, keys, cost):
    assert run(describe(f"printf '{output}'", **keys))[:2] == (cost, 1)


@pytest.mark.parametrize(
    ("script", "keys", "cause"),
    [
        ("echo 1; exit 3", {}, "exited with code 3, which is not among exit_codes = [0, 10, 20]"),
        ("echo 1", {"exit_codes": [10]}, "exited with code 0"),
        ("echo 1; kill -9 $$", {}, "killed by signal 9"),
        ("echo hello", {}, "printed no cost"),
        ("read answer && echo 1; true", {}, "printed no cost"),
        ("echo 1", {"cost": "best (.*)"}, "nothing matches 'best (.*)'"),
        ("echo 1", {"solved": "^s SAT"}, "nothing that matches '^s SAT'"),
        ("echo -inf", {}, "gave -inf as its result"),
        ("sleep 99", {"cutoff": 1}, "was stopped after"),
    ],
)
def test_a_failure_shows_its_cause_the_command_and_stderr(describe, script, keys, cause):
    target = describe(f"echo 'my warning' >&2; {script}", parameters={"x": ["a b"]}, **keys)
    outcome = run(target)
    assert outcome[:2] == (math.inf, 1)
    assert cause in outcome.failure
    assert shlex.join(["./solver", "--x=a b"]) in outcome.failure
    assert outcome.failure.endswith("stderr:\n  my warning")


def test_a_program_that_cannot_start_is_a_failure(describe):
    assert "could not be started" in run(describe("#!/no/such/interpreter\n")).failure


def test_a_measured_runtime_is_the_time_that_the_command_took(describe):
    outcome = run(describe("sleep 0.1; exit 20", objective="runtime"))
    assert 0.1 <= outcome.value == outcome.work < 60


def test_a_crash_is_penalised_but_not_taken_for_a_timeout(describe):
    target = describe("exit 1", objective="runtime")
    outcome = run(target)
    assert target.cost(outcome) == 600
    assert outcome.work < 60


def test_a_work_clock_agrees_with_itself_under_every_cap(describe):
    script = 'if [ "$1" -le 40 ]; then echo "gave up at $1"; else echo "solved after 40"; fi'
    keys = {"objective": "runtime", "work": "steps", "cutoff": 100, "time_limit": 60}
    target = describe(script, command="./solver {cap} {parameters}", **keys)
    assert (target.unit, run(target)) == ("steps", Outcome(40, 40))
    for cap in 0.5, 39, 39.5, 40, 40.5:
        assert run(target, cap)[:2] == Outcome(40, 40).under(cap)[:2]


def test_a_hang_on_a_work_clock_costs_just_under_the_cap(describe):
    keys = {"objective": "runtime", "work": "steps", "cutoff": 100, "time_limit": 0.05}
    assert run(describe("sleep 99", **keys), 30)[:2] == (math.inf, pytest.approx(29.97))


def test_a_solver_that_is_told_its_time_may_use_all_of_it(describe):
    target = describe('sleep "$1"; echo 5', command="./solver {cap} {parameters}", cutoff=0.1)
    assert run(target).value == 5


def test_a_hanging_command_is_stopped_with_all_its_children(describe, survivors):
    script = f"{DAEMON}trap '' TERM; sleep 99 & echo $! $$ >> pids; echo stuck >&2; kill -STOP $$"
    outcome = run(describe(script, objective="runtime"), cap=2)
    assert outcome[:2] == (math.inf, 2)
    assert outcome.failure.endswith("stuck")
    assert survivors() == []


@pytest.mark.parametrize("script", [DAEMON, "sleep 99 > /dev/null 2>&1 & echo $! > pids\n"])
def test_a_command_that_leaves_a_daemon_fails_and_the_daemon_is_stopped(
    describe, survivors, script
):
    assert "left processes running" in run(describe(f"{script}echo 1")).failure
    assert survivors() == []


def test_a_daemon_is_found_by_its_mark_where_orphans_cannot_be_adopted(
    describe, survivors, folder, monkeypatch
):
    (folder / "elsewhere.py").write_text(
        "import psutil, runpy, sys\nsys.platform = 'darwin'\n"
        f"runpy.run_path({warden.__file__!r}, run_name='__main__')"
    )
    monkeypatch.setattr(warden, "__file__", str(folder / "elsewhere.py"))
    vars(idle).clear()
    assert run(describe("echo 1")).finished
    assert "left processes running" in run(describe(f"{DAEMON}echo 1")).failure
    assert survivors() == []


def test_a_child_that_ends_soon_after_its_parent_is_waited_for(describe):
    assert run(describe("(sleep 0.05; echo 3) &")).value == 3


def test_a_flood_of_output_takes_bounded_memory(describe, folder):
    flood = "head -c 150000000 /dev/zero"
    assert run(describe(f"echo $PPID > pids; {flood}; {flood} >&2; echo; echo 4")).value == 4
    assert psutil.Process(int((folder / "pids").read_text())).memory_info().rss < 100e6


def test_an_endless_flood_is_stopped_and_reported_briefly(describe):
    outcome = run(describe("yes out & yes error >&2", objective="runtime"), cap=0.3)
    assert outcome[:2] == (math.inf, 0.3)
    assert len(outcome.failure) < 2000


def test_runs_go_on_after_the_warden_is_killed(describe, survivors):
    outcome = run(describe("echo $$ > pids; kill -9 $PPID; exec sleep 99"))
    assert "lost the process that watched it" in outcome.failure
    assert survivors(20) == []
    assert run(describe("echo 2")).value == 2


def test_the_command_sees_the_present_environment(describe, monkeypatch):
    target = describe("echo $MY_COST")
    for cost in 1, 2:
        monkeypatch.setenv("MY_COST", str(cost))
        assert run(target).value == cost
