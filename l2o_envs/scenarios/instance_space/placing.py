"""Placing new instances in a space, by their features."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.folders import read_each
from l2o_envs.scenarios.editing import editor_of
from l2o_envs.scenarios.files.csv_features import read_features
from l2o_envs.scenarios.instance_space.space import InstanceSpace
from l2o_envs.scenarios.menu import FeatureGroup, Menu


class Placed(NamedTuple):
    """New instances from one source, and a row of x and y for each."""

    source: str
    names: Sequence[str]
    coordinates: Floats


def label_of(source: Any) -> str:
    """What to call a set of instances."""
    return Path(source).resolve().name if isinstance(source, str | os.PathLike) else "instances"


def named_instances(problem: str, source: Any) -> list[tuple[str, Any]]:
    """A folder's instances go by their files, and those that have no name by their numbers."""
    rules = editor_of(problem).problem
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        return read_each(lambda path: (path.name, rules.read(path)), rules.files_in(Path(source)))
    return [(x.name or str(number), x) for number, x in enumerate(rules.instances(source))]


def measured(problem: str, instances: Sequence[Any], names: Sequence[str]) -> Floats:
    """A row of some of a problem's features for each instance."""
    rows = []
    for instance in instances:
        described = editor_of(problem).describe(instance, names)
        if unknown := [name for name in names if name not in described]:
            raise InputError(f"the space uses {unknown[0]!r}, which is no feature of {problem}")
        rows.append([described[name] for name in names])
    return np.array(rows, float)


def own_problem(space: InstanceSpace) -> str:
    """The problem whose features a space has."""
    if space.problem is None:
        raise InputError(
            "its features are not ours to compute, so only --place-features puts instances in it; "
            "make the space with 'l2o space --instances', or with --problem if they are named as "
            "ours"
        )
    return space.problem


def place_instances(space: InstanceSpace, source: Any) -> Placed:
    """Take instances, files or a folder."""
    with blame(space.name):
        problem = own_problem(space)
    names, instances = zip(*named_instances(problem, source), strict=True)
    rows = measured(problem, instances, space.projection.features)
    return Placed(label_of(source), names, space.projection(rows))


def place_features(space: InstanceSpace, path: Path) -> Placed:
    """Take a CSV or ARFF file with a row for each instance."""
    group = FeatureGroup(name="chosen", features=space.projection.features)
    names, rows, absent = read_features(path, Menu(solvers=("",), groups=(group,), cutoff=None))
    with blame(path):
        if absent:
            raise InputError(f"the space needs the feature {absent[0]!r}, which is absent")
    return Placed(path.name, names, space.projection(rows))
