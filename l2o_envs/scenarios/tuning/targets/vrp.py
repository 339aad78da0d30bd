"""The vehicle routing search as a target: its gap to the best known cost after fixed ticks.

The search cools over its whole budget, so a shorter run is no prefix of a longer one. Runs are
therefore judged by quality, and never capped. The option ``cutoff`` is the length of each.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import ConfigSpace as cs
import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.problems.vrp.instance import VRPInstance
from l2o_envs.problems.vrp.problem import VRP
from l2o_envs.scenarios.editing.posing import Editing, Posed
from l2o_envs.scenarios.editing.vrp import EDITOR, reference
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.lazy import Lazy
from l2o_envs.scenarios.tuning.sources import Options, Split
from l2o_envs.scenarios.tuning.space import Space, Values
from l2o_envs.scenarios.tuning.target import Target
from l2o_envs.scenarios.tuning.targets.instances import (
    TEST_SEEDS,
    StoredBests,
    check_fixed,
    chosen_split,
    described,
    mixture,
    spare_of,
    split_of,
)
from l2o_envs.scenarios.vrp.clusters import Study
from l2o_envs.scenarios.vrp.reference import THOROUGH, USUAL, best_known, cost_after, run_ticks
from l2o_envs.solvers.parameters import configuration_space
from l2o_envs.solvers.vrp.neighborhoods import NEIGHBORHOODS
from l2o_envs.solvers.vrp.search import Annealing
from l2o_envs.solvers.vrp.solver import NeighborhoodSearch

CUSTOMERS, RUNS = 100, 1500
#: The percentage that a run counts for if it has no solution within the fleet, and at most.
WORST_GAP = 100.0
_OVER_FLEET = (
    f"no solution fitted the fleet, which counts as a gap of {WORST_GAP:g}%; a higher cutoff may "
    "find one"
)
_WEIGHTS = 0.01, 100.0
_BESTS = StoredBests(Path(__file__).with_name("vrp_best_known.json"))

_FEW_SHOT_CUSTOMERS, _FEW_SHOT_TICKS, _FEW_SHOT_RUNS = 50, 2.5e6, 1000
_SHOTS, _VARIED, _VEHICLE_COST = 5, 36, 100.0
#: What becomes of the generator's capacity in each family of the few-shot target.
_VEHICLES = {"large": 1.0, "medium": 0.5, "small": 0.25}


class Goal(NamedTuple):
    """An instance, its best known cost, and the length of a run."""

    instance: VRPInstance
    cost: float
    ticks: float


def vrp(options: Options) -> Target:
    """The parameters of the annealing, and a weight for each neighbourhood."""
    return _target("vrp", NEIGHBORHOODS, _split(options), options.cutoff)


def clustered(options: Options) -> Target:
    """The same with a weight for each cluster of neighbourhoods, by the training instances."""
    split = _split(options)
    study = Study.of({split.names[k]: split.instances[k] for k in split.training}, options.cutoff)
    target = _target("vrp-clustered", study.groups, split, options.cutoff)
    return replace(
        target,
        perform=partial(_perform_tied, study),
        version=f"{study.groups} {target.version}",
        source="vrp",
        reduction=study,
    )


def few_shot(options: Options) -> Target:
    """Pickups, windows and a cost per vehicle: a few alike to tune on, and all kinds to test."""
    check_fixed(options)
    split = _few_shot_split()
    target = _target("vrp-few-shot", NEIGHBORHOODS, split, options.cutoff or _FEW_SHOT_TICKS)
    return replace(target, budget=_FEW_SHOT_RUNS, test_seeds=1, validation=spare_of(split))


def solver_of(values: Values) -> NeighborhoodSearch:
    """The solver that a configuration stands for. A weight that is left out is 1."""
    settings = {name: value for name, value in values.items() if name not in NEIGHBORHOODS}
    weights = {name: values.get(name, 1.0) for name in NEIGHBORHOODS}
    return NeighborhoodSearch.model_validate({"weights": weights} | settings)


def features_of(instances: Sequence[VRPInstance]) -> Floats:
    """The targets' features, a row for each instance."""
    return np.array([EDITOR.features(instance) for instance in instances])


def store_best_known() -> None:
    """Solve the targets' own instances again, and replace their stored costs."""
    instances = chain(_split(Options()).instances, _few_shot_split().instances)
    _BESTS.store(instances, lambda x: best_known(x, THOROUGH * run_ticks(x.n)))


def _target(name: str, weights: Iterable[str], split: Split, ticks: float | None) -> Target:
    instances, names, training, test = split
    space = configuration_space(Annealing)
    space.add([cs.Float(weight, _WEIGHTS, default=1.0, log=True) for weight in weights])
    return Target(
        name,
        Space(space),
        _perform,
        Lazy(partial(_goal, ticks), instances),
        names,
        training,
        test,
        cutoff=None,
        budget=RUNS,
        unit="runs",
        test_seeds=TEST_SEEDS,
        load_features=partial(described, features_of, instances, training),
        describe=partial(described, features_of, instances),
        version=" ".join(f"{x.digest} {ticks or run_ticks(x.n):g}" for x in instances),
        editing=Editing(EDITOR, instances, partial(_pose, ticks), gaps=True),
    )


def _split(options: Options) -> Split:
    return chosen_split(VRP, options, str(EDITOR.family), CUSTOMERS)


def _few_shot_split() -> Split:
    """The few have large vehicles and the shorter day."""
    drawn = mixture(_pickup_delivery, {"large": _FEW_SHOT_CUSTOMERS}, _VARIED, 1)
    few = sorted(drawn.items(), key=lambda item: item[1].windows[0, 1])[:_SHOTS]
    varied = partial(mixture, _pickup_delivery, dict.fromkeys(_VEHICLES, _FEW_SHOT_CUSTOMERS))
    return split_of(dict(few), varied(_VARIED, 2), varied(_VARIED, 3))


def _pickup_delivery(n: int, count: int, family: str, seed: int) -> list[VRPInstance]:
    return [
        x.replace(capacity=_VEHICLES[family] * x.capacity, vehicle_cost=_VEHICLE_COST)
        for x in VRP.generate(n, count, "pickup-delivery", seed)
    ]


def _goal(ticks: float | None, instance: VRPInstance) -> Goal:
    ticks = ticks or run_ticks(instance.n)
    return Goal(instance, _BESTS.of(instance) or best_known(instance, USUAL * ticks), ticks)


def _pose(
    own: float | None, instance: VRPInstance, thorough: bool = False, ticks: float | None = None
) -> Posed:
    """The search for the reference counts as the runs that its ticks would pay for."""
    ticks = ticks or own or run_ticks(instance.n)
    cost, work, _ = reference(instance, thorough, ticks)
    return Posed(Goal(instance, cost, ticks), work / ticks)


def _perform(values: Values, goal: Goal, seed: int, cap: float) -> Outcome:
    found = cost_after(solver_of(values), goal.instance, seed, goal.ticks)
    if found == math.inf:
        return Outcome(WORST_GAP, 1.0, _OVER_FLEET)
    # Rounded, so that equal solutions tie, in whatever order their costs were summed.
    gap = round(100 * (found - goal.cost) / (goal.cost or 1), 8)
    return Outcome(min(gap, WORST_GAP), 1.0)


def _perform_tied(study: Study, values: Values, goal: Goal, seed: int, cap: float) -> Outcome:
    return _perform(study.expand(values), goal, seed, cap)
