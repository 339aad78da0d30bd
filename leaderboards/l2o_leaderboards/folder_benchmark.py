"""A user's own folder of instances as a benchmark, with the references that lie in it."""

import re
from pathlib import Path

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import read_lines
from l2o_envs.core.folders import read_each
from l2o_envs.core.problem import OPTIMA, visible_files
from l2o_envs.core.tables import Row, is_value, numbers, split_rows
from l2o_envs.problems import problem_for
from l2o_leaderboards.benchmark import Benchmark, Case

_REFERENCE = re.compile("opt|best|bks|reference|objective", re.IGNORECASE)


def folder_benchmark(folder: Path, named: str | None) -> Benchmark:
    """The benchmark of a folder's files, for the problem that is named or that they tell."""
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
