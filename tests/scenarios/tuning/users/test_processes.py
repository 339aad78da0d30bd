"""However the tuner ends, its solver does too."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from l2o_envs.core.parallel import Workers
from l2o_envs.scenarios.scenario import Run

HANG = "sleep 99 & echo $! $$ >> pids; wait"
TUNER = """
import signal, sys
from l2o_envs.core.parallel import Workers
from l2o_envs.scenarios.tuning.catalog import load_target
signal.signal(signal.SIGINT, signal.default_int_handler)
load_target("target.toml").score({}, Workers(int(sys.argv[1])))
"""
FUNCTION = """
import os, subprocess
def hang(x, seed):
    child = subprocess.Popen(["sleep", "99"], start_new_session=True)
    print(os.getpid(), child.pid, file=open("pids", "a"), flush=True)
    child.wait()
"""


def wait_for_runs(folder, count):
    deadline = time.monotonic() + 90
    while not (folder / "pids").exists() or (folder / "pids").read_text().count("\n") < count:
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("kind", "jobs", "send", "number"),
    [
        ("command", 1, os.killpg, signal.SIGINT),
        ("command", 1, os.killpg, signal.SIGKILL),
        ("command", 2, os.kill, signal.SIGKILL),
        ("command", 2, os.killpg, signal.SIGINT),
        ("function", 1, os.kill, signal.SIGKILL),
    ],
)
def test_no_solver_outlives_the_tuner(describe, folder, survivors, kind, jobs, send, number):
    (folder / "mine.py").write_text(FUNCTION)
    describe(HANG, seeded=True, **{"function": "mine.py:hang"} if kind == "function" else {})
    arguments = [sys.executable, "-c", TUNER, str(jobs)]
    with subprocess.Popen(arguments, cwd=folder, start_new_session=True) as tuner:
        try:
            wait_for_runs(folder, jobs)
            send(tuner.pid, number)
            assert survivors(20) == []
            time.sleep(0.3)  # in which a worker would have started its next run
            assert survivors(20) == []
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(tuner.pid, signal.SIGKILL)


def test_workers_give_the_same_outcomes_and_leave_no_solver_when_stopped(
    describe, folder, survivors
):
    script = f'if [ "$1" = 9 ]; then {HANG}; fi; echo "$1"'
    target = describe(script, command="./solver {seed} {parameters}")
    runs = [Run((("x", 1),), 0, seed) for seed in (3, 4, 9)]
    outcomes = target.outcomes(runs, Workers(2))
    assert [next(outcomes).value, next(outcomes).value] == [3, 4]
    wait_for_runs(folder, 1)
    outcomes.close()
    assert survivors(20) == []


def test_a_dask_worker_stops_the_solver_when_its_client_is_gone(describe, folder, survivors):
    distributed = pytest.importorskip("distributed")
    target = describe(HANG)
    options = {"n_workers": 1, "processes": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(host="127.0.0.1", protocol="tcp", **options) as cluster:
        with distributed.Client(cluster) as client:
            future = client.submit(target.perform, {"x": 1}, None, 0, 60)
            wait_for_runs(folder, 1)
            assert not future.done()
        assert survivors(20) == []
