"""Finding the selection scenario that a name or a path stands for."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from l2o_envs.core.errors import InputError, choose
from l2o_envs.core.problem import PathLike
from l2o_envs.scenarios.files.aslib import files_in, read_aslib
from l2o_envs.scenarios.files.assembly import Objective
from l2o_envs.scenarios.files.csv_runs import read_runs
from l2o_envs.scenarios.files.sheet import plain
from l2o_envs.scenarios.table import RunTable
lazy from l2o_envs.scenarios.recording import Recording

#: The tables that come with the package.
RECORDED = {
    "tsp": "l2o_envs.scenarios.tsp.recording:RECORDING",
    "knapsack": "l2o_envs.scenarios.knapsack.recording:RECORDING",
}

_ASLIB = {"description.txt", "algorithm_runs.arff"}
#: What the CSV files of a folder may be called.
_STEMS = {
    "runs": {"runs", "algorithmruns", "runtime", "runtimes", "times", "performance", "results"},
    "features": {"features", "featurevalues", "instancefeatures"},
    "costs": {"costs", "featurecosts", "featuretimes"},
}


def load_scenario(
    source: RunTable | PathLike,
    *,
    features: PathLike | None = None,
    costs: PathLike | None = None,
    cutoff: float | None = None,
    objective: Objective | None = None,
    fewest_solvers: int = 2,
) -> RunTable:
    """Take a table, the name of one of ours, an ASlib folder or CSV files.

    Parameters
    ----------
    source
        For CSV files: the file of the runs, or a folder with ``runs.csv`` and perhaps
        ``features.csv`` and ``costs.csv``.
    features, costs
        CSV files that go with CSV runs, in place of any in the folder.
    cutoff
        The cutoff of CSV runs. It lowers that of any other scenario.
    objective
        What CSV runs hold, if not runtimes. Any other scenario knows its own.
    fewest_solvers
        That files must have: two for a selection, and one for an instance space.
    """
    table = _recorded(source, cutoff)
    if table is None:
        table = _from_csv(Path(str(source)), features, costs, cutoff, objective or "runtime")
    elif features is not None or costs is not None:
        raise InputError(f"{table.name} has its own features and costs")
    else:
        table = _restated(table, cutoff, objective)
    return table if isinstance(source, RunTable) else with_choice(table, source, fewest_solvers)


def with_choice(table: RunTable, source: object, fewest: int = 2) -> RunTable:
    """Refuse a user's data if it has too few solvers, which is likely a mistake."""
    if (solvers := len(table.menu.solvers)) < fewest:
        raise InputError(f"{source}: selection needs at least {fewest} solvers, not {solvers}")
    return table


def recording_of(name: str) -> Recording:
    """Load one of our scenarios, with the means to record it again."""
    recording: Recording = resolve_name(choose("scenario", name, RECORDED))
    return recording


def has_runs(folder: Path) -> bool:
    """Whether a folder holds a scenario."""
    files = files_in(folder)
    return bool(files.keys() & _ASLIB or _file_of("runs", files))


def _recorded(source: RunTable | PathLike, cutoff: float | None) -> RunTable | None:
    """The scenario, unless the source is CSV files."""
    if isinstance(source, RunTable):
        return source
    if str(source) in RECORDED:
        return recording_of(str(source)).table
    path = Path(source)
    if not path.exists():
        names = ", ".join(RECORDED)
        raise InputError(f"{path} is no file, no folder and none of our scenarios: {names}")
    if not path.is_dir():
        return read_aslib(path.parent, cutoff) if path.name.lower() in _ASLIB else None
    files = files_in(path)
    is_aslib = files.keys() >= _ASLIB or (files.keys() & _ASLIB and not _file_of("runs", files))
    return read_aslib(path, cutoff) if is_aslib else None


def _restated(table: RunTable, cutoff: float | None, objective: Objective | None) -> RunTable:
    own = "runtime" if table.menu.cutoff else "maximize" if table.menu.maximize else "minimize"
    if objective not in (None, own):
        raise InputError(f"the objective of {table.name} is {own!r}, not {objective!r}")
    return table if cutoff is None else table.with_cutoff(cutoff)


def _from_csv(
    path: Path,
    features: PathLike | None,
    costs: PathLike | None,
    cutoff: float | None,
    objective: Objective,
) -> RunTable:
    if not path.is_dir():
        return read_runs(path, features, costs, cutoff=cutoff, objective=objective)
    files = files_in(path)
    if (runs := _file_of("runs", files)) is None:
        raise InputError(f"{path} has neither runs.csv nor an ASlib scenario's description.txt")
    features = features or _file_of("features", files)
    if objective == "runtime":
        costs = costs or _file_of("costs", files)
    table = read_runs(runs, features, costs, cutoff=cutoff, objective=objective)
    return replace(table, name=path.resolve().name)


def _file_of(role: str, files: Mapping[str, Path]) -> Path | None:
    found = [
        path
        for name, path in files.items()
        if name.endswith((".csv", ".tsv")) and plain(Path(name).stem) in _STEMS[role]
    ]
    if len(found) > 1:
        raise InputError(f"both {found[1]} and {found[0]} may hold the {role}; name the files")
    return found[0] if found else None
