"""A user's features, and what computing them cost: a row for each instance."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError
from l2o_envs.core.problem import PathLike
from l2o_envs.scenarios.files.arff import read_arff
from l2o_envs.scenarios.files.aslib import AGAIN
from l2o_envs.scenarios.files.assembly import Block, averaged, numbered
from l2o_envs.scenarios.files.sheet import BLANKS, Sheet, places
from l2o_envs.scenarios.files.spreadsheet import (
    UNFINISHED,
    find_instances,
    instances_and_rest,
    read_sheet,
)
from l2o_envs.scenarios.menu import Menu

FOLD = "fold", "cvfold"
_REPETITION = "repetition", "seed"
_WORDS = BLANKS | UNFINISHED | {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}


class NewInstances(NamedTuple):
    """Instances to choose solvers for.

    Attributes
    ----------
    values
        By instance, in the order of ``menu.features``. NaN is a missing value.
    absent
        The features that the file has no column for.
    """

    names: list[str]
    values: Floats
    absent: tuple[str, ...]


def read_features(path: PathLike, menu: Menu) -> NewInstances:
    """Read a menu's features from a CSV or ARFF file, by name. Other columns are passed over.

    The instances keep the file's order. Where no column names them, they count from 1.
    """
    path = Path(path)
    sheet = read_arff(path) if ".arff" in path.name.lower() else read_sheet(path)
    wanted = [
        name.removesuffix(AGAIN + group.name) for group in menu.groups for name in group.features
    ]
    found = places(wanted, sheet.titles)
    columns = [column for column in found if column is not None]
    values = sheet.numbers(columns, _WORDS)
    key = find_instances(sheet)
    if key is None or key in columns:
        names = [str(row + 1) for row in range(len(values))]
    else:
        block = _by_instance(sheet, key, columns, values)
        names = list(dict.fromkeys(sheet.labels(key)))
        values = block.beside(block._replace(names=names))
    table = np.full((len(names), len(found)), np.nan)
    table[:, [column is not None for column in found]] = values
    absent = (name for name, column in zip(menu.features, found, strict=True) if column is None)
    return NewInstances(names, np.where(np.isinf(table), np.nan, table), tuple(absent))


def feature_block(sheet: Sheet) -> Block:
    """Take every column that has no other role for a feature."""
    key, columns = instances_and_rest(sheet, sheet.find(*_REPETITION), sheet.find(*FOLD))
    return _by_instance(sheet, key, columns, sheet.numbers(columns, _WORDS))


def feature_columns(sheet: Sheet, listed: str) -> list[int]:
    """The columns among some runs that a list such as ``Rows,mst_*`` names."""
    rest = instances_and_rest(sheet)[1]
    titles = [sheet.titles[column] for column in rest]
    columns = set()
    for name in map(str.strip, listed.split(",")):
        pattern = name.casefold().replace("[", "[[]")
        found = {
            column
            for column, title in zip(rest, titles, strict=True)
            if fnmatchcase(title.casefold(), pattern)
        }
        if not found:
            known = ", ".join(titles[:20])
            raise InputError(f"{name!r} is no file, and no column of {sheet.path}: {known}")
        columns |= found
    return sorted(columns)


def inline_feature_block(sheet: Sheet, columns: Sequence[int]) -> Block:
    """Take features that stand beside the runs, where an instance may have many rows."""
    return averaged(sheet, instances_and_rest(sheet)[0], columns, sheet.numbers(columns, _WORDS))


def cost_block(sheet: Sheet) -> Block:
    """Take every column that has no other role for a cost."""
    key, columns = instances_and_rest(sheet, sheet.find(*_REPETITION), sheet.find(*FOLD))
    costs = sheet.numbers(columns)
    sheet.refuse((costs < 0) | np.isinf(costs), columns, "is no cost")
    return _by_instance(sheet, key, columns, costs)


def _by_instance(sheet: Sheet, key: int, columns: Sequence[int], values: Floats) -> Block:
    """One row for each instance. Only a column of repetitions allows the file more."""
    identity = [column for column in (key, sheet.find(*_REPETITION)) if column is not None]
    sheet.refuse_repeats(key, *(numbered(sheet.labels(column))[1] for column in identity))
    return averaged(sheet, key, columns, values)
