"""Selectors on six runtime scenarios of ASlib, beside asf: closed gap, and CPU seconds a run.

python perf/selection.py FOLDER [SELECTOR ...]
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import sys
import time
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
import pandas as pd
from asf.selectors import PairwiseClassifier, SelectorPipeline

from l2o_envs import load_scenario
from l2o_envs.core.jit import compiler
from l2o_envs.scenarios.attempt import Attempt, Trial
from l2o_envs.scenarios.table import RunTable
from l2o_leaderboards import cross_validate

SCENARIOS = ["SAT11-HAND", "SAT11-RAND", "MIP-2016", "CSP-2010", "QBF-2011", "MAXSAT12-PMS"]


def ours(name: str, table: RunTable, seed: int, **settings: object) -> float:
    return cross_validate(name, table, seed=seed, settings=settings).score


def asf(table: RunTable, seed: int) -> float:
    """Its cost-sensitive pairwise forests on the default features, under our scoring."""
    menu, names, costs = table.menu, np.array(table.names), []
    features = pd.DataFrame(table.features, names, menu.features)
    features = features.iloc[:, menu.columns(menu.default_groups)]
    scores = pd.DataFrame(table.scores, names, menu.solvers)
    for fold in np.unique(table.folds):
        held = table.folds == fold
        known = features.loc[:, features[~held].notna().any()]
        selector = SelectorPipeline(PairwiseClassifier(budget=menu.cutoff, random_state=seed))
        selector.fit(known[~held], scores[~held])
        schedules = selector.predict(known[held])
        for row in np.flatnonzero(held):
            choice = menu.solvers.index(schedules[names[row]][0][0])
            plan = *map(menu.buy, menu.default_groups), choice
            costs.append(Attempt(Trial(table, row)).follow(plan).objective)
    return fmean(costs)


#: Each selector and its number of seeds.
SELECTORS = {
    "forest": (partial(ours, "regression", target="plain"), 3),
    "auto": (partial(ours, "auto"), 3),
    "satzilla": (partial(ours, "satzilla"), 1),
    "asf": (asf, 1),
}

if __name__ == "__main__":
    tables = [load_scenario(Path(sys.argv[1], name)) for name in SCENARIOS]
    print("| Selector |", " | ".join(SCENARIOS), "| Open gap, geometric mean | CPU seconds |")
    for name in sys.argv[2:] or SELECTORS:
        run, seeds = SELECTORS[name]
        gaps, seconds = [], []
        for table in tables:
            start = time.process_time() - compiler.seconds
            score = fmean(run(table, seed) for seed in range(seeds))
            seconds.append((time.process_time() - compiler.seconds - start) / seeds)
            gaps.append((table.sbs - score) / (table.sbs - table.vbs))
        cells = [f"{gap:.3f}, {spent:.0f} s" for gap, spent in zip(gaps, seconds, strict=True)]
        open_gap = geometric_mean(1 - gap for gap in gaps)
        print(
            f"| {name} |", " | ".join(cells), f"| {open_gap:.3f} | {sum(seconds):.0f} |", flush=True
        )
