"""Our TSP solvers beside LKH (elkai, one run), in CPU seconds on one thread.

Prints what each does by default, and draws gap against time into docs/images/gap-time.png.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import time
from collections.abc import Callable
from pathlib import Path

import elkai
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from l2o_envs import Answer, Budget, TSPInstance, score
from l2o_envs.core.provenance import processor
from l2o_leaderboards import load_agent, solve
from l2o_leaderboards.benchmark import Case
from l2o_leaderboards.catalog import BENCHMARKS

SAMPLES = {"tsp100": 200, "tsp500": 24, "tsp1000": 12}
DEFAULTS = ["auto", "lk", "eax"]
CURVES = ["lk", "eax", "max-min-ant-system", "guided-local-search"]
PICTURE = Path(__file__).parents[1] / "docs" / "images" / "gap-time.png"
Runs = list[tuple[Answer, float]]


def lkh(instance: TSPInstance) -> Answer:
    """LKH rounds distances to whole numbers, so the square is blown up first."""
    cities = {str(i): tuple(place) for i, place in enumerate((1e6 * instance.points).tolist())}
    return Answer(np.array(elkai.Coordinates2D(cities).solve_tsp(runs=1)[:-1], int))


def ours(name: str, budget: Budget) -> Callable[[TSPInstance], Answer]:
    agent = load_agent(name)
    return lambda instance: solve(instance, agent, budget=budget)


def timed(run: Callable[[TSPInstance], Answer], cases: list[Case]) -> Runs:
    runs = []
    for case in cases:
        start = time.process_time()
        runs.append((run(case.instance), time.process_time() - start))
    return runs


def means(runs: Runs, cases: list[Case]) -> tuple[float, float]:
    """The mean gap in percent, and the mean seconds."""
    pairs = zip(runs, cases, strict=True)
    ratios = [score(case.instance, run[0].solution) / case.reference for run, case in pairs]
    return 100 * (np.mean(ratios) - 1), np.mean([seconds for _, seconds in runs])


def curve(runs: Runs, cases: list[Case], times: np.ndarray) -> np.ndarray:
    """The mean gap at each time, from the traces and each run's own ticks per second."""
    gaps = []
    for (answer, seconds), case in zip(runs, cases, strict=True):
        ticks, lengths = np.array(answer.trace).T
        latest = np.searchsorted(ticks * seconds / answer.ticks, times, side="right") - 1
        gaps.append(np.where(latest < 0, np.nan, 100 * (lengths[latest] / case.reference - 1)))
    return np.mean(gaps, axis=0)


def compare(benchmark: str, count: int, axes: Axes) -> None:
    cases = BENCHMARKS[benchmark].cases(limit=count)
    peer_gap, peer_seconds = means(timed(lkh, cases), cases)
    print(f"| {benchmark}, first {count} | elkai | {peer_gap:.4f}% | {peer_seconds:.3f} | 1 |")
    for name in DEFAULTS:
        timed(ours(name, Budget()), cases[:1])  # loads the compiled code
        gap, seconds = means(timed(ours(name, Budget()), cases), cases)
        print(f"| | `{name}` | {gap:.4f}% | {seconds:.3f} | {seconds / peer_seconds:.2f} |")
    times = np.geomspace(peer_seconds / 300, peer_seconds / 3, 80)
    for name in CURVES:
        timed(ours(name, Budget(ticks=1e8)), cases[:1])
        runs = timed(ours(name, Budget(seconds=times[-1])), cases)
        axes.plot(times, curve(runs, cases, times), label=name)
    axes.plot(peer_seconds, peer_gap, "k*", markersize=12, label="elkai (LKH)", clip_on=False)
    axes.set_yscale("symlog", linthresh=0.01)
    axes.set(xscale="log", title=benchmark, xlabel="CPU seconds", ylim=(0, 10))
    axes.set_yticks([0, 0.01, 0.1, 1, 10], ["0", "0.01%", "0.1%", "1%", "10%"])
    axes.grid(alpha=0.3)


if __name__ == "__main__":
    print(processor(), end="\n\n")
    print("| Instances | Solver | Mean gap | CPU seconds | Share of elkai's |")
    print("| --- | --- | ---: | ---: | ---: |")
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    panels = figure.subplots(1, len(SAMPLES), sharey=True)
    for (benchmark, count), axes in zip(SAMPLES.items(), panels, strict=True):
        compare(benchmark, count, axes)
    panels[0].set_ylabel("mean gap")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    figure.savefig(PICTURE, dpi=110)
