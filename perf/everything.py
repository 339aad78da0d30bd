"""CPU seconds and peak memory of each environment, agent, reader and command, small and large.

The cases come from the project's tables, so a new row is timed by itself. Each runs in a forked
child under Linux, after a first run that loads its kernels, and is stopped when its time is up.
Give regular expressions, as in ``python perf/everything.py read mcts``, to run only some.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import multiprocessing
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import gymnasium
import numpy as np
from typer.main import get_command

import l2o_zoo
from l2o_agents.sb3 import make_vec_env
from l2o_baselines import BASELINES
from l2o_cli.app import app
from l2o_envs import Budget, InputError, load_scenario
from l2o_envs.envs import COMPILED, ENVIRONMENTS, STEERED, environments_of, rules_of
from l2o_envs.problems import PROBLEMS, problem_named
from l2o_envs.problems.mip.conversion import to_model
from l2o_leaderboards import evaluate, load_agent, solve

SEED, WIDTH, STEPS, BUDGET = 20_270, 64, 20, 0.2
#: Ten times the usual size for a problem's solvers, and a large file. Models learn at 100 or less.
LARGE = {"tsp": 10_000, "vrp": 3_000, "sat": 2_000, "mip": 2_000, "cranes": 3_000}
LARGE_FILE = {"vrp": 50_000, "mip": 6_400}
#: What an environment needs besides ``n``.
ARGUMENTS = {"l2o/Portfolio-v0": {"target": "tsp-lk"}}
Job = Callable[[], object]


class Case(NamedTuple):
    """``prepare(size)`` gives the job to time. A job may return its own seconds."""

    name: str
    prepare: Callable[[int], Job]
    sizes: tuple[int, int]
    limit: float = 4
    warm: bool = True


def generated(problem: str, n: int):
    return problem_named(problem).generate(n, 1, seed=SEED)[0]


def stepping(env_id: str, shell: str, n: int) -> Job:
    """A reset and some random legal steps. Choosing them is not timed."""
    rng, arguments = np.random.default_rng(SEED), {"n": n, **ARGUMENTS.get(env_id, {})}
    make = {"single": lambda name, _, **given: gymnasium.make(name, **given)}
    make |= {"vector": gymnasium.make_vec, "sb3": make_vec_env}

    def job() -> float:
        start = time.process_time()
        env = make[shell](env_id, WIDTH, **arguments)
        result = (env.reset(),) if shell == "sb3" else env.reset(seed=SEED)
        for _ in range(STEPS):
            paused, mask = time.process_time(), result[0].get("action_mask")
            if mask is None:
                action = rng.uniform(env.action_space.low, env.action_space.high)
            else:
                action = np.where(mask, rng.random(mask.shape), -1).argmax(-1)
            start += time.process_time() - paused
            result = env.step(action)
            if shell == "single" and result[2]:
                break
        env.close()
        return time.process_time() - start

    return job


def environments() -> Iterator[Case]:
    for env_id in ENVIRONMENTS:
        for shell in ["single", "vector", "sb3"] if env_id in COMPILED else ["single"]:
            yield Case(f"env {shell} {env_id[4:-3]}", partial(stepping, env_id, shell), (100, 1000))


def solving(problem: str, name: str, n: int) -> Job:
    instance, agent = generated(problem, n), load_agent(name, problem)
    return partial(solve, instance, agent, budget=Budget(seconds=BUDGET), problem=problem)


def agents() -> Iterator[Case]:
    models = {name: rules_of(l2o_zoo.describe(name).environment) for name in l2o_zoo.names()}
    for problem in PROBLEMS:
        tasks = problem, *STEERED.get(problem, ()), *[None] * bool(environments_of(problem))
        sizes = 50, LARGE.get(problem, 50_000)
        for name in [row.name for row in BASELINES if row.problem in tasks]:
            yield Case(f"baseline {problem} {name}", partial(solving, problem, name), sizes)
        for name in [name for name, rules in models.items() if rules.problem.name in tasks]:
            yield Case(
                f"zoo {problem} {name}", partial(solving, problem, f"zoo:{name}"), (50, 1000)
            )


def table(header: str, columns: Callable, separator: str = " ", footer: str = "") -> Callable:
    """A writer of rows of numbers, between lines that may name the instance as ``x``."""

    def write(path: Path, x) -> None:
        rows, ends = np.column_stack(columns(x)), (header.format(x=x), footer.format(x=x))
        np.savetxt(path, rows, "%.10g", separator, "\n", *ends, comments="")

    return write


def customers(x, *more) -> list:
    return [np.arange(x.n + 1), x.coordinates, *(np.full(x.n + 1, value) for value in more)]


def items(x) -> list:
    return [np.arange(x.n), x.profits, x.weights]


def write_npy(path: Path, x) -> None:
    with path.open("wb") as file:
        np.save(file, x.coordinates)


def write_lp(path: Path, x) -> None:
    to_model(x)[0].writeProblem(str(lp := path.with_suffix(".lp")), verbose=False)
    lp.rename(path)


SOLOMON = "A\nVEHICLE\nNUMBER CAPACITY\n{x.n} 10\nCUSTOMER\nCUST NO. XCOORD. YCOORD. DEMAND "
MATRIX = "%%MatrixMarket matrix coordinate pattern symmetric\n{x.n} {x.n} {x.m}"
#: For the formats that are not their problem's own.
WRITERS = {
    "tsp csv": table("x,y", lambda x: [x.coordinates], ","),
    "tsp npy": write_npy,
    "vrp csv": table("id,x,y,demand,capacity", lambda x: customers(x, 0, 10), ","),
    "vrp solomon-exact": table(
        SOLOMON + "READY TIME DUE DATE SERVICE TIME", lambda x: customers(x, 0, 0, 99, 0)
    ),
    "mip lp": write_lp,
    "knapsack jooken": table("{x.n}", items, footer="{x.capacity}"),
    "knapsack pisinger": table(
        "knapPI_1\nn {x.n}\nc {x.capacity}", lambda x: [*items(x), np.zeros(x.n)], ","
    ),
    "knapsack items": table("id,profit,weight", items, ",", "capacity,{x.capacity}"),
    "maxcut matrix-market": table(MATRIX, lambda x: [np.sort(x.edges)[:, ::-1] + 1]),
    "maxcut edges": table("source,target", lambda x: [x.edges], ","),
}


def written(problem: str, n: int, write: Callable | None = None) -> Path:
    rules = problem_named(problem)
    (write or rules.write)(path := Path(f"{n}{rules.suffix}"), generated(problem, n))
    return path


def reading(problem: str, format: str, n: int) -> Job:
    path = written(problem, n, WRITERS.get(f"{problem} {format}"))
    return partial(problem_named(problem).read, path, format)


def write_runs(n: int) -> None:
    """Five solvers on n instances, each good where one of five features is low."""
    features = np.random.default_rng(SEED).random((n, 5))
    for name, values in ("features", features), ("runs", 1 + 50 * features):
        header = "instance," + ",".join(f"{name[0]}{column}" for column in range(5))
        table(header, lambda x: [np.arange(n), x], ",")(Path(f"{name}.csv"), values)


def reading_runs(n: int) -> Job:
    write_runs(n)
    return partial(load_scenario, "runs.csv", features="features.csv", cutoff=100)


def readers() -> Iterator[Case]:
    for problem in map(problem_named, PROBLEMS):
        sizes = LARGE_FILE.get(problem.name, 100_000) // 10, LARGE_FILE.get(problem.name, 100_000)
        for format, kind in problem.formats.items():
            if problem.suffix in kind.suffixes or f"{problem.name} {format}" in WRITERS:
                job = partial(reading, problem.name, format)
                yield Case(f"read {problem.name} {format}", job, sizes, warm=False)
    yield Case("read runs csv", reading_runs, (5_000, 50_000), warm=False)


RUNS = "runs.csv --features features.csv --cutoff 100"
#: Each command's arguments, and the two values of ``n`` in them.
COMMANDS = {
    "list": ("agents", 1, 1),
    "solve": ("{n}.tsp --seconds 0.2 --out a.tour --plot a.png", 100, 100_000),
    "train": ("tsp-am --minutes 0.01 --seed {n} --out model{n}", 1, 2),
    "bench": ("tsp100 --agent nearest-neighbor --limit {n}", 10, 1000),
    "verify": ("mine.json.gz", 10, 1000),
    "board": ("tsp{n}", 20, 10_000),
    "tune": ("tsp-lk --n {n} --cutoff 1e7 --budget 2e8 --out tuned{n}", 50, 1000),
    "profile": ("--n {n} --out profile{n}", 50, 1000),
    "harden": ("tsp-lk --n {n} --count 1 --budget 8 --test-seeds 2 --out hard{n}", 50, 1000),
    "space": (RUNS + " --out map{n}", 100, 10_000),
    "select cv": (RUNS, 100, 10_000),
    "select fit": (RUNS + " --out selector{n}", 100, 10_000),
    "select predict": ("zoo:tsp-selector {n}.tsp", 100, 10_000),
    "zoo show": ("zoo:tsp-attention", 1, 1),
    "zoo export": ("zoo:tsp-attention --out export{n} --repo a/b --license mit", 1, 2),
}


def commanding(name: str, n: int) -> Job:
    line = f"{name} {COMMANDS[name][0]}"
    if "{n}.tsp" in line:
        written("tsp", n)
    if RUNS in line:
        write_runs(n)
    if "mine.json.gz" in line:
        evaluate("greedy-edge", "tsp100", limit=n).save("mine.json.gz")
    return partial(get_command(app), line.format(n=n).split(), standalone_mode=False)


def commands() -> Iterator[Case]:
    for name, (_, *sizes) in COMMANDS.items():
        yield Case(f"command {name}", partial(commanding, name), tuple(sizes), 10, warm=False)


def megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(case: Case, size: int) -> tuple[float, float]:
    """A job's seconds, and how far it raises the resident memory."""
    job = case.prepare(size)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    signal.setitimer(signal.ITIMER_REAL, case.limit)
    resident, start = megabytes("VmRSS"), time.process_time()
    result = job()
    seconds = result if isinstance(result, float) else time.process_time() - start
    signal.setitimer(signal.ITIMER_REAL, 0)
    return seconds, megabytes("VmHWM") - resident


def child(case: Case, send: Callable) -> None:
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        try:
            if case.warm:
                case.prepare(case.sizes[0])()
            for size in case.sizes:
                send("{:7.3f} s {:5.0f} MB".format(*measure(case, size)))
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
        cells.append(f"over {case.limit} s" if code == -signal.SIGALRM else f"FAILED: exit {code}")
    sized = zip(case.sizes, cells, strict=False)
    return f"{case.name:42}" + " |".join(f"{size:8,}: {cell}" for size, cell in sized)


if __name__ == "__main__":
    solve(generated("tsp", 50))  # numba starts up once, and not in each child
    for case in *environments(), *readers(), *agents(), *commands():
        if any(re.search(pattern, case.name) for pattern in sys.argv[1:] or [""]):
            print(run(case), flush=True)
