"""From a user's arguments to an instance space and its report."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.problem import PathLike
from l2o_envs.problems import problem_of
from l2o_envs.scenarios.catalog import RECORDED, has_runs, load_scenario
from l2o_envs.scenarios.editing import EDITORS, editor_of
from l2o_envs.scenarios.files.assembly import Objective
from l2o_envs.scenarios.instance_space.fitting import USUAL_FEATURES, Features, fit_space
from l2o_envs.scenarios.instance_space.placing import (
    label_of,
    named_instances,
    place_features,
    place_instances,
)
from l2o_envs.scenarios.instance_space.sources import stored_space
from l2o_envs.scenarios.instance_space.space import InstanceSpace
from l2o_envs.scenarios.table import RunTable
from l2o_leaderboards.instance_space.report import SpaceReport


def analyze_space(
    scenario: RunTable | InstanceSpace | PathLike | None = None,
    *,
    features: PathLike | None = None,
    instances: Any = None,
    problem: str | None = None,
    cutoff: float | None = None,
    objective: Objective | None = None,
    most_features: int | None = None,
    within: float | None = None,
    threshold: float | None = None,
    purity: float | None = None,
    place: Sequence[Any] = (),
    place_features_of: Sequence[PathLike] = (),
    out: PathLike | None = None,
) -> SpaceReport:
    """Lay instances out in a plane, and find where each solver is good and where the gaps are.

    Parameters
    ----------
    scenario, features, cutoff, objective
        As for ``load_scenario``. The scenario may also be an earlier space, its ``space.json``
        or its folder, whose plane is then kept.
    instances, problem
        Instances, files or a folder whose features we compute, in place of the scenario's.
        Without a scenario, the space has them alone and no solvers.
    most_features
        How many features the plane may rest on: 10 by default.
    within, threshold, purity
        A solver is good if it is ``within`` a share of the best, by default 1 for runtimes and
        0.01 for qualities, or else if it reaches a ``threshold``. Each part of its footprint has at
        least a share ``purity`` of such instances, by default 0.75.
    place, place_features_of
        Sets of new instances to show: each is what ``instances`` takes, or a file of features.
    out
        A folder for the report, the coordinates and the space.
    """
    if within is not None and threshold is not None:
        raise InputError("give within or a threshold, not both")
    space, problem = stored_space(scenario), problem and problem.lower()
    if space is None:
        source: Any = scenario
        if _is_folder_without_runs(source):
            raise InputError(
                f"{source} has neither runs.csv nor an ASlib scenario's description.txt; "
                "a folder of instances goes after --instances"
            )
        options: Any = {"features": features, "cutoff": cutoff, "objective": objective}
        table = None if scenario is None else load_scenario(source, **options, fewest_solvers=1)
        most = USUAL_FEATURES if most_features is None else most_features
        name = label_of(instances) if table is None else table.name
        space = fit_space(name, _features(table, instances, problem), table, most)
    elif any(x is not None for x in (features, instances, cutoff, objective, most_features)):
        raise InputError(f"{space.name} is a space already; new instances can be placed in it")
    if problem is not None and editor_of(problem).problem.name != space.problem:
        raise InputError(f"the features of {space.name} are not those of {problem}")
    if within is not None or threshold is not None:
        space = space.judged(within=within or 0, threshold=threshold)
    if purity is not None:
        space = space.judged(purity=purity)

    placed = [place_instances(space, given) for given in _sets(place)]
    placed += [place_features(space, Path(path)) for path in _sets(place_features_of)]
    report = SpaceReport(space, placed)
    if out is not None:
        report.write(out)
    return report


def _is_folder_without_runs(source: object) -> bool:
    path = isinstance(source, str | os.PathLike) and source not in RECORDED and Path(source)
    return bool(path and path.is_dir() and not has_runs(path))


def _features(table: RunTable | None, instances: Any, problem: str | None) -> Features:
    if instances is None:
        if table is None:
            raise InputError("name a scenario, or instances")
        recorded = Features.recorded(table)
        return recorded._replace(problem=recorded.problem or problem)
    first = instances[0] if isinstance(instances, Sequence) and len(instances) else instances
    problem = problem or problem_of(instances if isinstance(instances, str) else first).name
    if problem not in EDITORS:
        raise InputError(
            f"we compute features for {', '.join(EDITORS)}, and not for {problem}; "
            "give runs, and your own with --features"
        )
    computed = Features.computed(problem, named_instances(problem, instances))
    if table is None:
        return computed
    with blame(table.name):
        return computed.of(table.names)


def _sets(given: Any) -> Sequence[Any]:
    """A list of instances is one set, and so is a lone path or instance."""
    several = isinstance(given, Sequence) and not isinstance(given, str)
    return given if several and not (len(given) and hasattr(given[0], "digest")) else [given]
