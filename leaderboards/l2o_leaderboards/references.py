"""The optimal or best known objectives that gaps are measured against."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

from l2o_envs.core.files import write_atomically
from l2o_envs.core.problem import Instance

FOLDER = Path(__file__).with_name("references")
PINS = FOLDER / "pins.csv"
_DIGEST_LENGTH = 12


class Reference(NamedTuple):
    """An instance's name, the start of its hash, and its optimal or best known objective."""

    name: str
    digest: str
    objective: float
    proven: bool

    @classmethod
    def of(cls, name: str, instance: Instance, objective: float, proven: bool = False) -> Self:
        """The row of an instance."""
        return cls(name, instance.digest[:_DIGEST_LENGTH], objective, proven)


def read_references(name: str) -> list[Reference]:
    """The references of a set of instances, in its order."""
    _, *rows = csv.reader((FOLDER / f"{name}.csv").read_text().splitlines())
    return [Reference(row[0], row[1], float(row[2]), row[3] == "1") for row in rows]


def write_references(name: str, references: Iterable[Reference]) -> None:
    """Undo ``read_references``."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(Reference._fields)
    for row in references:
        writer.writerow([row.name, row.digest, f"{row.objective:.13g}", int(row.proven)])
    write_atomically(FOLDER / f"{name}.csv", text.getvalue().encode())


def read_pins() -> dict[tuple[str, int], str]:
    """For each version of a benchmark, the hash of its test instances."""
    rows = csv.DictReader(PINS.read_text().splitlines())
    return {(row["benchmark"], int(row["version"])): row["sha256"] for row in rows}


def add_pin(benchmark: str, version: int, sha256: str) -> None:
    """Pin a new version. One that is pinned never changes."""
    write_atomically(PINS, f"{PINS.read_text()}{benchmark},{version},{sha256}\n".encode())
