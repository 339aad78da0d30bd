"""The table of benchmarks, and a user's own folder of instances as one."""

import re
from dataclasses import replace
from pathlib import Path
from typing import cast

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import read_lines
from l2o_envs.core.folders import read_each
from l2o_envs.core.plugins import Plugins
from l2o_envs.core.problem import OPTIMA, PathLike, visible_files
from l2o_envs.core.tables import Row, is_value, numbers, split_rows
from l2o_envs.problems import PROBLEM_PLUGINS, PROBLEMS, problem_for, problem_named
from l2o_leaderboards.benchmark import Benchmark, Case
from l2o_leaderboards.crane_benchmarks import CRANE_BENCHMARK
from l2o_leaderboards.graph_benchmarks import GRAPH_BENCHMARKS
from l2o_leaderboards.hardening.benchmarks import HARDENING_BENCHMARKS
from l2o_leaderboards.knapsack_benchmark import KNAPSACK_BENCHMARK
from l2o_leaderboards.mip.branching import BRANCHING_BENCHMARK
from l2o_leaderboards.mip.heuristics import HEURISTIC_BENCHMARKS
from l2o_leaderboards.mip.pumps import PUMP_BENCHMARKS
from l2o_leaderboards.references import read_pins
from l2o_leaderboards.selection.benchmarks import SELECTION_BENCHMARKS
from l2o_leaderboards.tsp_benchmarks import TSP_BENCHMARKS
from l2o_leaderboards.tuning.benchmarks import TUNING_BENCHMARKS
from l2o_leaderboards.vrp.neighborhoods import NEIGHBORHOOD_BENCHMARK
from l2o_leaderboards.vrp.public import PUBLIC_VRP_BENCHMARKS
from l2o_leaderboards.vrp.uniform import UNIFORM_VRP_BENCHMARK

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
        UNIFORM_VRP_BENCHMARK,
        *PUBLIC_VRP_BENCHMARKS,
        NEIGHBORHOOD_BENCHMARK,
        KNAPSACK_BENCHMARK,
        CRANE_BENCHMARK,
        *GRAPH_BENCHMARKS,
    )
}
BENCHMARK_PLUGINS = Plugins("l2o.benchmarks", "benchmark", BENCHMARKS, Benchmark)
_REFERENCE = re.compile("opt|best|bks|reference|objective", re.IGNORECASE)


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
        return _folder_benchmark(Path(folder), ending)
    if isinstance(source, str) and source in BENCHMARK_PLUGINS:
        # Whatever it calls itself, its results bear the name that finds it again.
        return replace(cast(Benchmark, BENCHMARK_PLUGINS[source]), name=source)
    if (isinstance(source, str) and source in BENCHMARKS) or not Path(source).is_dir():
        return BENCHMARK_PLUGINS.choose(str(source), BENCHMARKS, "benchmark or folder")
    return _folder_benchmark(Path(source), problem)


def _folder_benchmark(folder: Path, named: str | None) -> Benchmark:
    inner = [] if visible_files(folder) else sorted(folder.glob("[!.]*/"))  # one for each instance
    problem = problem_for(inner[0] if inner else folder, name=named)

    def cases(limit: int | None) -> list[Case]:
        paths = problem.files_in(folder)[:limit]
        instances = dict(read_each(lambda path: (path.name, problem.read(path)), paths))
        known = _optima(folder / OPTIMA, {file: x.name for file, x in instances.items()})
        if problem.maximize:  # choosing nothing is worth 0, so -1 marks an unknown optimum
            known = {file: value for file, value in known.items() if value > 0}
        return [Case(x.name, x, known.get(file)) for file, x in instances.items()]

    # The slash keeps a folder that is named like one of our benchmarks from passing for it.
    name = f"{folder.as_posix()}/" + f":{problem.name}" * bool(named)
    return Benchmark(name, "a folder of instances", problem.name, {"test": cases})


def _optima(path: Path, names: dict[str, str]) -> dict[str, float]:
    """Each file's reference, from the row with its name or else with that of its instance."""
    if not path.exists():
        return {}
    with blame(path):
        table = split_rows(read_lines(path))
        rows = [row for row in table if any(map(is_value, row.cells[1:]))]
        column = _reference_column(table, rows)
        known: dict[str, tuple[int, float]] = {}
        for row, (value,) in zip(rows, numbers(rows, [column]).tolist(), strict=True):
            line, first = known.setdefault(row.cells[0].lower(), (row.line, value))
            if first != value:
                raise InputError(f"line {row.line}: line {line} has another value for this name")
        known = {Path(name.removesuffix(".gz")).stem: x for name, x in known.items()} | known
        references = {}
        for file, name in names.items():
            if not (found := known.get(file.lower()) or known.get(name.lower())):
                raise InputError(f"no row has the name {name} followed by a number")
            line, references[file] = found
            if references[file] == 0:
                raise InputError(
                    f"line {line}: a gap to 0 is not defined; move {file} out of the folder, "
                    f"or {OPTIMA} to score by objective"
                )
    return references


def _reference_column(table: list[Row], rows: list[Row]) -> int:
    if not any(any(row.cells[2:]) for row in rows):
        return 1
    header = table[max(table.index(rows[0]) - 1, 0)].cells
    columns = [column for column, title in enumerate(header) if _REFERENCE.match(title)]
    if len(columns) != 1:
        raise InputError("cannot tell which column has the references; call it optimum")
    return columns[0]
