"""Each command, without the start of Python."""

import os
from collections.abc import Iterator
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

from typer.main import get_command

import l2o_zoo
from cases import Case, Job
from cases.files import write_runs, written
from l2o_cli.app import app
from l2o_leaderboards import evaluate

RUNS = "runs.csv --features features.csv --cutoff 100"
#: Each command's arguments, and the two values of ``n`` in them.
COMMANDS = {
    "list": ("agents", 1, 1),
    "solve": ("{n}.tsp --seconds 0.2 --out a.tour --plot a.png", 100, 100_000),
    "train": ("tsp-am --minutes 0.01 --seed {n} --out model{n}", 1, 2),
    "bench": ("tsp100 --agent nearest-neighbor --limit {n}", 10, 1000),
    "verify": ("mine.json.gz", 10, 1000),
    "board": ("tsp{n}", 20, 10_000),
    "tune": ("tsp-lk --n {n} --cutoff 1e8 --budget 1e9 --out tuned{n}", 50, 160),
    "profile": ("--n {n} --out profile{n}", 100, 1000),
    "harden": ("tsp-lk --n {n} --count 1 --budget 8 --test-seeds 2 --out hard{n}", 50, 160),
    "space": (RUNS + " --out map{n}", 100, 10_000),
    "select cv": (RUNS, 100, 10_000),
    "select fit": (RUNS + " --out selector{n}", 100, 10_000),
    "select predict": ("zoo:tsp-selector {n}.tsp", 100, 10_000),
    "zoo show": ("zoo:tsp-attention", 1, 1),
    "zoo pull": ("{address}", 1, 2),
    "zoo export": ("zoo:tsp-attention --out export{n} --repo a/b --license mit", 1, 2),
}


def served(n: int) -> str:
    """The address of the zoo's largest model on a server of our own. The cache is empty."""
    os.environ["L2O_ZOO_CACHE"] = str(Path(f"cache{n}").resolve())
    models = Path(l2o_zoo.__file__).with_name("models")
    largest = max(models.glob("*/*.safetensors"), key=lambda path: path.stat().st_size)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=models))
    Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/{largest.parent.name}"


def commanding(name: str, n: int) -> Job:
    line = f"{name} {COMMANDS[name][0]}"
    if "{n}.tsp" in line:
        written("tsp", n)
    if RUNS in line:
        write_runs(n)
    if "mine.json.gz" in line:
        evaluate("greedy-edge", "tsp100", limit=n).save("mine.json.gz")
    words = line.format(n=n, address="{address}" in line and served(n)).split()
    return partial(get_command(app), words, standalone_mode=False)


def cases() -> Iterator[Case]:
    for name, (_, *sizes) in COMMANDS.items():
        yield Case(f"command {name}", partial(commanding, name), tuple(sizes), warm=False)
