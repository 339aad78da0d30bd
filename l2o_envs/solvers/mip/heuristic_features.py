"""What a node looks like to whoever chooses a heuristic (Khalil et al., 2017).

The paper's ratios of bounds are relative differences here, which stay within -1 and 1 whatever
the signs. All objectives are those of SCIP's presolved program, which is minimised.
A node can take SCIP less time than a few dozen calls of NumPy, so the arithmetic is compiled.
"""

import math
from collections import defaultdict
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from pyscipopt import Model, Variable

from l2o_envs.core.arrays import Array, Floats
from l2o_envs.core.jit import allocating_kernel, kernel

NODE = (
    "gap",
    "no_incumbent",
    "root_to_lower",
    "root_to_upper",
    "depth_in_tree",
    "depth_of_possible",
    "fractionality",
    "fractional_share",
    "roundable_up",
    "roundable_down",
    "lp_to_lower",
    "lp_to_upper",
    "estimate_to_lower",
    "estimate_to_upper",
)
SCORES = (
    "up_locks",
    "down_locks",
    "cost",
    "objective_gain",
    "root_distance",
    "vector_length",
    "pseudocost",
)
STATISTICS = "mean", "min", "max", "median", "std"
#: No observed number is larger.
BOUND = 10.0
_LOG_UNIT = 5


@allocating_kernel
def squashed(values: Floats) -> Array:
    """Numbers of any size and sign as inputs for a network: a fifth of log(1 + size)."""
    logs = np.empty(values.shape, np.float32)
    for index, value in np.ndenumerate(values):
        logs[index] = math.copysign(min(math.log1p(abs(value)) / _LOG_UNIT, BOUND), value)
    return logs


def counts(observed: Any) -> Any:
    """Undo ``squashed`` for whole numbers. It is exact up to 100,000."""
    return np.rint(np.expm1(_LOG_UNIT * np.asarray(observed, float)))


class _Place(NamedTuple):
    """Where a node stands in its tree."""

    root: float
    lower: float
    upper: float
    lp: float
    estimate: float
    depth: int
    deepest: int
    integers: int
    largest_cost: float


class NodeFeatures:
    """Describes the nodes of one tree. Make it at the root, when its LP is solved."""

    def __init__(self, model: Model) -> None:
        self.model, self.root_bound = model, model.getLPObjVal()
        self.integers = max(model.getNBinVars() + model.getNIntVars(), 1)
        variables = model.getVars(transformed=True)
        # A variable that a pricer adds later was 0 at the root.
        self.root_values = defaultdict(float, {x.getIndex(): x.getLPSol() for x in variables})
        self.largest_cost = max(abs(variable.getObj()) for variable in variables) or 1.0

    def describe(self) -> tuple[Array, Array]:
        """The features of ``NODE``, and a row of ``STATISTICS`` for each of ``SCORES``."""
        model = self.model
        variables, values, parts, count, *_ = model.getLPBranchCands()
        columns = chain(
            map(Variable.getNLocksUp, variables),
            map(Variable.getNLocksDown, variables),
            map(Variable.getObj, variables),
            map(model.getVarPseudocostScore, variables, values, strict=True),
            map(self.root_values.__getitem__, map(Variable.getIndex, variables)),
            values,
            parts,
        )
        return _describe(
            np.fromiter(columns, float).reshape(-1, count),
            self.root_bound,
            model.getLowerbound(),
            model.getCutoffbound() if model.getNSols() else math.inf,
            model.getLPObjVal(),
            model.getLocalEstimate(),
            model.getDepth(),
            model.getMaxDepth(),
            self.integers,
            self.largest_cost,
        )


@allocating_kernel
def _describe(columns: Floats, *numbers: Any) -> tuple[Array, Array]:
    place = _Place(*numbers)
    return _node(columns, place), squashed(_statistics(_scores(columns, place.largest_cost)))


@allocating_kernel
def _scores(columns: Floats, largest_cost: float) -> Floats:
    scores = np.empty((len(SCORES), columns.shape[1]))
    for index, (up, down, objective, pseudocost, at_root, value, part) in enumerate(columns.T):
        cost = objective / largest_cost
        gain = max(cost * (1 - part), -cost * part)  # rounding the way that costs
        moved, length = abs(value - at_root), gain / (up + down + 1)
        own = up, down, cost, gain, moved, length, math.sqrt(pseudocost) / largest_cost
        for row, score in enumerate(own):
            scores[row, index] = score
    return scores


@allocating_kernel
def _node(columns: Floats, place: _Place) -> Array:
    fractionality, free_up, free_down, count = 0.0, 0, 0, columns.shape[1]
    for up, down, _, _, _, _, part in columns.T:
        fractionality += min(part, 1 - part)
        free_up, free_down = free_up + (up == 0), free_down + (down == 0)
    root, lower, upper, lp, estimate, depth, deepest, integers, _ = place
    features = (
        (_apart(upper, lower), 1.0 * (upper == math.inf), _apart(lower, root), _apart(upper, root))
        + (depth / max(deepest, 1), min(depth / integers, 1.0))
        + (fractionality / count, count / integers, free_up / integers, free_down / integers)
        + (_apart(lower, lp), _apart(upper, lp), _apart(lower, estimate), _apart(upper, estimate))
    )
    return np.array(features, np.float32)


@kernel
def _apart(first: float, second: float) -> float:
    """By what share of their sizes the first is above the second."""
    if first == math.inf:
        return 1.0
    return (first - second) / (abs(first) + abs(second) or 1.0)


@allocating_kernel
def _statistics(scores: Floats) -> Floats:
    table = np.empty((len(scores), len(STATISTICS)))
    for row, own in enumerate(scores):
        for column, value in enumerate(
            (own.mean(), own.min(), own.max(), np.median(own), own.std())
        ):
            table[row, column] = value
    return table
