"""Fitting each selector to a table of runs, and predicting the table's instances."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from cases import SEED, Case, Job
from cases.solvers import models_for
from l2o_agents.selection import SELECTORS
from l2o_envs import load_scenario
from l2o_envs.scenarios.table import RunTable
from l2o_leaderboards import load_agent

#: These take minutes by default, so they get a short course.
SETTINGS = {"autofolio": {"runs": 6}, "ctas": {"epochs": 1}, "ppo": {"steps": 20_000}}
#: The large table's instances, if not 10,000: for many fits, or a picture of each instance.
LARGE = dict.fromkeys(["autofolio", "ctas", "zoo:tsp-ctas"], 1000)


def runs(n: int) -> RunTable:
    """Our TSP scenario's instances, drawn n times and blurred: 5 solvers with 5 seeds each."""
    rng, table = np.random.default_rng(SEED), load_scenario("tsp")
    table = table.subset(rng.integers(len(table), size=n))
    features = table.features * rng.lognormal(0, 0.1, table.features.shape)
    performance = table.performance * rng.lognormal(0, 0.5, (n, len(table.menu.solvers), 1))
    return replace(table, features=features, performance=performance)


def selecting(name: str, n: int) -> dict[str, Job]:
    agent, table = load_agent(name, "selection", **SETTINGS.get(name, {})), runs(n)
    given = list(map(table.instance, range(n))) if agent.reads_instances else table
    jobs = {} if name.startswith("zoo:") else {"fit": partial(agent.fit, table)}
    return jobs | {"predict": partial(agent.predict, given)}


def cases() -> Iterator[Case]:
    for name in *(entry.name for entry in SELECTORS), *models_for("selection"):
        yield Case(f"selector {name}", partial(selecting, name), (100, LARGE.get(name, 10_000)))
