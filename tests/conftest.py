import csv
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

os.environ.setdefault("OMP_NUM_THREADS", "1")  # test workers run side by side
os.environ.setdefault("L2O_DATA", str(Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def tsplib():
    """The folder of TSPLIB's files."""
    folder = Path(os.environ["L2O_DATA"]) / "tsplib"
    if not (folder / "optima.csv").exists():
        pytest.skip("needs TSPLIB's files and optima.csv in $L2O_DATA/tsplib")
    return folder


@pytest.fixture(scope="session")
def tsplib_optima(tsplib):
    """The published optimum of each TSPLIB instance, by name."""
    rows = csv.DictReader((tsplib / "optima.csv").read_text().splitlines())
    return {row["name"]: int(row["optimum"]) for row in rows}
