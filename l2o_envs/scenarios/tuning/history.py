"""A tuning run's file of finished runs, from which it resumes.

The first line says what is being tuned, and each further line is one run. A configurator is
deterministic given the results that it hears, so resuming is playing the episode again with the
old runs remembered.
"""

import json
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from pydantic import NonNegativeFloat

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import check_writable
from l2o_envs.core.json_lines import Record, read_records, resume_after
from l2o_envs.core.locks import exclusively
from l2o_envs.core.settings import Settings, StoredFormat
from l2o_envs.scenarios.scenario import Outcome, Run
from l2o_envs.scenarios.tuning.portfolio_file import StoredValues
from l2o_envs.scenarios.tuning.target import Target

HISTORY = "history.jsonl"
#: So many failed runs in a row may be the fault of the machine and not of the configurations.
OUTAGE = 10


class Heading(StoredFormat):
    """The first line."""

    target: str
    sha256: str


class Line(Settings):
    """One run. ``null`` stands for no cap, and for the value of a run that did not finish."""

    configuration: StoredValues
    instance: str
    seed: int
    cap: NonNegativeFloat | None
    value: float | None
    work: NonNegativeFloat
    failure: str = ""


def read_history(path: Path, target: Target) -> list[tuple[Run, Outcome]]:
    """A history's runs, which must be the target's. A last line that was cut off is passed over."""
    return _read(path, target)[1]


def _read(path: Path, target: Target) -> tuple[list[Record], list[tuple[Run, Outcome]]]:
    with blame(path):
        records = list(read_records(path))
        if records and (heading := records[0].parsed(Heading)).sha256 != target.digest:
            if len(records) == 1:  # an attempt that ended before its first run has nothing to keep
                return [], []
            raise InputError(
                f"line {records[0].line}: these are runs of {heading.target} with another program, "
                "space, cutoff or instances; choose another folder"
            )
        places = {name: place for place, name in enumerate(target.space.names)}
        return records, [_run(record, target, places) for record in records[1:]]


def _run(record: Record, target: Target, places: dict[str, int]) -> tuple[Run, Outcome]:
    """A run is known by its values in the space's order, which a JSON tool may have changed."""
    line = record.parsed(Line)
    with blame(f"line {record.line}"):
        if unknown := line.configuration.keys() - places.keys():
            raise InputError(f"there is no parameter {min(unknown)[:40]!r}")
        instance = target.number_of(line.instance)
    values = tuple(sorted(line.configuration.items(), key=lambda item: places[item[0]]))
    cap, value = (math.inf if x is None else x for x in (line.cap, line.value))
    return Run(values, instance, line.seed, cap), Outcome(value, line.work, line.failure)


def failure_streak(runs: Sequence[tuple[Run, Outcome]]) -> int:
    """How many of the last runs ended by themselves without a result."""
    failed = (not outcome.finished and outcome.work < run.cap for run, outcome in reversed(runs))
    return sum(takewhile(bool, failed))


@contextmanager
def kept_history(folder: Path, target: Target) -> Iterator[int]:
    """Have a target remember a folder's runs and add its new ones. Gives the number of the old.

    A history that ends in an outage loses those failures, so that they are tried again.
    """
    path = folder / HISTORY
    check_writable(path)
    lock = exclusively(folder / ".lock", f"{folder}: another process is tuning there")
    with lock, path.open("a+b") as file:
        records, old = _read(path, target)
        if (streak := failure_streak(old)) >= OUTAGE:
            del old[-streak:]
        for run, outcome in old:
            target.memory.remember(run, outcome)
        resume_after(file, records[len(old)] if records else None)
        if not records:
            _append(file, Heading(target=target.name, sha256=target.digest).model_dump())
        target.memory.on_new = lambda run, outcome: _append(file, _line(target, run, outcome))
        try:
            yield len(old)
        finally:
            target.memory.on_new = None
            os.fsync(file.fileno())


def _line(target: Target, run: Run, outcome: Outcome) -> dict[str, object]:
    cap, value = (x if math.isfinite(x) else None for x in (run.cap, outcome.value))
    where = {"instance": target.name_of(run.instance), "seed": run.seed, "cap": cap}
    failure = {"failure": outcome.failure} if outcome.failure else {}
    values = dict(run.solver)  # type: ignore[call-overload]
    return {"configuration": values, **where, "value": value, "work": outcome.work, **failure}


def _append(file: BinaryIO, content: dict[str, object]) -> None:
    file.write(f"{json.dumps(content)}\n".encode())
    file.flush()
