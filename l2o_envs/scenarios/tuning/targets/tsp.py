"""Our TSP solvers as targets: the ticks that they need to reach the best known tour."""

import json
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import ConfigSpace as cs
import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import whole_number
from l2o_envs.core.files import write_atomically
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tsp.features import tsp_features
from l2o_envs.scenarios.tsp.targets import best_known, race
from l2o_envs.scenarios.tuning.sources import Options, Split
from l2o_envs.scenarios.tuning.space import Space, Values
from l2o_envs.scenarios.tuning.target import Perform, Target
from l2o_envs.scenarios.tuning.targets.instances import (
    BUDGET_CUTOFFS,
    TEST_SEEDS,
    Lazy,
    generated_split,
    read_split,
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
#: What ``best_known`` gives for the instances of that family and size, by the start of each digest.
STORED = Path(__file__).with_name("tsp_best_known.json")
_KEY_LENGTH = 16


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
    space = cs.ConfigurationSpace("tsp")
    space.add(choice := cs.Categorical("solver", list(SOLVERS), default="lk"))
    for name, solver in SOLVERS.items():
        parent: Any = {"parent": choice, "value": name}
        space.add_configuration_space(name, configuration_space(solver), ".", parent)
    return _target("tsp-joint", space, _perform_chosen, options)


def store_best_known() -> None:
    """Solve the default instances again, and replace their stored lengths."""
    lengths = {x.digest[:_KEY_LENGTH]: best_known(x) for x in _split(Options()).instances}
    write_atomically(STORED, f"{json.dumps(lengths, indent=0)}\n".encode())


def _single(solver: str, options: Options) -> Target:
    space = configuration_space(SOLVERS[solver])
    return _target(f"tsp-{solver}", space, partial(_perform, solver), options)


def _target(name: str, space: cs.ConfigurationSpace, perform: Perform, options: Options) -> Target:
    instances, names, training, test = _split(options)
    cutoff = options.cutoff or _cutoff(max(instances[index].n for index in training))
    return Target(
        name,
        Space(space),
        perform,
        Lazy(_goal, instances),
        names,
        training,
        test,
        cutoff,
        budget=BUDGET_CUTOFFS * cutoff,
        unit="ticks",
        test_seeds=TEST_SEEDS,
        load_features=partial(_features, [instances[index] for index in training]),
        version=" ".join(instance.digest for instance in instances),
    )


def _split(options: Options) -> Split:
    if options.instances or options.test_instances:
        return read_split(options, TSP.read, TSP.format_of)
    n = whole_number("n", options.n or CITIES, *TSP.sizes)
    return generated_split(TSP.generate, options.distribution or DISTRIBUTION, n)


def _cutoff(n: int) -> float:
    """At 200 cities, about eight times what the default of ``lk`` needs on average."""
    return 1e4 * max(n, 50) ** 2


def _goal(instance: TSPInstance) -> Goal:
    lengths, key = _known_lengths(), instance.digest[:_KEY_LENGTH]
    if key not in lengths:
        lengths[key] = best_known(instance)
    return Goal(instance, lengths[key])


@cache
def _known_lengths() -> dict[str, float]:
    """The stored lengths, which those found in this process then join."""
    return dict(json.loads(STORED.read_text()))


def _features(instances: Sequence[TSPInstance]) -> Floats:
    rows = [tsp_features(instance, ["size", "neighbors"]) for instance in instances]
    return np.nan_to_num([[row[name] for name in FEATURES] for row in rows])


def _perform(solver: str, values: Values, goal: Goal, seed: int, cap: float) -> Outcome:
    return race(SOLVERS[solver].model_validate(values), *goal, seed, cap)[0]


def _perform_chosen(values: Values, goal: Goal, seed: int, cap: float) -> Outcome:
    own = {name.partition(".")[2]: value for name, value in values.items() if name != "solver"}
    return _perform(str(values["solver"]), own, goal, seed, cap)
