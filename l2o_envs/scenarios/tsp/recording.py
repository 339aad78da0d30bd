"""The recorded table of the TSP scenario, which comes with the package."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from l2o_envs.core.arrays import Array
from l2o_envs.core.files import write_atomically
from l2o_envs.core.parallel import Workers
from l2o_envs.scenarios.table import RunTable
from l2o_envs.scenarios.tsp import portfolio
from l2o_envs.scenarios.tsp.features import measure
from l2o_envs.scenarios.tsp.live import MENU, LiveTSP

STORED = Path(__file__).with_name("recorded.safetensors")


@cache
def recorded_table() -> RunTable:
    """Load the table."""
    return table_of(safetensors.numpy.load_file(STORED))


def table_of(arrays: dict[str, Array]) -> RunTable:
    """The table of the first so many instances."""
    count, ticks = len(arrays["ticks"]), arrays["ticks"]
    return RunTable(
        "tsp",
        MENU,
        [portfolio.recorded_name(index) for index in range(count)],
        np.where(ticks < 0, np.inf, ticks),
        arrays["features"].astype(float),
        arrays["feature_ticks"].astype(float),
        np.zeros((count, len(MENU.groups)), bool),
        1 + np.arange(count) * portfolio.FOLDS // count,
        LiveTSP,
    )


def record(journal: Path, jobs: int = 1, watch: Callable[[int], object] = print) -> None:
    """Make all runs and features again, and replace the table.

    Each instance's runs are a line of the journal, from which a stopped recording goes on.
    """
    lines = journal.read_text().split("\n")[:-1] if journal.exists() else []
    pending = map(portfolio.recorded_instance, range(len(lines), portfolio.COUNT))
    for target, runtimes in Workers(jobs).map(portfolio.record_runs, pending):
        lines.append(json.dumps([target, runtimes.tolist()]))
        write_atomically(journal, "".join(f"{line}\n" for line in lines).encode())
        watch(len(lines))
    write_atomically(STORED, safetensors.numpy.save(arrays_of(lines)))


def arrays_of(journal: list[str]) -> dict[str, Array]:
    """What is stored: a journal's runs, with -1 for a timeout, and the instances' features."""
    targets, runtimes = zip(*map(json.loads, journal), strict=True)
    measured = [
        [measure(instance, group) for group in range(len(MENU.groups))]
        for instance in map(portfolio.recorded_instance, range(len(journal)))
    ]
    return {
        "best_known": np.array(targets),
        "ticks": np.where(np.isfinite(runtimes), runtimes, -1).astype(np.int32),
        "features": np.array([np.concatenate([m.values for m in row]) for row in measured], "f4"),
        "feature_ticks": np.array([[m.cost for m in row] for row in measured], np.int32),
    }
