"""The table of benchmarks, and finding the one that a name or a folder stands for."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from l2o_envs.core.errors import InputError
from l2o_envs.core.plugins import Plugins
from l2o_envs.core.problem import PathLike
from l2o_envs.problems import PROBLEM_PLUGINS, PROBLEMS, problem_named
from l2o_leaderboards.benchmark import Benchmark
from l2o_leaderboards.crane_benchmarks import CRANE_BENCHMARK
from l2o_leaderboards.folder_benchmark import folder_benchmark
from l2o_leaderboards.graph_benchmarks import GRAPH_BENCHMARKS
from l2o_leaderboards.hardening.benchmarks import HARDENING_BENCHMARKS
from l2o_leaderboards.knapsack_benchmarks import KNAPSACK_BENCHMARK
from l2o_leaderboards.mip.branching import BRANCHING_BENCHMARK
from l2o_leaderboards.mip.heuristics import HEURISTIC_BENCHMARKS
from l2o_leaderboards.mip.pumps import PUMP_BENCHMARKS
from l2o_leaderboards.references import read_pins
from l2o_leaderboards.selection.benchmarks import SELECTION_BENCHMARKS
from l2o_leaderboards.tsp_benchmarks import TSP_BENCHMARKS
from l2o_leaderboards.tuning.benchmarks import TUNING_BENCHMARKS
from l2o_leaderboards.vrp_benchmarks import VRP_BENCHMARKS

_PINS = read_pins()
BENCHMARKS = {
    benchmark.name: replace(benchmark, sha256=_PINS.get((benchmark.name, benchmark.version)))
    for benchmark in (
        *TSP_BENCHMARKS,
        *SELECTION_BENCHMARKS,
        *TUNING_BENCHMARKS,
        *HARDENING_BENCHMARKS,
        *HEURISTIC_BENCHMARKS,
        BRANCHING_BENCHMARK,
        *PUMP_BENCHMARKS,
        *VRP_BENCHMARKS,
        KNAPSACK_BENCHMARK,
        CRANE_BENCHMARK,
        *GRAPH_BENCHMARKS,
    )
}
BENCHMARK_PLUGINS = Plugins("l2o.benchmarks", "benchmark", BENCHMARKS, Benchmark)


def all_benchmarks() -> dict[str, Benchmark]:
    """Ours, and then those of the installed plug-ins that work."""
    return BENCHMARKS | {name: find_benchmark(name) for name, _ in BENCHMARK_PLUGINS.working()}


def find_benchmark(source: Benchmark | PathLike, problem: str | None = None) -> Benchmark:
    """A benchmark of ours or of a plug-in by its name, or else the instance files of a folder.

    Where those do not tell their problem, give it, or write it after the folder: ``graphs:maxcut``.
    """
    found = source if isinstance(source, Benchmark) else _find(source, problem)
    if problem and problem_named(problem).name != found.problem_name:
        raise InputError(f"{found.name} is a benchmark for {found.problem_name}, not {problem}")
    return found


def _find(source: PathLike, problem: str | None) -> Benchmark:
    folder, _, ending = str(source).rpartition(":")
    if folder and (ending in PROBLEMS or ending in PROBLEM_PLUGINS) and Path(folder).is_dir():
        return folder_benchmark(Path(folder), ending)
    if isinstance(source, str) and source in BENCHMARK_PLUGINS:
        # Whatever it calls itself, its results bear the name that finds it again.
        return replace(cast(Benchmark, BENCHMARK_PLUGINS[source]), name=source)
    if (isinstance(source, str) and source in BENCHMARKS) or not Path(source).is_dir():
        return BENCHMARK_PLUGINS.choose(str(source), BENCHMARKS, "benchmark or folder")
    return folder_benchmark(Path(source), problem)
