"""CPU seconds and peak memory of each environment, agent, reader and command, small and large.

The cases in ``cases/`` come from the project's tables, so a new row is timed by itself. Each runs
in a forked child under Linux, and is stopped if it takes more than two CPU minutes.
Give regular expressions, as in ``python perf/everything.py read mcts``, to run only some.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import multiprocessing
import re
import signal
import sys
import time
from collections.abc import Callable
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from cases import (
    Case,
    Job,
    commands,
    environments,
    generated,
    readers,
    searches,
    selectors,
    solvers,
)

from l2o_envs import InputError
from l2o_envs.core.errors import MissingExtraError
from l2o_leaderboards import solve

KINDS = environments, readers, solvers, selectors, searches, commands
LIMIT = 120


def megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(job: Job) -> str:
    """A job's seconds, and how far it raises the resident memory."""
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    signal.setitimer(signal.ITIMER_PROF, LIMIT)
    resident, start = megabytes("VmRSS"), time.process_time()
    result = job()
    seconds = result if isinstance(result, float) else time.process_time() - start
    signal.setitimer(signal.ITIMER_PROF, 0)
    return f"{seconds:7.3f} s {megabytes('VmHWM') - resident:5.0f} MB"


def child(case: Case, send: Callable) -> None:
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        try:
            for job in case.jobs(case.sizes[0] - 1).values() if case.warm else ():
                job()
            for size in case.sizes:
                send("  ".join(f"{name}{measure(job)}" for name, job in case.jobs(size).items()))
        except MissingExtraError:
            send("not installed")
        except Exception as error:
            send(f"{'refused' if isinstance(error, InputError) else 'FAILED'}: {error}")


def run(case: Case) -> str:
    ours, theirs = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=child, args=(case, theirs.send))
    with TemporaryDirectory() as folder, chdir(folder):
        process.start()
        theirs.close()
        cells = []
        with suppress(EOFError):
            while True:
                cells.append(ours.recv())
        process.join()
    if code := process.exitcode:
        cells.append(f"over {LIMIT} s" if code == -signal.SIGPROF else f"FAILED: exit {code}")
    sized = zip(case.sizes, cells, strict=False)
    return f"{case.name:42}" + " |".join(f"{size:8,}: {cell}" for size, cell in sized)


if __name__ == "__main__":
    solve(generated("tsp", 50))  # numba starts up once, and not in each child
    for case in [case for kind in KINDS for case in kind.cases()]:
        if any(re.search(pattern, case.name) for pattern in sys.argv[1:] or [""]):
            print(run(case), flush=True)
