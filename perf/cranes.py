"""Tree search beside repeated rollouts, on the public ships of 200 to 300 bays.

Prints each ship's gaps to its lower bound in percent, with a star for a proven optimum. The control
runs with its own best number of detours, and with that of the search. It takes about 3 minutes.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import time
from typing import Annotated

import numpy as np
import typer

from l2o_baselines.cranes.heuristics import Blocks, Greedy
from l2o_baselines.mcts.cranes import Mcts, Rollouts
from l2o_envs import Budget, score
from l2o_envs.core.provenance import processor
from l2o_leaderboards.catalog import BENCHMARKS

AGENTS = {
    "mcts": Mcts(),
    "rollouts": Rollouts(),
    "same-detours": Rollouts(detours=Mcts().detours),
    "blocks": Blocks(),
    "greedy": Greedy(),
}


def main(
    agents: Annotated[list[str] | None, typer.Argument(help=", ".join(AGENTS))] = None,
    seconds: float = 10,
    ticks: Annotated[float | None, typer.Option(help="In place of the seconds.")] = None,
    split: str = "test",
    seed: int = 0,
) -> None:
    budget = Budget(ticks) if ticks else Budget(seconds=seconds)
    ships = [case.instance for case in BENCHMARKS["cranes"].cases(split, limit=12)]
    print(f"{processor()}, {budget}, seed {seed}")
    for name in agents or AGENTS:
        AGENTS[name].run(ships[0], seed, Budget(ticks=1e6))  # loads the code
        start = time.process_time()
        answers = AGENTS[name].solve(ships, seed, budget)
        spent, pairs = time.process_time() - start, list(zip(ships, answers, strict=True))
        gaps = [100 * (score(ship, answer.solution) / ship.bound - 1) for ship, answer in pairs]
        cells = (f"{gap:.3f}{' *'[x.optimal]}" for gap, x in zip(gaps, answers, strict=True))
        print(f"{name:<13}", *cells, f" mean {np.mean(gaps):.4f} in {spent:.1f} s", flush=True)


if __name__ == "__main__":
    typer.run(main)
