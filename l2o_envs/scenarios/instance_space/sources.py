"""Finding the space that a name or a path stands for, and the scenario behind a space."""

import os
from pathlib import Path
from typing import Any

from l2o_envs.core.errors import InputError
from l2o_envs.core.problem import PathLike
from l2o_envs.scenarios.catalog import RECORDED, has_runs, load_scenario
from l2o_envs.scenarios.instance_space.fitting import USUAL_FEATURES, Features, fit_space
from l2o_envs.scenarios.instance_space.space import SPACE_FILE, InstanceSpace
from l2o_envs.scenarios.selection import LiveScenario


def is_space(source: object) -> bool:
    """Whether it is a space, a ``space.json`` or its folder."""
    if isinstance(source, str | os.PathLike):
        return Path(source).name == SPACE_FILE or Path(source, SPACE_FILE).is_file()
    return isinstance(source, InstanceSpace)


def load_space(source: InstanceSpace | PathLike) -> InstanceSpace:
    """Take a space, its file or folder, or the name of one of our scenarios."""
    if isinstance(source, InstanceSpace):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a {type(source).__name__} is no instance space")
    if source in RECORDED and not is_space(source):
        table = load_scenario(source)
        return fit_space(table.name, Features.recorded(table), table, USUAL_FEATURES)
    if not (is_space(source) or Path(source).is_file()):
        raise InputError(
            f"{source} is no instance space; give a folder that 'l2o space' has filled, or one of "
            f"our scenarios: {', '.join(RECORDED)}"
        )
    return InstanceSpace.load(source)


def stored_space(source: Any) -> InstanceSpace | None:
    """The space that a source is, unless it is a scenario, whose folder may hold its space too."""
    if isinstance(source, str | os.PathLike):
        if source in RECORDED or (Path(source).is_dir() and has_runs(Path(source))):
            return None
        if Path(source).suffix.lower() == ".json":
            return InstanceSpace.load(source)
    return load_space(source) if is_space(source) else None


def origin_of(space: InstanceSpace) -> type[LiveScenario] | None:
    """The scenario that can make a space's instances again, if they are all from one of ours."""
    table = load_scenario(space.name) if space.name in RECORDED else None
    return table.origin if table and set(space.names) <= set(table.names) else None
