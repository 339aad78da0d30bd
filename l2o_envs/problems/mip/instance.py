"""A mixed-integer linear program, and the check of a solution."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from l2o_envs.core.arrays import Array, Floats
from l2o_envs.core.errors import InputError, InvalidSolutionError
from l2o_envs.core.instance import Digested

MAX_VARIABLES = 10_000_000
#: SCIP takes a bound of this size for none.
INFINITY = 1e20
#: How far a value may be from a whole number, and beyond a limit, relative to sizes above 1.
TOLERANCE = 1e-6


@dataclass(frozen=True, init=False, eq=False, repr=False)
class MIPInstance(Digested):
    """Optimise ``costs @ x + offset`` with ``row_low <= matrix @ x <= row_high``, within bounds.

    Parameters
    ----------
    matrix
        Dense or sparse, with a row for each constraint.
    row_low, row_high, lower, upper, integer
        One value for all, or one for each row or variable.
    variable_names, row_names
        By default ``x0``, ``x1`` and so on, and ``c0``, ``c1``.
    """

    costs: Floats
    matrix: Any
    row_low: Floats
    row_high: Floats
    lower: Floats
    upper: Floats
    integer: Array
    maximize: bool
    offset: float
    variable_names: tuple[str, ...]
    row_names: tuple[str, ...]
    name: str

    def __init__(
        self,
        costs: ArrayLike,
        matrix: Any,
        row_low: ArrayLike = -math.inf,
        row_high: ArrayLike = math.inf,
        *,
        lower: ArrayLike = 0,
        upper: ArrayLike = math.inf,
        integer: ArrayLike = True,
        maximize: bool = False,
        offset: float = 0.0,
        variable_names: Sequence[str] | None = None,
        row_names: Sequence[str] | None = None,
        name: str = "",
    ) -> None:
        rows = _checked_matrix(matrix)
        m, n = rows.shape
        prices, (offset,) = _vector("costs", costs, n), _vector("offset", offset, 1)
        if not np.isfinite(np.append(prices, offset)).all():
            raise InputError(f"the costs and the offset must be finite, and below {INFINITY:g}")
        vars(self).update(
            costs=prices,
            matrix=rows,
            row_low=_vector("row_low", row_low, m),
            row_high=_vector("row_high", row_high, m),
            lower=_vector("lower", lower, n),
            upper=_vector("upper", upper, n),
            integer=np.broadcast_to(_vector("integer", integer, n) != 0, n),
            maximize=bool(maximize),
            offset=float(offset),
            variable_names=_names("variable_names", variable_names, "x", n),
            row_names=_names("row_names", row_names, "c", m),
            name=name,
        )
        for names, low, high in (
            (self.variable_names, self.lower, self.upper),
            (self.row_names, self.row_low, self.row_high),
        ):
            if len(void := np.flatnonzero((low == math.inf) | (high == -math.inf))):
                raise InputError(f"{names[void[0]]} is required to be infinite")

    @property
    def n(self) -> int:
        """The number of variables."""
        return len(self.costs)

    @property
    def m(self) -> int:
        """The number of constraints."""
        return len(self.row_low)

    @property
    def binary(self) -> Array:
        """Which variables are integers whose bounds are 0 or 1."""
        binary: Array = self.integer & np.isin(self.lower, (0, 1)) & np.isin(self.upper, (0, 1))
        return binary

    @property
    def summary(self) -> str:
        """The sense and the sizes."""
        sense = "maximise" if self.maximize else "minimise"
        return (
            f"{sense} over {self.n:,} variables ({self.integer.sum():,} integer), {self.m:,} rows"
        )

    @cached_property
    def digest(self) -> str:
        """A hash of all but the names."""
        rows = self.matrix
        limits = self.row_low, self.row_high, self.lower, self.upper, self.integer
        parts = [self.m, self.maximize, self.offset], self.costs, *limits
        numbers = np.concatenate([*parts, rows.indptr, rows.indices, rows.data]) + 0.0
        return hashlib.sha256(numbers.astype("<f8").tobytes()).hexdigest()

    def __repr__(self) -> str:
        return f"MIPInstance(name={self.name!r}, n={self.n}, m={self.m})"


def objective(instance: MIPInstance, solution: ArrayLike | Mapping[str, float]) -> float:
    """The objective of a value for each variable, if they keep every bound and constraint.

    The values may also be given by name. Those left out are then 0.
    """
    if isinstance(solution, Mapping):
        if unknown := solution.keys() - set(instance.variable_names):
            raise InvalidSolutionError(f"there is no variable {min(map(str, unknown))[:40]!r}")
        solution = [solution.get(name, 0.0) for name in instance.variable_names]
    try:
        x = np.asarray(solution, float)
    except TypeError, ValueError, OverflowError:
        x = np.empty(())
    if x.shape != (instance.n,) or not np.isfinite(x).all():
        raise InvalidSolutionError(f"a solution is a list of {instance.n:,} finite numbers")
    if fault := violation(instance, x):
        raise InvalidSolutionError(fault)
    return float(instance.costs @ x + instance.offset)


def violation(instance: MIPInstance, x: Floats) -> str:
    """What is first wrong with some values, or nothing."""
    if len(split := np.flatnonzero(instance.integer & (np.abs(x - np.rint(x)) > TOLERANCE))):
        return f"{instance.variable_names[split[0]]} is {x[split[0]]:.10g}, not a whole number"
    for names, values, low, high in (
        (instance.variable_names, x, instance.lower, instance.upper),
        (instance.row_names, instance.matrix @ x, instance.row_low, instance.row_high),
    ):
        excess = np.maximum(low - values, values - high)
        if len(outside := np.flatnonzero(excess > TOLERANCE * np.maximum(np.abs(values), 1))):
            k = outside[0]
            return f"{names[k]} is {values[k]:.10g}, outside {low[k]:.10g} to {high[k]:.10g}"
    return ""


def _checked_matrix(matrix: Any) -> Any:
    try:
        rows = csr_array(matrix, dtype=float, copy=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"the matrix must be a table of numbers: {error}") from None
    if rows.ndim != 2 or not 1 <= rows.shape[1] <= MAX_VARIABLES:
        raise InputError(f"the matrix must have rows, and 1 to {MAX_VARIABLES:,} columns")
    rows.sum_duplicates()
    rows.eliminate_zeros()
    if not (np.abs(rows.data) < INFINITY).all():
        raise InputError(f"the matrix must have finite numbers below {INFINITY:g}")
    return rows


def _vector(what: str, values: ArrayLike, length: int) -> Floats:
    try:
        array = np.array(np.broadcast_to(np.asarray(values, float), length))
    except TypeError, ValueError:
        raise InputError(f"{what} must be one number, or {length:,} of them") from None
    if np.isnan(array).any():
        raise InputError(f"{what} has a NaN")
    array[np.abs(array) >= INFINITY] *= math.inf
    array.flags.writeable = False
    return array


def _names(what: str, given: Sequence[str] | None, prefix: str, count: int) -> tuple[str, ...]:
    if given is None:
        return tuple(f"{prefix}{index}" for index in range(count))
    if len(given) != count:
        raise InputError(f"{what} must have {count:,} names, not {len(given):,}")
    return tuple(map(str, given))
