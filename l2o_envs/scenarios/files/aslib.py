"""Scenarios in the format of ASlib, the algorithm selection library (Bischl et al., 2016)."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.files.arff import read_arff
from l2o_envs.scenarios.files.assembly import (
    Block,
    Features,
    assemble,
    averaged,
    numbered,
    tabulate,
)
from l2o_envs.scenarios.files.description import Description, read_description
from l2o_envs.scenarios.files.sheet import Sheet, places
from l2o_envs.scenarios.menu import FeatureGroup
from l2o_envs.scenarios.table import RunTable

#: A feature that a second step provides too is called ``feature@step`` there.
AGAIN = "@"
_ID = "instance_id", "instance"
_NOT_FAILED = {"ok", "presolved", "?"}


def read_aslib(folder: Path, cutoff: float | None = None) -> RunTable:
    """Read a scenario's folder. ``cutoff`` serves where the description gives none."""
    files = files_in(folder)
    for needed in "description.txt", "algorithm_runs.arff":
        if needed not in files:
            raise InputError(f"{folder}: an ASlib scenario needs {needed}")
    about = read_description(files["description.txt"])
    runs = _runs(read_arff(files["algorithm_runs.arff"]), about)
    folds = _folds(read_arff(files["cv.arff"]), runs) if "cv.arff" in files else None
    cutoff = about.cutoff or cutoff if about.objective == "runtime" else None
    features = _features(files, about.steps, runs)
    return assemble(
        about.name, runs, features, folds, cutoff=cutoff, objective=about.objective, unit="seconds"
    )


def files_in(folder: Path) -> dict[str, Path]:
    """A folder's files by their names in lower case, without any ``.gz``."""
    try:
        paths = sorted(path for path in folder.iterdir() if path.is_file())
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    return {path.name.lower().removesuffix(".gz"): path for path in reversed(paths)}


def _measurements(path: Path) -> Block:
    """Read feature values or costs, averaged over any repetitions."""
    sheet = read_arff(path)
    key, columns = _layout(sheet)
    return averaged(sheet, key, columns, sheet.numbers(columns))


def _layout(sheet: Sheet) -> tuple[int, list[int]]:
    """The column of the instances, and those of what was measured."""
    key = sheet.find(*_ID) or 0
    return key, sheet.others(key, sheet.find("repetition"))


def _repetitions(sheet: Sheet) -> Ints:
    column = sheet.find("repetition")
    return np.zeros(len(sheet.cells), int) if column is None else numbered(sheet.labels(column))[1]


def _runs(sheet: Sheet, about: Description) -> Block:
    key, columns = _layout(sheet)
    solver, status = sheet.column("algorithm"), sheet.find("runstatus", "status")
    measures = [sheet.titles[column] for column in columns if column not in (solver, status)]
    values = sheet.numbers([sheet.column(about.measure, *measures)])[:, 0]
    if about.objective == "runtime" and status is not None:
        values[~sheet.among(status, {"ok"})] = np.inf
    instances, solvers = numbered(sheet.labels(key)), numbered(sheet.labels(solver))
    runs = tabulate(str(sheet.path), instances, solvers, _repetitions(sheet), values)
    known = np.isfinite(runs.values)
    if about.objective == "runtime":
        runs.values[~known] = np.inf
    elif known.any():  # a missing quality counts as the worst on record
        worst = np.min if about.objective == "maximize" else np.max
        runs.values[~known] = worst(runs.values[known])
    return runs


def _folds(sheet: Sheet, runs: Block) -> Ints:
    """The folds of the first of the cross-validations."""
    names, rows = numbered(sheet.labels(_layout(sheet)[0]))
    folds = numbered(sheet.labels(sheet.column("fold")))[1]
    order = np.lexsort((_repetitions(sheet), rows))
    first = order[np.searchsorted(rows[order], np.arange(len(names)))]
    block = Block(str(sheet.path), names, ["fold"], folds[first].astype(float))
    return block.beside(runs).astype(int)


def _features(files: Mapping[str, Path], steps: Sequence[FeatureGroup], runs: Block) -> Features:
    if "feature_values.arff" not in files:
        return Features([], np.empty((len(runs.names), 0)))
    measured = _measurements(files["feature_values.arff"])
    groups, columns, owners = _groups(steps, measured.titles)
    values = measured.beside(runs)[:, columns]
    features = Features(groups, values)
    if path := files.get("feature_costs.arff"):
        features = features._replace(costs=_by_step(_measurements(path), groups, runs).clip(0))
    if path := files.get("feature_runstatus.arff"):
        sheet = read_arff(path)
        failed = _by_step(_share(sheet, _NOT_FAILED), groups, runs, absent=1) == 0
        values[failed[:, owners]] = np.nan
        presolved = _by_step(_share(sheet, {"presolved"}), groups, runs) > 0.5
        features = features._replace(presolved=presolved)
    return features


def _groups(
    steps: Sequence[FeatureGroup], titles: Sequence[str]
) -> tuple[list[FeatureGroup], list[int], list[int]]:
    """The steps with the features that have values, and each feature's column and step."""
    steps = steps or [FeatureGroup(name="all", features=tuple(titles))]
    groups: list[FeatureGroup] = []
    columns: list[int] = []
    owners: list[int] = []
    for step in steps:
        found = list(dict.fromkeys(c for c in places(step.features, titles) if c is not None))
        taken = set(columns)
        names = [f"{titles[c]}{AGAIN}{step.name}" if c in taken else titles[c] for c in found]
        columns += found
        owners += [len(groups)] * len(found)
        groups.append(step.model_copy(update={"features": tuple(names)}))
    return groups, columns, owners


def _share(sheet: Sheet, statuses: set[str]) -> Block:
    """By instance and step: the share of repetitions that ended with one of some statuses."""
    key, columns = _layout(sheet)
    ended = np.array([sheet.among(column, statuses) for column in columns], float)
    return averaged(sheet, key, columns, ended.reshape(-1, len(sheet.cells)).T)


def _by_step(block: Block, groups: Sequence[FeatureGroup], runs: Block, absent: int = 0) -> Floats:
    """A column for each step, filled with ``absent`` where the block has none."""
    padded = np.pad(block.beside(runs), ((0, 0), (0, 1)), constant_values=absent)
    columns = places([group.name for group in groups], block.titles)
    return padded[:, [-1 if column is None else column for column in columns]]
