"""The benchmarks on graphs: Barabási-Albert's, as Dai, Khalil et al. (2017) use them, and Gset."""

from functools import partial

from l2o_envs.core.problem import Problem
from l2o_envs.core.random import spawn_seeds
from l2o_envs.problems.graph.instance import GraphInstance
from l2o_envs.problems.graph.problem import MAXCUT, VERTEX_COVER
from l2o_leaderboards.benchmark import Benchmark
from l2o_leaderboards.splits import generated_splits, public_split


def _graphs(
    problem: Problem[GraphInstance], sizes: range, count: int, seed: int
) -> list[GraphInstance]:
    """Each graph's seed also draws its size."""
    draw, seeds = problem.distribution("barabasi-albert"), spawn_seeds(seed, count).reshape(-1, 1)
    return [draw(sizes[int(own[0]) % len(sizes)], own)[0] for own in seeds]


def _generated(
    name: str, summary: str, problem: Problem[GraphInstance], sizes: range, counts: tuple[int, int]
) -> Benchmark:
    splits = generated_splits(name, partial(_graphs, problem, sizes), *counts)
    summary = f"{counts[0]} Barabási-Albert graphs {summary}"
    return Benchmark(name, summary, problem.name, splits, tracks=True)


_SMALL, _LARGE = range(50, 101), range(1000, 1001)
GRAPH_BENCHMARKS = (
    _generated("vertex-cover", "of 50 to 100 vertices", VERTEX_COVER, _SMALL, (200, 100)),
    _generated("vertex-cover-1000", "of 1,000 vertices", VERTEX_COVER, _LARGE, (20, 8)),
    _generated("maxcut", "of 50 to 100 vertices, with weights", MAXCUT, _SMALL, (200, 100)),
    Benchmark(
        "gset",
        "10 Gset graphs of 800 to 5,000 vertices, against the best known cuts",
        MAXCUT.name,
        {"test": public_split("gset", 10, MAXCUT, "graphs/gset/{}.txt")},
        tracks=True,
    ),
)
