import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

SMALL = "tune tsp-lk --n 40 --cutoff 2e7 --budget 4e8 --seed 5 --json"
RESULT = "configurations", "default_cost", "tuned_cost", "runs", "spent"


def result(printed):
    return {key: json.loads(printed)[key] for key in RESULT}


def runs(folder):
    return Path(folder, "history.jsonl").read_text().split("\n")[1:-1]


@pytest.fixture
def alone(l2o):
    return result(l2o(f"{SMALL} --out alone")[1])


def test_two_jobs_give_the_result_of_one(l2o, alone):
    assert result(l2o(f"{SMALL} --jobs 2")[1]) == alone
    assert alone["runs"] > 100


def test_a_dask_cluster_gives_the_result_of_one_job(l2o, alone):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, **settings) as cluster:
        command = f"{SMALL} --cluster {cluster.scheduler_address}".split()
        done = subprocess.run([sys.executable, "-m", "l2o_cli", *command], capture_output=True)
        tasks = cluster.scheduler.n_tasks
    assert result(done.stdout) == alone
    assert tasks >= len(runs("alone")) // 2


def test_a_killed_run_resumes_with_no_run_lost_or_repeated(l2o, alone):
    command = [sys.executable, "-m", "l2o_cli", *f"{SMALL} --out killed".split()]
    with subprocess.Popen(command) as process:
        while not Path("killed/history.jsonl").exists() or len(runs("killed")) < 30:
            assert process.poll() is None
            time.sleep(0.002)
        os.kill(process.pid, signal.SIGKILL)
    kept, printed = len(runs("killed")), l2o(f"{SMALL} --out killed")[1]
    assert result(printed) == alone
    assert json.loads(printed)["resumed_runs"] == kept < len(runs("alone"))
    assert runs("killed") == runs("alone")


def test_the_report_is_readable(l2o):
    code, printed, _ = l2o("tune tsp-lk-surrogate")
    assert code == 0
    for part in "default", "tuned", "estimated share of the gain", "The work was spent":
        assert part in printed


def test_a_failing_default_shows_its_command_and_stderr(l2o):
    Path("solver.py").write_text("import sys; sys.exit('no licence')")
    command = json.dumps([sys.executable, "solver.py", "{parameters}"])
    Path("a.toml").write_text(
        f'command = {command}\nobjective = "minimize"\ncutoff = 60\n[parameters]\nx = [1, 2, 3]\n'
    )
    code, _, error = l2o("tune a.toml")
    assert code == 2
    for part in "the default configuration fails", "solver.py", "no licence":
        assert part in error


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("tsp-kl", "unknown target or .toml file 'tsp-kl'"),
        ("tsp-lk --agent lk", "unknown agent 'lk'"),
        ("tsp-lk --budget 0", "budget must be a positive number"),
        ("tsp-lk --instances nowhere", "nowhere: there is no instance file"),
        ("tsp-lk --n 30 --budget 100", "the budget is in ticks"),
        ("tsp-lk --out box.tsp", "cannot be written there"),
        ("tsp-lk --jobs 0", "jobs must be"),
    ],
)
def test_bad_input_is_one_line(l2o, line, cause):
    code, printed, error = l2o(f"tune {line}")
    assert (code, printed, error.count("\n")) == (2, "", 1)
    assert cause in error
