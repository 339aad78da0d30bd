"""What ``l2o solve --seconds 10`` finds on the public graphs, beside the best known.

python perf/graphs.py gset      # 90 s
python perf/graphs.py dimacs    # up to 10 s a graph; it stops at the known cover
python perf/graphs.py large     # 40 s, on generated graphs of 100,000 vertices

The DIMACS graphs and their optima.csv must be in $L2O_DATA/graphs/dimacs.
"""

import csv
import os
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import typer

from l2o_envs import Budget, GraphInstance, read, score
from l2o_envs.core.jit import now
from l2o_envs.problems.graph.problem import VERTEX_COVER
from l2o_leaderboards import solve
from l2o_leaderboards.catalog import BENCHMARKS

app = typer.Typer(help=__doc__, add_completion=False, rich_markup_mode=None)


def run(graph: GraphInstance, problem: str, agent: str, seed: int, budget: Budget) -> float:
    start = now()
    found = score(graph, solve(graph, agent, seed, budget, problem).solution, problem)
    print(f"{graph.name:<30}{agent:<16}{found:>8.0f} in {now() - start:5.2f} s", end="")
    return found


@app.command()
def gset(agent: str = "auto", seconds: float = 10, seed: int = 0) -> None:
    gaps = []
    for case in BENCHMARKS["gset"].cases():
        found = run(case.instance, "maxcut", agent, seed, Budget(seconds=seconds))
        gaps.append(100 * (1 - found / case.reference))
        print(f", best known {case.reference:.0f}: {gaps[-1]:.3f}%", flush=True)
    print(f"Mean gap {fmean(gaps):.3f}%, largest {max(gaps):.3f}%")


@app.command()
def dimacs(agent: str = "auto", seconds: float = 10, seed: int = 0, stop: bool = True) -> None:
    """With --no-stop the known cover is no target, and so each run takes its seconds."""
    excesses = []
    for graph, known in known_covers():
        budget = Budget(seconds=seconds, target=known if stop else None)
        excesses.append(run(graph, "vertex-cover", agent, seed, budget) - known)
        print(f", known {known}", flush=True)
    print(f"{excesses.count(0)} of {len(excesses)} reached; at most {max(excesses):.0f} more")


def known_covers() -> Iterator[tuple[GraphInstance, int]]:
    folder = Path(os.environ["L2O_DATA"], "graphs", "dimacs")
    for row in csv.DictReader((folder / "optima.csv").read_text().splitlines()):
        own, other = row["min_vertex_cover"], row["min_vertex_cover_of_complement"]
        yield (
            read(folder / row["file"], "dimacs" if own else "dimacs-complement"),
            int(own or other),
        )


@app.command()
def large(n: int = 100_000, seconds: float = 10, seed: int = 0) -> None:
    for name in "barabasi-albert", "erdos-renyi":
        graph = VERTEX_COVER.generate(n, 1, name, seed)[0].replace(name=name)
        for agent in "annealing", "edge-weighting":
            run(graph, "vertex-cover", agent, seed, Budget(seconds=seconds))
            print(flush=True)


if __name__ == "__main__":
    app()
