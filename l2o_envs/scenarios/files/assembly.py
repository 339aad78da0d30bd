"""The step that all readers share: from runs, features and costs to a checked ``RunTable``."""

import hashlib
import math
import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.errors import InputError, blame, check_positive, choose
from l2o_envs.core.settings import plain_errors
from l2o_envs.scenarios.files.sheet import MAX_CELLS, Sheet, repeated
from l2o_envs.scenarios.menu import FeatureGroup, Menu
from l2o_envs.scenarios.table import RunTable

type Objective = Literal["runtime", "minimize", "maximize"]

FOLDS = 10
MAX_INSTANCES = 1_000_000
MAX_SOLVERS = 1_000
MAX_FEATURES = 5_000
MAX_REPETITIONS = 1_000


class Block(NamedTuple):
    """Numbers by instance and title, and where they come from.

    A block of runs has the solvers for titles, and repetitions on a third axis.
    """

    source: str
    names: Sequence[str]
    titles: Sequence[str]
    values: Floats

    def beside(self, runs: Block) -> Floats:
        """The rows in the order of the runs, which must be of the same instances."""
        if self.names == runs.names:
            return self.values
        for block, other in (self, runs), (runs, self):
            if (twice := repeated(block.names)) is not None:
                raise InputError(f"{block.source}: the instance {twice!r} is listed twice")
            if missing := sorted(set(other.names) - set(block.names)):
                more = f" and {len(missing) - 3:,} more" if len(missing) > 3 else ""
                listed = ", ".join(map(repr, missing[:3])) + more
                raise InputError(f"{block.source} has no row for {listed}; {other.source} has")
        rows = {name: row for row, name in enumerate(self.names)}
        return self.values[[rows[name] for name in runs.names]]


class Features(NamedTuple):
    """The groups, and a ``RunTable``'s arrays on them. Costs and presolving default to none."""

    groups: Sequence[FeatureGroup]
    values: Floats
    costs: Floats | float = 0.0
    presolved: Array | bool = False


def numbered(labels: Sequence[str]) -> tuple[list[str], Ints]:
    """The distinct labels, with ``a2`` before ``a10``, and each label's place among them."""

    def padded(label: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), label), label

    places = {label: place for place, label in enumerate(sorted(set(labels), key=padded))}
    return list(places), np.fromiter(map(places.__getitem__, labels), np.int64, len(labels))


def tabulate(
    source: str,
    instances: tuple[list[str], Ints],
    solvers: tuple[list[str], Ints],
    seeds: Ints,
    values: Floats,
) -> Block:
    """Arrange single runs by instance, solver and repetition. A pair without a run gets NaN.

    Pairs with fewer repetitions than others repeat theirs a whole number of times, which keeps
    every mean exact. The order of the runs does not matter.
    """
    (names, rows), (titles, columns) = instances, solvers
    check_table_size(source, len(names), len(titles), 1)
    pairs = rows * len(titles) + columns
    counts = np.bincount(pairs, minlength=len(names) * len(titles))
    repetitions = math.lcm(*np.unique(counts[counts > 0]).tolist())
    if repetitions > MAX_REPETITIONS or repetitions * len(counts) > MAX_CELLS:
        rarest = np.bincount(counts)[counts[pairs]].argmin()
        raise InputError(
            f"{source}: {titles[columns[rarest]]} has {counts[pairs[rarest]]:,} runs on "
            f"{names[rows[rarest]]}; the least common multiple of all such counts must be at "
            f"most {min(MAX_REPETITIONS, MAX_CELLS // len(counts)):,}"
        )
    ordered = np.append(values[np.lexsort((values, seeds, pairs))], np.nan)
    first = np.where(counts, counts.cumsum() - counts, -1)
    table = ordered[first[:, None] + np.arange(repetitions) % np.maximum(counts, 1)[:, None]]
    return Block(source, names, titles, table.reshape(len(names), len(titles), repetitions))


