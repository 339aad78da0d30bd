"""A user's runs: a column for each solver (wide form) or a row for each run (long form)."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.errors import InputError
from l2o_envs.core.problem import PathLike
from l2o_envs.scenarios.files.assembly import (
    Block,
    Objective,
    assemble,
    check_objective,
    check_table_size,
    numbered,
    tabulate,
)
from l2o_envs.scenarios.files.csv_features import (
    FOLD,
    cost_block,
    feature_block,
    feature_columns,
    inline_feature_block,
)
from l2o_envs.scenarios.files.grouping import grouped
from l2o_envs.scenarios.files.sheet import BLANKS, Sheet, plain
from l2o_envs.scenarios.files.spreadsheet import (
    SOLVER,
    UNFINISHED,
    instances_and_rest,
    is_text,
    read_sheet,
)
from l2o_envs.scenarios.table import RunTable

_SEED = "repetition", "seed", "rep", "repeat", "trial", "run"
_RUNTIMES = {"runtime", "runningtime", "time", "cputime", "walltime", "seconds", "elapsed", "par10"}
_QUALITIES = {"quality", "accuracy", "score", "objective", "obj", "error", "loss", "gap"}
_EITHER = {"cost", "performance", "value"}
_NO_SOLVERS = {
    *("vbs", "oracle", "virtualbest", "best", "min", "max", "mean", "average", "sum", "total"),
    *("cutoff", "timeout", "timelimit"),
}
_SOLVED = {
    *("ok", "solved", "success", "finished", "done", "complete", "completed", "optimal"),
    *("optimum", "infeasible", "sat", "unsat", "satisfiable", "unsatisfiable"),
}
_YES, _NO = {"1", "1.0", "true", "yes"}, {"0", "0.0", "false", "no"}
#: The titles of a status column, its words for a finished run, and those for an unfinished one.
_STATUSES = (
    (("status", "runstatus", "outcome"), _SOLVED, set(UNFINISHED)),
    (("solved", "success", "finished"), _YES, _NO),
    (("timedout", "censored", "crashed", "crash", "failed", "timeout", "memout"), _NO, _YES),
)
_WORTH = "put in what a failure is worth"
#: Such a column may instead hold the limit itself.
_LIMITS = {"timeout", "memout"}
#: A run that ended thus may still have a quality: the best that it had found by then.
_OUT_OF_TIME = {"timeout", "timedout", "timed out", "timelimit", "time limit", "to", "censored"}


def read_runs(
    runs: PathLike,
    features: PathLike | None = None,
    costs: PathLike | None = None,
    *,
    cutoff: float | None = None,
    objective: Objective = "runtime",
) -> RunTable:
    """Read CSV files of runs, of features and of what the features cost.

    Instances and solvers are sorted by name, so the order of the rows changes nothing.

    Parameters
    ----------
    features
        A file, or else titles of columns among the runs, as in ``"Rows,mst_*"``.
    cutoff
        When runs were given up. It may be left out only if every run finished.
    objective
        Whether the results are runtimes, or a quality to minimize or to maximize.
    """
    check_objective(objective, cutoff, costs)
    sheet = read_sheet(Path(runs))
    apart = features is not None and Path(features).exists()
    inline = [] if features is None or apart else feature_columns(sheet, str(features))
    results = _results(sheet, inline, cutoff, objective)
    folds = _folds(sheet, results)
    measured = paid = None
    if inline:
        measured = inline_feature_block(sheet, inline)
    elif features is not None:
        if sheet.path.samefile(features):
            raise InputError(
                f"{features}: its runs would count as features; give the titles of the features' "
                "columns instead, as in --features Rows,Density"
            )
        sheet = read_sheet(Path(features))
        measured = feature_block(sheet)
        folds = _folds(sheet, results) if folds is None else folds
    if costs is not None:
        paid = cost_block(read_sheet(Path(costs)))
    name = Path(runs).name.partition(".")[0]
    groups = grouped(results, measured, paid)
    return assemble(name, results, groups, folds, cutoff=cutoff, objective=objective)


def _results(
    sheet: Sheet, features: list[int], cutoff: float | None, objective: Objective
) -> Block:
    solver, seed = sheet.find(*SOLVER), sheet.find(*_SEED)
    key, rest = instances_and_rest(sheet, solver, seed, sheet.find(*FOLD), *features)
    labels = sheet.labels(key)
    check_table_size(str(sheet.path), len(set(labels)), len(rest) if solver is None else 1, 0)
    names, rows = numbered(labels)
    seeds = np.zeros_like(rows) if seed is None else numbered(sheet.labels(seed))[1]
    if solver is None:
        sheet.refuse_repeats(key, rows, seeds)
        columns, finished = _solver_columns(sheet, rest), None
        titles, places = numbered([sheet.titles[column] for column in columns])
        places = np.tile(places, len(rows))
    else:
        titles, places = numbered(sheet.labels(solver))
        if seed is not None:
            sheet.refuse_repeats(key, rows, places, seeds)
        statuses = _finished(sheet, rest)
        columns = [_result_column(sheet, [c for c in rest if c not in statuses], objective)]
        finished = np.all(list(statuses.values()), axis=0) if statuses else None
        for column, fine in statuses.items() if objective != "runtime" else ():
            if plain(sheet.titles[column]) not in _OUT_OF_TIME | {"solved"}:
                failed = ~(fine[:, 0] | sheet.among(column, _OUT_OF_TIME))
                sheet.refuse(failed, [column], f"marks a failed run; {_WORTH}, and drop the mark")
    if objective == "runtime":
        values = _runtimes(sheet, columns, finished, cutoff)
    else:
        values = sheet.numbers(columns)
        sheet.refuse(~np.isfinite(values), columns, f"is no quality; {_WORTH}")
    rows, seeds = rows.repeat(len(columns)), seeds.repeat(len(columns))
    runs = tabulate(str(sheet.path), (names, rows), (titles, places), seeds, values.ravel())
    if (absent := np.isnan(runs.values[:, :, 0])).any():
        row, place = np.argwhere(absent)[0]
        raise InputError(f"{sheet.path} has no run of {titles[place]!r} on {names[row]!r}")
    return runs


def _solver_columns(sheet: Sheet, columns: list[int]) -> list[int]:
    for title in (sheet.titles[column] for column in columns):
        if plain(title) in _NO_SOLVERS | _RUNTIMES:
            raise InputError(
                f"{sheet.path}: the column {title!r} would count as a solver; remove or rename "
                "it, or call the column of the solvers' names 'solver'"
            )
    solvers = [column for column in columns if not is_text(sheet, column)]
    if len(solvers) < 2:  # then the words stand where results should, and are named as the fault
        return columns
    if texts := [repr(sheet.titles[column]) for column in columns if column not in solvers]:
        remark = f"{sheet.path}: left out {', '.join(texts[:10])}, as holding text and no results."
        logging.getLogger(__name__).warning(remark)
    return solvers


def _result_column(sheet: Sheet, columns: Sequence[int], objective: Objective) -> int:
    """The one column whose title suits the objective, or else the only one that is left."""
    left = {column: plain(sheet.titles[column]) for column in columns}
    suited = _RUNTIMES if objective == "runtime" else _QUALITIES
    named = ([c for c in left if left[c] in titles] for titles in (suited, _EITHER))
    found = next(filter(None, named), list(left))
    listed = ", ".join(repr(sheet.titles[column]) for column in found[:10])
    if len(found) != 1:
        title = "runtime" if objective == "runtime" else "quality"
        raise InputError(
            f"{sheet.path}: one column must hold the results, but there are {listed or 'none'}; "
            f"keep just one, and call it {title!r}"
        )
    if objective == "runtime" and left[found[0]] in _QUALITIES:
        raise InputError(
            f"{sheet.path}: {listed} is no runtime; say whether to minimize or maximize it "
            "(--objective)"
        )
    return found[0]


def _finished(sheet: Sheet, columns: Sequence[int]) -> dict[int, Array]:
    """For each column that tells, by its title or else by its words: which runs finished."""
    words = {
        column: (good, bad)
        for column in columns
        for titles, good, bad in _STATUSES
        if (title := plain(sheet.titles[column])) in titles
        and (title not in _LIMITS or sheet.among(column, good | bad).all())
    }
    if not words:
        telling = (column for column in columns if sheet.among(column, _SOLVED).any())
        words = dict.fromkeys(telling, _STATUSES[0][1:])
    for column, (good, bad) in words.items():
        cause = "is no status like ok or timeout" if good is _SOLVED else "is not true or false"
        sheet.refuse(~sheet.among(column, good | bad), [column], cause)
    return {column: sheet.among(column, good)[:, None] for column, (good, _) in words.items()}


def _runtimes(
    sheet: Sheet, columns: Sequence[int], finished: Array | None, cutoff: float | None
) -> Floats:
    """Runtimes, infinite where a word, a ``>``, a status or the cutoff says unfinished."""
    bounds = np.strings.startswith(sheet.cells, ">")[:, columns]
    bare = sheet.stripped(">= ") if bounds.any() else sheet
    values = bare.numbers(columns, BLANKS | UNFINISHED)
    limit = cutoff or np.inf
    if cutoff is not None:
        cause = f"was given up before the cutoff of {cutoff:g}; lower the cutoff"
        sheet.refuse(bounds & (values < cutoff), columns, cause)
    if finished is None:
        finished = values < limit  # a timeout is often logged as the cutoff itself
    else:
        sheet.refuse(finished & np.isnan(values), columns, "is no runtime, but the run finished")
    cause = "is negative; write timeout for a run that did not finish"
    sheet.refuse(finished & (values < 0), columns, cause)
    values[bounds | ~finished] = np.inf
    if cutoff is None:
        cause = "belongs to an unfinished run; give the cutoff that the runs had (--cutoff)"
        sheet.refuse(np.isinf(values), columns, cause)
    return values


def _folds(sheet: Sheet, runs: Block) -> Ints | None:
    if (column := sheet.find(*FOLD)) is None:
        return None
    names, rows = numbered(sheet.labels(instances_and_rest(sheet)[0]))
    labels, folds = numbered(sheet.labels(column))
    if len(labels) < 2:
        raise sheet.fault(0, column, "all instances are in this one fold")
    firsts = folds[np.unique(rows, return_index=True)[1]]
    sheet.refuse(folds != firsts[rows], [column], "is not the fold that the instance had before")
    return Block(str(sheet.path), names, ["fold"], firsts.astype(float)).beside(runs).astype(int)
