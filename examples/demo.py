"""Score the baselines and the zoo's attention model on a sample of tsp100, and draw a tour."""

from pathlib import Path

import numpy as np

from l2o_envs.core.pictures import save_picture
from l2o_leaderboards import evaluate
from l2o_leaderboards.catalog import BENCHMARKS

SAMPLE, MODEL = 32, "zoo:tsp-attention"
BASELINES = ["random", "nearest-neighbor", "greedy-edge", "christofides", "farthest-insertion"]

print(f"The first {SAMPLE} instances of tsp100, against their proven optima\n")
print(f"{'agent':<22}{'gap':>9}{'mean length':>13}{'seconds':>9}")
for agent in [*BASELINES, "simulated-annealing", MODEL]:
    result = evaluate(agent, "tsp100", limit=SAMPLE)
    print(f"{agent:<22}{result.score:>8.2f}%{result.mean_objective:>13.3f}{result.seconds:>9.2f}")

benchmark, episode = BENCHMARKS["tsp100"], result.episodes[0]
(case,) = benchmark.cases(limit=1)
title = f"{MODEL}: {episode.objective:.3f} (optimum {case.reference:.3f})"
tour = np.array(episode.solution)
save_picture(
    Path("tour.png"), lambda axes: benchmark.problem.draw(axes, case.instance, tour), title
)
print("\nThe model's first tour is in tour.png. For the whole board: .venv/bin/l2o board tsp100")
