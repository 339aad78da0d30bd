"""The seconds of `l2o space`, start-up included, on each ASlib scenario under $L2O_DATA/aslib."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

for scenario in sorted(Path(os.environ["L2O_DATA"], "aslib").iterdir()):
    with TemporaryDirectory() as out:
        command = [sys.executable, "-m", "l2o_cli", "space", scenario, "--out", out, "--json"]
        start = time.perf_counter()
        figures = json.loads(subprocess.check_output(command))
        seconds, size = time.perf_counter() - start, Path(figures["report"]).stat().st_size
    found = sum(solver["footprint"]["area"] > 0 for solver in figures["solvers"])
    print(
        f"{scenario.name:24} {figures['instances']:5} instances, {seconds:4.1f} s, "
        f"{size / 1e6:.1f} MB, {found} of {len(figures['solvers'])} solvers have a footprint",
        flush=True,
    )
