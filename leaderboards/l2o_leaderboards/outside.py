"""Handing a benchmark's instances to an outside solver, and taking its solutions back."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike as OsPath
from pathlib import Path
from typing import Any

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import parse_json, read_lines
from l2o_envs.core.npy_files import read_array
from l2o_envs.core.problem import PathLike, Problem, visible_files
from l2o_leaderboards.batches import episode_of
from l2o_leaderboards.benchmark import Benchmark, Case
from l2o_leaderboards.catalog import find_benchmark
from l2o_leaderboards.entrants import profile_of
from l2o_leaderboards.submission import Submission, check_destination, checked_name

#: Of several files with an instance's name, one with such an ending is its solution.
_SOLUTION = re.compile(r".*\.(tour|sol)(\.gz)?", re.IGNORECASE)


def export_instances(
    benchmark: Benchmark | PathLike,
    folder: PathLike,
    *,
    split: str = "test",
    limit: int | None = None,
) -> list[Path]:
    """Write a benchmark's instances in their problem's standard format, into a new folder."""
    chosen = find_benchmark(benchmark)
    problem, cases = _problem(chosen), chosen.cases(split, limit)
    paths = [Path(folder, f"{stem}{problem.suffix}") for stem in _stems(chosen, split, cases)]
    if taken := next(filter(Path.exists, paths), None):
        raise InputError(f"{taken} exists already; choose another folder")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path, case in zip(paths, cases, strict=True):
        problem.write(path, case.instance)
    return paths


def collect_solutions(
    solutions: PathLike | Iterable[Any],
    benchmark: Benchmark | PathLike,
    *,
    split: str = "test",
    limit: int | None = None,
    name: str | None = None,
    track: str | None = None,
    training: str | None = None,
    seconds: float | None = None,
    hardware: str = "",
    out: PathLike | None = None,
) -> Submission:
    """Score solutions that were computed elsewhere. Other parameters are as for ``evaluate``.

    Parameters
    ----------
    solutions
        A folder with a file for each instance, named as ``export_instances`` names it. Or all
        solutions in the instances' order: as a list, an array, or a ``.json`` or ``.npy`` file.
    seconds, hardware
        The wall time that an instance took on average, and on what.
    """
    chosen = find_benchmark(benchmark)
    problem, cases = _problem(chosen), chosen.cases(split, limit)
    if out is not None:
        check_destination(Path(out), len(cases))
    path = Path(solutions) if isinstance(solutions, str | OsPath) else None
    name = checked_name(name or (path.resolve().stem if path else "solutions"))
    profile, episodes = profile_of(None, chosen, track, training), []
    if path and path.is_dir():
        files = list(_files(path, _stems(chosen, split, cases), problem))
        found = ((str(file), problem.read_solution(file)) for file in files)
    else:
        with blame(path or "solutions"):
            listed = _listed(_load(path) if path else solutions, len(cases), limit)
        found = (
            (f"{path or 'solutions'}, {x.name}", y) for x, y in zip(cases, listed, strict=True)
        )
    for case, (source, solution) in zip(cases, found, strict=True):
        with blame(source):
            episodes.append(episode_of(problem, case, problem.tidy(case.instance, solution)))
    result = Submission.of(
        chosen,
        cases,
        episodes,
        split=split,
        limit=limit,
        agent=name,
        seconds=seconds and seconds * len(cases),
        hardware=hardware,
        **profile._asdict(),
    )
    if out is not None:
        result.save(out)
    return result


def _problem(benchmark: Benchmark) -> Problem[Any]:
    benchmark.check_scored()
    if benchmark.environment is not None or not isinstance(benchmark.problem, Problem):
        raise InputError(
            f"{benchmark.name} is about how an agent plays {benchmark.environment}, "
            "so it cannot be solved elsewhere; enter a policy with --agent"
        )
    return benchmark.problem


def _stems(benchmark: Benchmark, split: str, cases: Sequence[Case]) -> list[str]:
    """Each case's name as that of a file. A numbered one says where it is from."""
    origin = benchmark.name if split == "test" else f"{benchmark.name}-{split}"
    names = (re.sub(r"^#(\d+)$", lambda x: f"{origin}-{x[1]:0>4}", case.name) for case in cases)
    return [re.sub(r"[/\\]", "-", name) for name in names]


def _files(folder: Path, stems: Sequence[str], problem: Problem[Any]) -> Iterator[Path]:
    """Each instance's solution. A file belongs to the longest name that it starts with."""
    named, wanted = defaultdict(list), set(map(str.lower, stems))
    for file in visible_files(folder):
        if not file.name.lower().removesuffix(".gz").endswith(problem.suffix):
            parts = file.name.lower().split(".")
            starts = (".".join(parts[:count]) for count in range(len(parts), 0, -1))
            named[next(filter(wanted.__contains__, starts), None)].append(file)
    if missing := [stem for stem in stems if stem.lower() not in named]:
        raise InputError(
            f"{folder}: there is no solution named {missing[0]}, with any ending "
            f"({len(missing):,} of {len(stems):,} are missing)"
        )
    for stem in stems:
        files = named[stem.lower()]
        files = [file for file in files if _SOLUTION.fullmatch(file.name)] or files
        if len(files) > 1:
            raise InputError(f"{folder}: {files[0].name} or {files[1].name} may be the solution")
        yield files[0]


def _load(path: Path) -> Any:
    if not path.exists():
        raise InputError("no such file or folder")
    name = path.name.lower().removesuffix(".gz")
    if name.endswith(".npy"):
        return read_array(path)[()]  # a lone number is no list
    if not name.endswith(".json"):
        raise InputError("give a folder of solutions, or all of them in one .json or .npy file")
    return parse_json("".join(read_lines(path)))


def _listed(solutions: Any, count: int, limit: int | None) -> list[Any]:
    if not isinstance(solutions, Iterable) or isinstance(solutions, str | dict):
        raise InputError("expected a list with a solution for each instance")
    listed = list(solutions)[:limit]
    if len(listed) != count:
        raise InputError(f"there are {len(listed):,} solutions for {count:,} instances")
    return listed
