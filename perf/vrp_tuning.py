"""Whether tuning a weight for each cluster beats tuning one for each neighbourhood.

Both get the same number of runs, and the clustered space pays for its profiles out of them. All
work is counted in ticks, so the figures do not depend on the machine's load. An interval is a 95%
bootstrap over the seeds, and p is that of Wilcoxon's paired test.
"""

import argparse
from dataclasses import replace
from statistics import fmean

import numpy as np
from scipy.stats import wilcoxon

from l2o_envs import load_target
from l2o_envs.core.playing import play_episode
from l2o_envs.envs.configuration import Configuration
from l2o_envs.scenarios.tuning.target import Target
from l2o_leaderboards import load_agent
from l2o_leaderboards.statistics import ratio_interval

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--budgets", type=int, nargs="+", default=[150, 450])
parser.add_argument("--seeds", type=int, default=10)
parser.add_argument("--cutoff", type=float, default=1e7)
parser.add_argument("--agent", default="smac")
parser.add_argument("--distribution")
arguments = parser.parse_args()


def tuned_gap(target: Target, budget: int, seed: int) -> float:
    env, policy = Configuration(target, budget=budget), load_agent(arguments.agent, "configuration")
    last = play_episode(policy, env, seed)
    return float(last["objective"])


options = {"cutoff": arguments.cutoff, "distribution": arguments.distribution}
full, tied = (replace(load_target(x, **options), test_seeds=2) for x in ("vrp", "vrp-clustered"))
assert tied.reduction is not None
study = tied.reduction.figures()
print(study["summary"], f"The spaces have {len(full.space)} and {len(tied.space)} parameters.")
print(f"The default's mean test gap is {full.score({}):.2f}%.")
print("| Runs | Full | Clustered | Clustered over full | Ahead in | p |")
for budget in arguments.budgets:
    plain, shrunk = (
        np.array([tuned_gap(target, runs, seed) for seed in range(arguments.seeds)])
        for target, runs in ((full, budget), (tied, budget - study["runs"]))
    )
    low, high = ratio_interval(shrunk, plain)
    print(
        f"| {budget:,} | {fmean(plain):.2f}% | {fmean(shrunk):.2f}% "
        f"| {shrunk.sum() / plain.sum():.2f} ({low:.2f} to {high:.2f}) "
        f"| {np.count_nonzero(shrunk < plain)} of {arguments.seeds} "
        f"| {wilcoxon(shrunk, plain).pvalue:.2g} |",
        flush=True,
    )
