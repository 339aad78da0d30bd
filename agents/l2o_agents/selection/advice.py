"""What a fitted selector would do with the new instances of some files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from l2o_agents.selection.selector import Selector
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.problem import Instance
from l2o_envs.problems import claimant
from l2o_envs.scenarios.catalog import RECORDED, recording_of
from l2o_envs.scenarios.files.csv_features import read_features
from l2o_envs.scenarios.menu import Menu
from l2o_envs.scenarios.selection import LiveScenario


class Advice(NamedTuple):
    """The one solver to take for an instance, and the selector's steps until one solves it."""

    instance: str
    solver: str
    plan: list[str]


class _New(NamedTuple):
    name: str
    features: dict[str, Any]
    instance: Instance | None = None


def advise(selector: object, files: Sequence[Path], features: Path | None = None) -> list[Advice]:
    """``files`` hold features, or instances if the selector is for a scenario that can run live."""
    if not isinstance(selector, Selector):
        raise InputError("this model is no selector")
    menu = selector.menu
    ours = (each.live for each in map(recording_of, RECORDED) if _alike(each.menu, menu))
    live = next(ours, None)
    if not files and features is None:
        raise InputError(f"name a file of {'instances' if live else 'features'}")
    advice = []
    for path in [*files, *filter(None, [features])]:
        found = _measured(live, menu, path) if live and path is not features else _read(menu, path)
        for name, values, instance in list(found):
            with blame(path):
                plan = map(menu.describe, selector.plan(values, instance))
                (solver,) = selector.predict([instance] if selector.reads_instances else values)
            advice.append(Advice(name, str(solver), list(plan)))
    return advice


def _alike(one: Menu, other: Menu) -> bool:
    return (one.solvers, one.features) == (other.solvers, other.features)


def _read(menu: Menu, path: Path) -> Iterator[_New]:
    names, rows, absent = read_features(path, menu)
    for name, row in zip(names, rows, strict=True):
        pairs = zip(menu.features, row, strict=True)
        yield _New(name, {feature: value for feature, value in pairs if feature not in absent})


def _measured(live: type[LiveScenario], menu: Menu, path: Path) -> Iterator[_New]:
    try:
        instances = live.problem.instances(path)
    except InputError as error:
        if path.suffix.lower() == ".csv":
            raise InputError(f"{error}; a file of features goes after --features") from None
        if path.exists() and (owner := claimant(path)) and owner is not live.problem:
            raise InputError(
                f"{path}: this is for {owner.name}, but the selector is for {live.problem.name}"
            ) from None
        raise
    for instance in instances:
        scenario = live(menu, [instance])
        row = np.concatenate(
            [scenario.measure(0, group).values for group in range(len(menu.groups))]
        )
        yield _New(instance.name, dict(zip(menu.features, row, strict=True)), instance)