def averaged(sheet: Sheet, key: int, columns: Iterable[int], values: Floats) -> Block:
    """Each instance's mean over its repetitions, of the values that are known."""
    names, rows = numbered(sheet.labels(key))
    known = np.isfinite(values)
    sums, counts = np.zeros((2, len(names), values.shape[1]))
    np.add.at(sums, rows, np.where(known, values, 0))
    np.add.at(counts, rows, known.astype(float))
    means = sums / np.where(counts, counts, np.nan)
    return Block(str(sheet.path), names, [sheet.titles[column] for column in columns], means)


def assemble(
    name: str,
    runs: Block,
    features: Features,
    folds: Ints | None,
    *,
    cutoff: float | None,
    objective: Objective,
    unit: str = "",
) -> RunTable:
    """Make the table. An unfinished run is infinite, and ``folds`` may be any numbers."""
    count = len(runs.names)
    check_table_size(runs.source, count, len(runs.titles), features.values.shape[1])
    shape = count, len(features.groups)
    timed = objective == "runtime"
    costs = np.full(shape, np.nan_to_num(features.costs) if timed else 0.0)
    presolved = np.full(shape, features.presolved if timed else False, bool)
    values = np.where(np.isfinite(features.values), features.values, np.nan)
    folds = folds_by_name(runs.names) if folds is None else np.unique(folds, return_inverse=True)[1]
    with blame(runs.source), plain_errors():
        if uncapped := timed and cutoff is None:
            _check_needs_no_cutoff(runs, costs)
        menu = Menu(
            solvers=tuple(runs.titles),
            groups=tuple(features.groups),
            cutoff=cutoff,
            unit=unit,
            maximize=objective == "maximize",
        )
        arrays = runs.values, values, costs, presolved, folds + 1
        return RunTable(name, menu, runs.names, *arrays, uncapped=uncapped)


def check_objective(objective: str, cutoff: float | None, costs: object) -> None:
    """Refuse arguments that contradict each other, before any file is read."""
    choose("objective", objective, dict.fromkeys(get_args(Objective.__value__)))
    if objective != "runtime" and (cutoff is not None or costs is not None):
        raise InputError(f"a cutoff and feature costs belong to runtimes, not to {objective!r}")
    check_positive("the cutoff", cutoff)


def folds_by_name(names: Sequence[str]) -> Ints:
    """Deal instances out to folds, from 0, in the order of their names' hashes."""
    hashes = np.array([hashlib.sha256(name.encode()).digest() for name in names])
    return hashes.argsort(kind="stable").argsort() % FOLDS


def check_table_size(source: str, instances: int, solvers: int, features: int) -> None:
    """Refuse a table of runs that is too small or too large."""
    for kind, count, low, high in (
        ("instances", instances, 2, MAX_INSTANCES),
        ("solvers", solvers, 1, MAX_SOLVERS),
        ("features", features, 0, MAX_FEATURES),
        ("pairs of instance and solver", instances * solvers, 0, MAX_CELLS),
    ):
        if count < low:
            raise InputError(f"{source}: selection needs at least {low} {kind}, not {count}")
        if count > high:
            raise InputError(f"{source}: {count:,} {kind} are more than the limit of {high:,}")


def _check_needs_no_cutoff(runs: Block, costs: Floats) -> None:
    """Runtimes that show no sign of a cutoff can be minimised like a quality.

    A cutoff made up from them would tell a selector of the test instances' runtimes.
    """
    runtimes, slowest = runs.values, float(runs.values.max())
    advice = "give the cutoff that the runs had (--cutoff)"
    if slowest == math.inf:
        row, column, _ = np.argwhere(np.isinf(runtimes))[0]
        raise InputError(f"{runs.titles[column]} did not finish on {runs.names[row]}; {advice}")
    # Timeouts are logged at the limit or scattered just around it.
    tied, top, near = (np.count_nonzero(runtimes >= share * slowest) for share in (1, 0.99, 0.9))
    if tied >= 3 or top >= max(5, near / 2):
        raise InputError(f"{top:,} runs end at about {slowest:g}, as timeouts do; {advice}")
    if costs.any():
        raise InputError(f"feature costs count towards a cutoff; {advice}, or any that they meet")
