"""Tune irace's own parameters with irace, on a surrogate target (after Dang et al., 2017).

python examples/meta_tuning.py [episodes to tune with]
"""

import math
import sys
from statistics import fmean, stdev

from l2o_baselines.configurators.irace import IteratedRace
from l2o_envs import function_target, load_target
from l2o_envs.core.playing import play_episode
from l2o_envs.envs.configuration import Configuration
from l2o_envs.scenarios.tuning.target import TRAINING_SEEDS
from l2o_envs.solvers.parameters import configuration_space

EPISODES = int(sys.argv[1]) if len(sys.argv) > 1 else 300
SURROGATE = load_target("sat-cadical-surrogate").for_validation()
UNTUNED = SURROGATE.score({})


def log_cost(configuration, seed):
    """One run of the outer target is a whole episode of irace, on a short budget."""
    env = Configuration(SURROGATE, budget=SURROGATE.budget / 5)
    return math.log(play_episode(IteratedRace(**configuration), env, seed)["objective"] / UNTUNED)


outer = function_target(log_cost, configuration_space(IteratedRace), budget=EPISODES, test_seeds=1)
(tuned,) = play_episode(IteratedRace(), Configuration(outer), seed=0)["solution"]
print(f"After {EPISODES} episodes on {SURROGATE.name}: {tuned}\n")

fresh = range(TRAINING_SEEDS, TRAINING_SEEDS + max(EPISODES // 6, 2))
print(f"The solver's cost after {len(fresh)} fresh episodes, as a share of its untuned cost")
for name, configuration in ("default irace", {}), ("tuned irace", tuned):
    logs = [log_cost(configuration, seed) for seed in fresh]
    error = stdev(logs) / math.sqrt(len(logs))
    print(f"{name:<15}{math.exp(fmean(logs)):.3f} (standard error {error:.0%})")
