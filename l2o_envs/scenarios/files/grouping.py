"""Which features a column of costs pays for."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.files.assembly import Block, Features
from l2o_envs.scenarios.files.sheet import MAX_TITLE
from l2o_envs.scenarios.menu import FeatureGroup

_AFFIX = re.compile(r"^(cost|time)[\W_]+|[\W_]+(cost|time|seconds)$| *\(.*\)$")
_TOTALS = {"cost", "costs", "time", "runtime", "seconds", "total", "feature", "features"}
_FREE = -1


def grouped(runs: Block, features: Block | None, costs: Block | None) -> Features:
    """Make a group for each cost column, and a free one of the features that none covers."""
    if features is None or not features.titles:
        if costs is not None:
            raise InputError(f"{costs.source}: there are costs, but no features")
        return Features([], np.empty((len(runs.names), 0)))
    values = features.beside(runs)
    if costs is None:
        return Features([FeatureGroup(name="all", features=tuple(features.titles))], values)
    members: dict[int, list[int]] = defaultdict(list)
    for column, payer in enumerate(_payers(features.titles, costs)):
        members[payer].append(column)
    titles = [*costs.titles, "(free)"]
    groups = [
        FeatureGroup(name=titles[payer], features=tuple(features.titles[c] for c in columns))
        for payer, columns in members.items()
    ]
    paid = np.pad(costs.beside(runs), ((0, 0), (0, 1)))[:, list(members)]
    return Features(groups, values[:, np.concatenate(list(members.values()))], paid)


def _payers(features: Sequence[str], costs: Block) -> list[int]:
    """For each feature, the cost column with the longest title that its name begins with."""
    titles = [title.casefold() for title in costs.titles]
    stems = {_AFFIX.sub("", title[:MAX_TITLE]): column for column, title in enumerate(titles)}
    stems |= {title: column for column, title in enumerate(titles)}
    payers = [
        next((stems[start] for start in _beginnings(name.casefold()) if start in stems), _FREE)
        for name in features
    ]
    if len(titles) == 1 and (stems.keys() & _TOTALS or 0 not in payers):
        return [0] * len(features)
    if idle := set(range(len(titles))) - set(payers):
        raise InputError(
            f"{costs.source}: the column {costs.titles[min(idle)]!r} covers no feature; call it "
            "as a feature is called, or as some begin, such as 'mst' for mst_mean and mst_max"
        )
    return payers


def _beginnings(name: str) -> list[str]:
    """A name, and its parts up to each separator, longest first."""
    marks = re.finditer(r"[\W_]", name[:MAX_TITLE])
    return [name, *reversed([name[: mark.start()] for mark in marks])]
