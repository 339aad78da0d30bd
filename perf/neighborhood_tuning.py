"""Tune a rule for ``VRPNeighborhood`` by irace, on instances that the benchmark does not have.

python perf/neighborhood_tuning.py alns 450
python perf/neighborhood_tuning.py tuned-weights 4500

The search starts from the rule's defaults. The weights start with nearly all ticks for strings.
"""

import math
import sys
from typing import Any

import ConfigSpace as cs

from l2o_baselines import baseline_class
from l2o_envs.core.agents import Budget
from l2o_envs.envs.guidance import GuidedSearch, slice_ticks
from l2o_envs.envs.vrp_neighborhood import STEPS
from l2o_envs.problems.vrp.instance import VRPInstance
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.space import Space, Values
from l2o_envs.scenarios.tuning.target import Target
from l2o_envs.solvers.parameters import configuration_space
from l2o_envs.solvers.vrp.neighborhoods import SIZES
from l2o_leaderboards.tuning.tuner import tune
from l2o_leaderboards.vrp_benchmarks import mixed_instances

TRAINING, TEST = 240, 1
#: Runs are noisy and few, so the races are too, and a rare large loss must count in full.
RACING = {"test": "t", "first_test": 6, "iterations": 0.6, "deviation": 0.3}
name, runs = sys.argv[1], int(sys.argv[2])
rule, static = baseline_class(name, "vrp"), name == "tuned-weights"


def weights_space() -> cs.ConfigurationSpace:
    """Each kind's share, and the power of the size by which its sizes divide that."""
    space = cs.ConfigurationSpace()
    for kind in SIZES:
        space.add(
            cs.Float(kind, (0.001, 1.0), default=0.9 if kind == "strings" else 0.005, log=True)
        )
        space.add(cs.Float(f"{kind} tilt", (-3.0, 3.0), default=0.0))
    return space


def settings_of(values: Any) -> dict[str, Any]:
    if not static:
        return dict(values)
    weights = {}
    for kind, sizes in SIZES.items():
        parts = {f"{kind}-{size}": size ** values[f"{kind} tilt"] for size in sizes}
        weights |= {key: values[kind] * part / sum(parts.values()) for key, part in parts.items()}
    return {"weights": {key: 100 * x / sum(weights.values()) for key, x in weights.items()}}


def perform(values: Values, instance: VRPInstance, seed: int, cap: float) -> Outcome:
    """The change from the first solution to the last, in percent."""
    solver = GuidedSearch(policy=rule(**settings_of(values)))
    trace = solver.run(instance, seed, Budget(STEPS * slice_ticks(instance))).trace
    return Outcome(100 * math.log(trace[-1][1] / trace[0][1]), 1.0)


numbers = range(TRAINING + TEST)
target = Target(
    name,
    Space(weights_space() if static else configuration_space(rule)),
    perform,
    mixed_instances(len(numbers), 0),
    list(map(str, numbers)),
    numbers[:TRAINING],
    numbers[TRAINING:],
    cutoff=None,
    budget=runs,
    unit="runs",
)
report = tune(target, "irace", settings=RACING)
print(name, settings_of(report.configurations[0]))
