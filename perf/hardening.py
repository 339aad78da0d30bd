"""How hard generated instances get, and whether the tours that they are measured by are optimal.

The first table reads the submissions. The rest plays episodes on seeds that no benchmark uses.
"""

from collections import deque
from pathlib import Path

import numpy as np
from scipy import stats

from l2o_envs import score
from l2o_envs.core.playing import steps_of
from l2o_envs.envs.instance_generation import InstanceGeneration
from l2o_envs.scenarios.editing.tsp import reference
from l2o_envs.scenarios.hardening.gauge import Tally
from l2o_leaderboards import Submission, load_agent, solve
from l2o_leaderboards.catalog import BENCHMARKS
from l2o_leaderboards.hardening.benchmarks import CITIES, CONTESTS
from l2o_leaderboards.statistics import ratio_interval

RESULTS = Path(__file__).parents[1] / "leaderboards" / "results"
SEEDS = range(5000, 5005)
#: The slower solver, the faster one, and the steps of an episode.
RIVALRIES = ("tsp-lk", "tsp-eax", 300), ("tsp-eax", "tsp-lk", 600)


def shown(value, interval):
    return f"{value:.1f} ({interval[0]:.1f} to {interval[1]:.1f})"


def factor(objectives, uniform):
    """The ratio of two means, with a bootstrap over both samples."""
    samples = objectives, uniform
    drawn = stats.bootstrap(
        samples, lambda a, b, axis: a.mean(axis) / b.mean(axis), method="percentile", rng=0
    )
    return shown(np.mean(objectives) / np.mean(uniform), drawn.confidence_interval)


def geometric_mean(values):
    """With a t interval of the logarithms."""
    interval = stats.ttest_1samp(np.log(values), 0).confidence_interval()
    return shown(stats.gmean(values), np.exp(interval))


def board(name):
    """Print a board's factors. Return the instances that its best generator made."""
    uniform = CONTESTS[name].uniform()
    entries = sorted(map(Submission.load, (RESULTS / name).iterdir()), key=lambda x: -x.score)
    objectives = {x.label: np.array([each.objective for each in x.episodes]) for x in entries}
    control = next(x.label for x in entries if x.agent == "random-mutants")
    print(f"\n{name}: uniform {np.mean(uniform):.3g}, standard error {stats.sem(uniform):.2g}")
    print(f"| Generator | Over uniform | Over {control} | Episodes won |")
    for label, own in objectives.items():
        rival = objectives[control]
        lead = shown(own.sum() / rival.sum(), ratio_interval(own, rival))
        print(f"| {label} | {factor(own, uniform)} | {lead} | {sum(own > rival)} of {len(own)} |")
    pairs = zip(BENCHMARKS[name].cases(), entries[0].episodes, strict=True)
    return [x for case, episode in pairs for x in case.instance.instances(episode.solution)]


def rivalry(slower, faster, steps):
    """Print the ratio of two solvers' work before and after evolution. Return the instances."""
    env = InstanceGeneration(slower, rival=faster, n=CITIES, budget=steps, cutoff=1e8)
    starts, made, tallies = [], [], []
    for seed in SEEDS:
        observation, info = env.reset(seed=seed)
        policy = load_agent("evolution", "generation")
        (last,) = deque(steps_of(policy, env, observation, info | {"seed": seed}), 1)
        starts += info["instance"].starts
        made += last["instances"]
        tallies += last["tallies"]
    for label, each in ("uniform", env.gauge.judge(starts)), (f"{steps} steps", tallies):
        ratios, whole = [tally.cost for tally in each], Tally.pooled(each).cost
        print(
            f"{slower} over {faster}, {label}: {whole:.1f} on the set; geometric mean",
            f"{geometric_mean(ratios)} of {np.round(ratios, 1)}",
            flush=True,
        )
    return made


def is_optimal(instance):
    """Whether the reference is as short as a tour that is proven optimal."""
    answer = solve(instance, "exact")
    return (
        answer.optimal and score(instance, answer.solution) == reference(instance, True).objective
    )


instances = [x for name in ("harden-lk", "harden-neural") for x in board(name)]
print()
instances += [x for each in RIVALRIES for x in rivalry(*each)]
proven = sum(map(is_optimal, instances))
print(f"\nThe reference is the proven optimum on {proven} of {len(instances)} instances")
