"""The CPU time that a configurator takes for each run, on a target that costs nothing."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import math
import random
import time

import ConfigSpace as cs
import numpy as np

from l2o_baselines.configurators.configurator import Configurator
from l2o_baselines.configurators.peers.smac3 import Smac3
from l2o_envs.envs.configuration import Configuration
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.space import Space, Values
from l2o_envs.scenarios.tuning.target import Target
from l2o_leaderboards import load_agent

PARAMETERS, INSTANCES, FEATURES = 15, 20, 5
RUNS, MANY_RUNS = 200, 10_000


def perform(values: Values, instance: int, seed: int, cap: float) -> Outcome:
    noise = random.Random(repr((values, instance, seed))).gauss(0, 0.3)
    runtime = math.exp(sum((x - 0.3) ** 2 for x in values.values()) + instance / 20 + noise)
    return Outcome(runtime, runtime).under(cap)


def make_target(runs: int) -> Target:
    """A bowl with a budget of about that many runs of the default."""
    space = Space(cs.ConfigurationSpace({f"x{i}": (0.0, 1.0) for i in range(PARAMETERS)}))
    numbers, features = range(INSTANCES), np.random.default_rng(0).random((INSTANCES, FEATURES))
    names = list(map(str, numbers))
    return Target(
        "bowl",
        space,
        perform,
        numbers,
        names,
        numbers,
        numbers,
        100.0,
        3.0 * runs,
        load_features=features.copy,
    )


def overhead(configurator: Configurator, runs: int) -> float:
    """Milliseconds for each run, without the environment's own."""
    env = Configuration(make_target(runs))
    observation, info = env.reset(seed=0)
    start = time.process_time()
    configurator.reset(info)
    observations, seconds, ended = [observation], time.process_time() - start, False
    while not ended and len(env.log.entries) < runs:
        start = time.process_time()
        actions = configurator.batch(observations)
        seconds += time.process_time() - start
        steps = env.step_many(actions)
        observations, ended = [step[0] for step in steps], steps[-1][2]
    return 1000 * seconds / len(env.log.entries)


if __name__ == "__main__":
    ours = {name: load_agent(name) for name in ("smac", "irace")}
    peers = {"smac3": Smac3(shortcuts=False), "optuna": load_agent("optuna")}
    print(f"| Configurator | ms a run, in up to {RUNS} runs | In up to {MANY_RUNS:,} |")
    print("| --- | ---: | ---: |")
    times = {}
    for name, configurator in (ours | peers).items():
        overhead(configurator, 20 if name in ours else 1)  # imports, and loads the compiled code
        times[name] = overhead(configurator, RUNS)
        many = f"{overhead(configurator, MANY_RUNS):.2f}" if name in ours else ""
        print(f"| `{name}` | {times[name]:.2f} | {many} |", flush=True)
    print(f"\nSMAC3 over smac: {times['smac3'] / times['smac']:.0f}")
