"""Our TSP solvers as targets: the ticks that they need to reach the best known tour."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import ConfigSpace as cs
import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import choose
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.scenarios.editing.posing import Editing, Posed
from l2o_envs.scenarios.editing.tsp import EDITOR, reference
from l2o_envs.scenarios.race import race
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tsp.features import tsp_features
from l2o_envs.scenarios.tsp.targets import best_known, cutoff_for
from l2o_envs.scenarios.tuning.lazy import Lazy
from l2o_envs.scenarios.tuning.sources import Options, Split
from l2o_envs.scenarios.tuning.space import Space, Values
from l2o_envs.scenarios.tuning.target import Target
from l2o_envs.scenarios.tuning.targets.instances import (
    BUDGET_CUTOFFS,
    MIXED_TEST,
    MIXED_TEST_SEEDS,
    TEST_SEEDS,
    TRAINING,
    StoredBests,
    check_fixed,
    chosen_split,
    described,
    mixture,
    spare_of,
    split_of,
)
from l2o_envs.solvers.anytime import AnytimeSolver
from l2o_envs.solvers.parameters import configuration_space
from l2o_envs.solvers.tsp.ants.solver import AntColony
from l2o_envs.solvers.tsp.eax.solver import RestartingEdgeAssembly
from l2o_envs.solvers.tsp.lk import LinKernighan

SOLVERS: dict[str, type[AnytimeSolver[TSPInstance]]] = {
    "lk": LinKernighan,
    "eax": RestartingEdgeAssembly,
    "aco": AntColony,
}
FEATURES = ("cities", "elongation", "nearest_spacing", "nearest_ties", "neighbor_ties")
DISTRIBUTION, CITIES = "towns", 200
_RIVALS = ["lk", "eax"]
_FAMILIES = (
    *("uniform", "clustered", "towns", "explosion"),
    *("implosion", "expansion", "cluster", "grid"),
)
_MIXED_CITIES, _FEW_SHOT_CITIES, _SHOTS = 150, 100, 5
_BESTS = StoredBests(Path(__file__).with_name("tsp_best_known.json"))


class Goal(NamedTuple):
    """An instance, and the length that ends a run."""

    instance: TSPInstance
    length: float


def lk(options: Options) -> Target:
    """Chained Lin-Kernighan."""
    return _single("lk", options)


def eax(options: Options) -> Target:
    """The genetic algorithm with edge assembly crossover, restarting by default."""
    return _single("eax", options)


def aco(options: Options) -> Target:
    """Ant colony optimisation in all its variants."""
    return _single("aco", options)


def joint(options: Options) -> Target:
    """The choice of a ``solver``, and its parameters under names such as ``lk.depth``."""
    return _choice("tsp-joint", list(SOLVERS), _split(options), options)


def mixed(options: Options) -> Target:
    """The choice of ``lk`` or ``eax``, on instances of every family."""
    check_fixed(options)
    target = _choice("tsp-mixed", _RIVALS, _mixed_split(), options)
    return replace(target, test_seeds=MIXED_TEST_SEEDS)


def few_shot(options: Options) -> Target:
    """The same choice, with a handful of uniform instances to tune on and every family to test."""
    check_fixed(options)
    target = _choice("tsp-few-shot", _RIVALS, split := _few_shot_split(), options)
    return replace(target, test_seeds=MIXED_TEST_SEEDS, validation=spare_of(split))


def solver_of(name: str, values: Values) -> AnytimeSolver[TSPInstance]:
    """The solver that a configuration stands for. Without a name, the configuration chooses."""
    if not name:
        name = str(values.get("solver", "lk"))
        values = {k.removeprefix(f"{name}."): value for k, value in values.items() if k != "solver"}
    return choose("solver", name, SOLVERS).model_validate(values)


def store_best_known() -> None:
    """Solve the targets' own instances again, and replace their stored lengths."""
    splits = _split(Options()), _mixed_split(), _few_shot_split()
    _BESTS.store((x for split in splits for x in split.instances), best_known)


def _single(solver: str, options: Options) -> Target:
    space = configuration_space(SOLVERS[solver])
    return _target(f"tsp-{solver}", space, solver, _split(options), options)


def _choice(name: str, solvers: list[str], split: Split, options: Options) -> Target:
    space = cs.ConfigurationSpace("tsp")
    space.add(choice := cs.Categorical("solver", solvers, default="lk"))
    for solver in solvers:
        parent: Any = {"parent": choice, "value": solver}
        space.add_configuration_space(solver, configuration_space(SOLVERS[solver]), ".", parent)
    return _target(name, space, "", split, options)


def _target(
    name: str, space: cs.ConfigurationSpace, solver: str, split: Split, options: Options
) -> Target:
    instances, names, training, test = split
    cutoff = options.cutoff or cutoff_for(max(instances[index].n for index in training))
    return Target(
        name,
        Space(space),
        partial(_perform, solver),
        Lazy(_goal, instances),
        names,
        training,
        test,
        cutoff,
        budget=BUDGET_CUTOFFS * cutoff,
        unit="ticks",
        test_seeds=TEST_SEEDS,
        load_features=partial(described, features_of, instances, training),
        describe=partial(described, features_of, instances),
        version=" ".join(instance.digest for instance in instances),
        editing=Editing(EDITOR, instances, _pose),
    )


def _split(options: Options) -> Split:
    return chosen_split(TSP, options, DISTRIBUTION, CITIES)


def _mixed_split() -> Split:
    drawn = partial(mixture, TSP.generate, dict.fromkeys(_FAMILIES, _MIXED_CITIES))
    return split_of(drawn(TRAINING, 1), drawn(MIXED_TEST, 2), {})


def _few_shot_split() -> Split:
    few = mixture(TSP.generate, {"uniform": _FEW_SHOT_CITIES}, _SHOTS, 3)
    varied = partial(mixture, TSP.generate, dict.fromkeys(_FAMILIES, _FEW_SHOT_CITIES), MIXED_TEST)
    return split_of(few, varied(4), varied(5))


def _pose(instance: TSPInstance, thorough: bool = False) -> Posed:
    length, work, _ = reference(instance, thorough)
    return Posed(Goal(instance, length), work)


def _goal(instance: TSPInstance) -> Goal:
    return Goal(instance, _BESTS.of(instance) or _searched(instance))


@cache
def _searched(instance: TSPInstance) -> float:
    return best_known(instance)


def features_of(instances: Sequence[TSPInstance]) -> Floats:
    """The targets' features, a row for each instance."""
    rows = [tsp_features(instance, ["size", "neighbors"]) for instance in instances]
    return np.nan_to_num([[row[name] for name in FEATURES] for row in rows])


def _perform(solver: str, values: Values, goal: Goal, seed: int, cap: float) -> Outcome:
    return race(solver_of(solver, values), *goal, seed, cap)[0]
