"""`l2o space` on our scenarios and on those under $L2O_DATA/aslib: its seconds, start-up included,
and how much of the gap from the single best solver to the oracle its recommendation closes.

That is given as its report has it, and cross-validated: for each of the scenario's folds, the plane
and the recommendation are fitted to the others.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from l2o_envs.scenarios.catalog import RECORDED, load_scenario
from l2o_leaderboards import analyze_space


def cross_validated(table):
    """The single best solver, too, is that of the other folds."""
    gain = gap = 0.0
    for fold in np.unique(table.folds).tolist():
        training, rows = table.training(fold), np.flatnonzero(table.in_fold(fold))
        space = analyze_space(training).space
        columns = [*map(table.menu.features.index, space.projection.features)]
        choices = space.recommender(space.projection(table.features[rows][:, columns]))
        usual = table.losses[rows, training.single_best]
        gain += (usual - table.losses[rows, choices]).sum()
        gap += (usual - table.losses[rows].min(axis=1)).sum()
    return gain / gap


print("| Scenario | Instances | Solvers | With a footprint | Reported | Cross-validated | s | MB |")
for scenario in *RECORDED, *sorted(Path(os.environ["L2O_DATA"], "aslib").iterdir()):
    with TemporaryDirectory() as out:
        command = [sys.executable, "-m", "l2o_cli", "space", scenario, "--out", out, "--json"]
        start = time.perf_counter()
        figures = json.loads(subprocess.check_output(command))
        seconds, size = time.perf_counter() - start, Path(figures["report"]).stat().st_size
    found = sum(solver["footprint"]["area"] > 0 for solver in figures["solvers"])
    sbs, score, vbs = (figures[key] for key in ("sbs", "recommended_score", "vbs"))
    print(
        f"| {figures['name']} | {figures['instances']:,} | {len(figures['solvers'])} | {found} | "
        f"{(sbs - score) / (sbs - vbs):z.0%} | {cross_validated(load_scenario(scenario)):z.0%} | "
        f"{seconds:.1f} | {size / 1e6:.1f} |",
        flush=True,
    )
