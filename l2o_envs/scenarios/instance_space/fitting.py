"""Making an instance space of a scenario's runs, or of instances alone."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple, Self

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError, blame, whole_number
from l2o_envs.core.files import name_of
from l2o_envs.core.settings import plain_errors
from l2o_envs.scenarios.editing import editor_of
from l2o_envs.scenarios.instance_space.projection import Projection
from l2o_envs.scenarios.instance_space.scaling import standardised
from l2o_envs.scenarios.instance_space.space import (
    FEWEST_INSTANCES,
    InstanceSpace,
    Judging,
    Member,
)
from l2o_envs.scenarios.table import RunTable

USUAL_FEATURES, MOST_FEATURES = 10, 5000
#: By how much a good solver may trail the best, in runtime and in quality.
_WITHIN_RUNTIME, _WITHIN_QUALITY = 1.0, 0.01


class Features(NamedTuple):
    """Instances, a column for each feature, and the problem of which they are, if it is ours."""

    instances: Sequence[str]
    columns: Mapping[str, Floats]
    problem: str | None

    @classmethod
    def recorded(cls, table: RunTable) -> Self:
        """A scenario's own."""
        columns = dict(zip(table.menu.features, table.features.T, strict=True))
        return cls(table.names, columns, table.origin.problem.name if table.origin else None)

    @classmethod
    def computed(cls, problem: str, named: Sequence[tuple[str, Any]]) -> Self:
        """All that we have for a problem's instances."""
        rows = [editor_of(problem).describe(instance, None) for _, instance in named]
        columns = {feature: np.array([row[feature] for row in rows], float) for feature in rows[0]}
        return cls([name for name, _ in named], columns, problem)

    def of(self, names: Sequence[str]) -> Self:
        """Those of the named instances. A name may have a folder and a suffix."""
        places = {name_of(Path(x)).lower(): place for place, x in enumerate(self.instances)}
        places |= {name.lower(): place for place, name in enumerate(self.instances)}
        files = (PureWindowsPath(name.lower()).name for name in names)  # after any kind of slash
        rows = [places.get(file, places.get(name_of(Path(file)), -1)) for file in files]
        if -1 in rows:
            raise InputError(f"{names[rows.index(-1)]} has runs, but is none of the instances")
        if len(set(rows)) < len(rows):
            twice = self.instances[int(np.bincount(rows).argmax())]
            raise InputError(f"the runs have several instances with the name of {twice}")
        columns = {feature: column[rows] for feature, column in self.columns.items()}
        return self._replace(instances=names, columns=columns)


def fit_space(name: str, features: Features, table: RunTable | None, most: int) -> InstanceSpace:
    """The space of some instances and of their runs, if any, on at most so many features."""
    most, count = whole_number("most_features", most, 2, MOST_FEATURES), len(features.instances)
    if table is not None:
        facts = table.menu.model_dump(include={"cutoff", "maximize", "unit"})
        timed = table.uncapped or table.menu.cutoff is not None
        judging = Judging(within=_WITHIN_RUNTIME if timed else _WITHIN_QUALITY, **facts)
        solvers, scores = table.menu.solvers, table.scores
        levels = _logarithms(scores) if timed else table.losses
    else:
        judging, solvers, scores = Judging(within=_WITHIN_QUALITY), (), np.empty((count, 0))
        levels = scores
    with blame(name), plain_errors():
        if count < FEWEST_INSTANCES:
            raise InputError(f"a space needs at least {FEWEST_INSTANCES} instances, not {count}")
        if not features.columns:
            raise InputError("it has no features; give --features, or --instances to compute them")
        if not 2 <= (given := len(features.columns)) <= MOST_FEATURES:
            raise InputError(f"a space needs 2 to {MOST_FEATURES:,} features, not {given:,}")
        trend = standardised(levels).sum(axis=1)
        projection = Projection.fit(features.columns, _targets(levels), trend, most)
        chosen = np.column_stack([features.columns[feature] for feature in projection.features])
        known = np.where(np.isfinite(chosen), chosen, np.array(None)).tolist()
        rows = zip(features.instances, known, scores.tolist(), strict=True)
        return InstanceSpace(
            name=name,
            problem=features.problem,
            solvers=solvers,
            judging=judging,
            projection=projection,
            members=tuple(Member(name=x, features=values, scores=own) for x, values, own in rows),
        )


def _targets(levels: Floats) -> Floats:
    """What the plane is to explain: each solver's level, and how far it is behind the best."""
    behind = levels - levels.min(axis=1, keepdims=True, initial=np.inf)
    return standardised(np.hstack([levels, behind]))


def _logarithms(runtimes: Floats) -> Floats:
    """A runtime of 0 counts as the least other."""
    return np.log(np.maximum(runtimes, runtimes[runtimes > 0].min(initial=runtimes.max() + 1)))
