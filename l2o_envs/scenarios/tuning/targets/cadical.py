"""The SAT solver CaDiCaL as a target: its work to decide a formula."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from l2o_envs.core.agents import Budget
from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InvalidSolutionError, choose
from l2o_envs.problems.sat.features import sat_features
from l2o_envs.problems.sat.instance import SATInstance, check_model
from l2o_envs.problems.sat.problem import SAT
from l2o_envs.scenarios.editing.posing import Editing
from l2o_envs.scenarios.editing.sat import EDITOR
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.sources import Options, Split
from l2o_envs.scenarios.tuning.space import Space, Values
from l2o_envs.scenarios.tuning.target import Target
from l2o_envs.scenarios.tuning.targets.instances import (
    BUDGET_CUTOFFS,
    MIXED_TEST,
    MIXED_TEST_SEEDS,
    TEST_SEEDS,
    TRAINING,
    check_fixed,
    chosen_split,
    described,
    mixture,
    split_of,
)
from l2o_envs.solvers.parameters import configuration_space
from l2o_envs.solvers.sat.cadical import LITERAL_TICKS, PRICES, START_TICKS, Cadical, loading_ticks
from l2o_envs.solvers.sat.options import CadicalOptions

#: For each family, the n at which the default configuration needs some 50 million ticks.
SIZES = {"underconstrained": 240, "uniform": 160, "planted": 185, "coloring": 380, "quasigroup": 30}
_CUTOFF, _MIXED_SIZE = 4e8, 0.88


def cadical(options: Options) -> Target:
    """CaDiCaL 1.9.5, on generated formulas or on DIMACS files."""
    family = options.distribution or next(iter(SIZES))
    split = chosen_split(SAT, options, family, usual := choose("distribution", family, SIZES))
    size = (options.n or usual) / usual
    if options.instances:
        size = max(split.instances[index].n for index in split.training) / SIZES["uniform"]
    return _target("sat-cadical", split, size, options)


def mixed(options: Options) -> Target:
    """CaDiCaL on formulas of every family, somewhat smaller than usual."""
    check_fixed(options)
    sizes = {family: round(_MIXED_SIZE * n) for family, n in SIZES.items()}
    drawn = partial(mixture, SAT.generate, sizes)
    split = split_of(drawn(TRAINING, 1), drawn(MIXED_TEST, 2), {})
    return replace(_target("sat-mixed", split, _MIXED_SIZE, options), test_seeds=MIXED_TEST_SEEDS)


def _target(name: str, split: Split, size: float, options: Options) -> Target:
    training = [split.instances[index] for index in split.training]
    cutoff = options.cutoff or _cutoff(size, training)
    digests = [formula.digest for formula in split.instances]
    return Target(
        name,
        Space(configuration_space(CadicalOptions)),
        perform,
        *split,
        cutoff,
        budget=BUDGET_CUTOFFS * cutoff,
        unit="ticks",
        test_seeds=TEST_SEEDS,
        load_features=partial(features_of, training),
        describe=partial(described, features_of, split.instances),
        version=repr((PRICES, START_TICKS, LITERAL_TICKS, digests)),
        editing=Editing(EDITOR, split.instances),
    )


def solver_of(values: Values) -> Cadical:
    """The solver that a configuration stands for."""
    return Cadical.model_validate(values)


def perform(values: Values, formula: SATInstance, seed: int, cap: float) -> Outcome:
    """Decide a formula. A model is checked."""
    answer = solver_of(values).decide(formula, seed, Budget(min(max(cap, 1), 1e300)))
    if answer.solution is None and not answer.infeasible:
        return Outcome(math.inf, cap)
    work = float(answer.ticks or 0)
    try:
        if answer.solution is not None:
            check_model(formula, answer.solution)
    except InvalidSolutionError as error:
        return Outcome(math.inf, work, f"CaDiCaL's model is wrong: {error}").under(cap)
    return Outcome(work, work).under(cap)


def _cutoff(size: float, formulas: Sequence[SATInstance]) -> float:
    """For a multiple of a family's usual size. A tenth more about doubles the work, up to 13 s."""
    return max(
        _CUTOFF * 2.0 ** min(round(10 * (size - 1)), 5), 20.0 * max(map(loading_ticks, formulas))
    )


def features_of(formulas: Sequence[SATInstance]) -> Floats:
    """The targets' features, a row for each formula."""
    return np.array([list(sat_features(formula).values()) for formula in formulas])
