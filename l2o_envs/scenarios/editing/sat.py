"""Editing formulas."""

import math
from functools import partial

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError
from l2o_envs.problems.sat import mutators
from l2o_envs.problems.sat.features import sat_features
from l2o_envs.problems.sat.instance import SATInstance
from l2o_envs.problems.sat.problem import SAT
from l2o_envs.scenarios.editing.editor import Editor

_MUTATORS = (
    mutators.flip,
    mutators.replace,
    mutators.redraw,
    mutators.shuffle,
    mutators.balance,
    mutators.level,
)


def _adopt(formula: SATInstance) -> SATInstance:
    if not formula.literals.any():
        raise InputError(f"{formula.name or 'it'} has no literal to edit")
    return formula


def _describe(formula: SATInstance, names: object) -> dict[str, float]:
    features = sat_features(formula)
    return features | {"log_density": math.log1p(features["clauses_per_variable"])}


def _view(formula: SATInstance) -> Floats:
    counts = formula.occurrences
    shares: Floats = counts / counts.max(initial=1)
    return shares


EDITOR = Editor(
    problem=SAT,
    mutators={mutator.__name__: partial(mutators.mutate, mutator) for mutator in _MUTATORS},
    size=100,
    adopt=_adopt,
    feature_names=(
        *("log_density", "binary_clauses", "horn_clauses"),
        *("positive_literals", "degree_variation", "sign_imbalance"),
    ),
    describe=_describe,
    view=_view,
    reference=None,
    cutoff=lambda n: 4e8,
)
