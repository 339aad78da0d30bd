"""An episode of each configurator, portfolio builder and generator, at a budget and ten times it.

Runs and measurements cost next to nothing here, so that the time is the agent's and the
environment's own.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from zlib import crc32

import gymnasium

from cases import SEED, Case, Job
from cases.solvers import models_for
from l2o_envs.scenarios.editing.posing import as_it_is
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.catalog import load_target
from l2o_envs.scenarios.tuning.target import Target
from l2o_leaderboards.agents import AGENTS, load_agent
from l2o_leaderboards.playing import steps_of

CUTOFF = 10.0


def perform(values, instance, seed: int, cap: float) -> Outcome:
    """A runtime near 1, from a hash of each value and from one of the instance and the seed."""
    effects = (crc32(repr(pair).encode()) / 2**31 - 1 for pair in values.items())
    luck = crc32(f"{instance.digest} {seed}".encode()) / 2**31 - 1
    runtime = math.exp(0.05 * sum(effects) + luck)
    return Outcome(runtime, runtime).under(cap)


def cheap_target() -> Target:
    """The parameters, instances, features and mutators of ``tsp-lk``, with made-up runs."""
    real = load_target("tsp-lk", n=50)
    editing = replace(real.editing, pose=as_it_is)
    instances = editing.originals
    return replace(real, perform=perform, instances=instances, cutoff=CUTOFF, editing=editing)


#: By task: the environment, its arguments, and the usual budget in runs or steps.
TASKS = {
    "configuration": ("l2o/Configuration-v0", lambda: {"target": cheap_target()}, 500),
    "portfolio": ("l2o/Portfolio-v0", lambda: {"target": cheap_target()}, 500),
    "generation": (
        "l2o/InstanceGeneration-v0",
        lambda: {"opponent": cheap_target(), "count": 4, "n": 50},
        800,
    ),
}
#: The peers take far longer for a run.
SMALLER = {"smac3": 50, "optuna": 50}


def playing(task: str, name: str, budget: int) -> Job:
    env_id, arguments, _ = TASKS[task]
    agent, env = load_agent(name, task), gymnasium.make(env_id, budget=budget, **arguments())

    def job() -> None:
        observation, info = env.reset(seed=SEED)
        for _ in steps_of(agent, env.unwrapped, observation, info | {"seed": SEED}):
            pass

    return job


def cases() -> Iterator[Case]:
    for task, (*_, usual) in TASKS.items():
        names = [row.name for row in AGENTS if row.problem == task]
        for name in *names, *models_for(task):
            budget = SMALLER.get(name, usual)
            yield Case(f"{task} {name}", partial(playing, task, name), (budget, 10 * budget))
