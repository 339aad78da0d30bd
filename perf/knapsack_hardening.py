"""Evolved knapsacks beside the hardest of Jooken et al.'s grid, by combo's ticks to its proof.

A repetition draws one instance for each of the grid's 216 settings at one n and capacity. The
generator starts from another draw, and has as many measurements. It stops if it reaches the cutoff.
"""

from itertools import product

import numpy as np
import typer
from scipy import stats

from l2o_envs.core.playing import steps_of
from l2o_envs.envs.instance_generation import InstanceGeneration
from l2o_envs.problems.knapsack.generators import GRID, MultiGroup
from l2o_envs.scenarios.hardening.setup import load_yardstick
from l2o_leaderboards import load_agent

#: The mutators were tried on lower seeds.
FIRST_SEED = 5000
SETTINGS = list(product(*(GRID[name] for name in ("g", "f", "eps", "s", "b"))))


def evolved(yardstick, start, agent, seed):
    env = InstanceGeneration(yardstick, instances=[start], budget=len(SETTINGS) - 1)
    observation, info = env.reset(seed=seed)
    for _ in steps_of(load_agent(agent, "generation"), env, observation, info | {"seed": seed}):
        if env.pedigree.cost >= yardstick.cutoff:
            break
    return env.pedigree.cost


def main(
    n: int = 400,
    capacity: float = 1e6,
    cutoff: float = 2e10,
    repetitions: int = 10,
    agent: str = "evolution",
) -> None:
    yardstick, factors = load_yardstick("combo", cutoff=cutoff), []
    grid = [MultiGroup(int(capacity), *setting) for setting in SETTINGS]
    for seed in range(FIRST_SEED, FIRST_SEED + repetitions):
        rng = np.random.default_rng(seed)
        drawn = max(yardstick.tally(generator(rng, n), [0]).cost for generator in grid)
        found = evolved(yardstick, rng.choice(grid)(rng, n), agent, seed)
        factors.append(found / drawn)
        capped = ", at the cutoff" * (max(found, drawn) >= cutoff)
        print(f"grid {drawn:.3g}, {agent} {found:.3g}: {found / drawn:.2f}{capped}", flush=True)
    low, high = np.exp(stats.ttest_1samp(np.log(factors), 0).confidence_interval())
    print(f"geometric mean {stats.gmean(factors):.1f} ({low:.1f} to {high:.1f})")


if __name__ == "__main__":
    typer.run(main)
