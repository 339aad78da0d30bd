"""How much more work combo has with the multi-group family than with Pisinger's classes.

Each set has the five sizes of Jooken et al.'s grid equally often, and Pisinger's sets each of his
13 classes. Work is in ticks to the proof, so the figures are the same on every machine.
"""

from collections.abc import Iterator
from itertools import cycle, islice, product

import numpy as np
import typer

from l2o_envs.problems.knapsack.generators import CLASSES, GRID, MultiGroup, Pisinger
from l2o_envs.scenarios.race import prove
from l2o_envs.solvers.knapsack.combo import Combo

#: For each of Pisinger's ranges, the instances of each class and size.
REPEATS = {10**3: 10, 10**4: 10, 10**7: 3}
RESAMPLES = 2000


def multi_group(count: int) -> Iterator:
    rng = np.random.default_rng(0)
    for n in islice(cycle(GRID["n"]), count):
        yield MultiGroup.from_grid(rng)(rng, n)


def pisinger(top: int) -> Iterator:
    rng = np.random.default_rng(top)
    for _, name, n in product(range(REPEATS[top]), CLASSES, GRID["n"]):
        yield Pisinger(name, top)(rng, n)


def work(instances: Iterator, cap: float) -> np.ndarray:
    return np.array([prove(Combo(), instance, cap).value for instance in instances])


def resampled_means(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.choice(values, (RESAMPLES, len(values))).mean(axis=1)


def summary(ticks: np.ndarray, cap: float) -> str:
    return (
        f"{len(ticks)} instances, {np.isinf(ticks).mean():.1%} capped, "
        f"median {np.median(ticks):.2e}, PAR2 {np.minimum(ticks, 2 * cap).mean():.2e}"
    )


def comparison(hard: np.ndarray, easy: np.ndarray, penalty: float) -> str:
    """The ratio of the means, with a 95% bootstrap interval."""
    hard, easy, rng = np.minimum(hard, penalty), np.minimum(easy, penalty), np.random.default_rng(0)
    low, high = np.quantile(resampled_means(hard, rng) / resampled_means(easy, rng), [0.025, 0.975])
    return f"{hard.mean() / easy.mean():.4g} ({low:.4g} to {high:.4g})"


def main(count: int = 500, cap: float = 2e9) -> None:
    """Run so many multi-group instances, and give each run up at the cap."""
    hard = work(multi_group(count), cap)
    print(f"multi-group: {summary(hard, cap)}", flush=True)
    for top in REPEATS:
        easy = work(pisinger(top), cap)
        print(f"range {top:,}: {summary(easy, cap)}")
        print(f"  multi-group takes {comparison(hard, easy, 2 * cap)} times as much,")
        print(f"  or {comparison(hard, easy, cap)} if a capped run counts the cap", flush=True)


if __name__ == "__main__":
    typer.run(main)
