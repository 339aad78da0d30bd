"""A parameter space as the unit cube, so that many configurations are handled as one array."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy import ConfigSpace as cs

from l2o_envs.core.arrays import Array, Floats
from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.tuning.rules import Column, rule_of

Value = bool | int | float | str | None
#: The values of the active parameters, by name.
type Values = dict[str, Value]

MAX_PARAMETERS = 2_000
#: A real parameter takes about this many values, or more, over its range or each decade of it.
_RESOLUTION = 1_000
_SAMPLING_ROUNDS = 1_000


class Space:
    """The configurations of a ConfigSpace definition, as points with a coordinate for each name.

    A coordinate runs from 0 to 1 over the parameter's range, on its own scale. Whole numbers and
    choices each own an interval. A point is *snapped* if it is the one that stands for its
    configuration: on the grid of values, with inactive parameters at their defaults. So two
    snapped points are the same configuration exactly if they are equal. The grid also hides the
    last bits of ``exp``, which differ between machines.

    Attributes
    ----------
    names
        Each parameter comes after those that its condition names.
    levels
        How many values each parameter has; infinite for a real one.
    ordered
        False for a categorical parameter, whose coordinate tells nothing of nearness.
    default
        The default configuration's point.
    """

    def __init__(self, definition: cs.ConfigurationSpace) -> None:
        parameters = list(definition.values())
        if not 1 <= len(parameters) <= MAX_PARAMETERS:
            raise InputError(
                f"a space has 1 to {MAX_PARAMETERS:,} parameters, not {len(parameters)}"
            )
        self.definition, self.names = definition, tuple(definition)
        self._choices = list(map(choices_of, parameters))
        self.levels = np.array([float(parameter.size) for parameter in parameters])
        self.ordered = np.array([not hasattr(parameter, "choices") for parameter in parameters])
        self._whole = np.isfinite(self.levels)
        self._log = np.array([getattr(parameter, "log", False) for parameter in parameters])
        self._low, self._high = np.array(
            [(p.lower, p.upper) if hasattr(p, "lower") else (0, p.size - 1) for p in parameters],
            float,
        ).T
        margin = 0.5 * self._whole
        self._start = self._scaled(self._low - margin)
        self._span = self._scaled(self._high + margin) - self._start
        self._defaults = self._numbers_of({p.name: p.default_value for p in parameters})
        self.default: Floats = self._points(self._defaults)
        columns = dict(
            zip(self.names, map(Column, range(len(self)), self._choices, strict=False), strict=True)
        )
        self._conditions = [
            (column, rule_of(condition, columns))
            for column, name in enumerate(self.names)
            for condition in definition.parent_conditions_of[name][:1]  # repeated for each parent
        ]
        self._forbidden = [rule_of(clause, columns) for clause in definition.forbidden_clauses]

    def __len__(self) -> int:
        return len(self.names)

    @property
    def default_values(self) -> Values:
        """The default configuration."""
        return self.decode(self.default)

    def snap(self, points: ArrayLike) -> Floats:
        """The points that stand for the same configurations as some others."""
        numbers = self._numbers(points)
        return self._points(np.where(self._inspect(numbers)[0], numbers, self._defaults))

    def active(self, points: ArrayLike) -> Array:
        """Which parameters count in each configuration."""
        return self._inspect(self._numbers(points))[0]

    def allowed(self, points: ArrayLike) -> Array:
        """Which configurations no forbidden clause rules out."""
        return self._inspect(self._numbers(points))[1]

    def decode(self, point: ArrayLike) -> Values:
        """A point's configuration."""
        return self.decode_all(np.atleast_2d(point))[0][0]

    def decode_all(self, points: ArrayLike) -> tuple[list[Values], Array]:
        """Some points' configurations, and which of them are allowed."""
        numbers = self._numbers(points)
        active, allowed = self._inspect(numbers)
        kinds = list(zip(self.names, self._choices, self._whole.tolist(), strict=True))
        return [
            {
                name: choices[int(number)] if choices else int(number) if whole else number
                for (name, choices, whole), number, counts in zip(kinds, row, mask, strict=True)
                if counts
            }
            for row, mask in zip(numbers.tolist(), active.tolist(), strict=True)
        ], allowed

    def encode(self, values: Mapping[str, Any]) -> Floats:
        """A configuration's snapped point. A parameter that is left out has its default."""
        return self.snap(self._points(self._numbers_of(values, self._defaults)))

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        """Allowed, snapped points, drawn uniformly."""
        found = np.empty((0, len(self)))
        for _ in range(_SAMPLING_ROUNDS):
            if len(found) >= count:
                return found[:count]
            drawn = rng.random((count + 8, len(self)))
            found = np.vstack([found, self.snap(drawn[self.allowed(drawn)])])
        raise InputError("the forbidden clauses leave too few configurations to draw from")

    def mutate(
        self, points: ArrayLike, rng: np.random.Generator, spread: Floats | float = 0.2
    ) -> Floats:
        """For each point, a snapped one with one active parameter changed. It may be forbidden.

        An ordered parameter moves by a normal step with that deviation, and by at least one value.
        """
        moved = np.array(points, float, ndmin=2)
        rows, free = np.arange(len(moved)), self.active(moved) & (self.levels > 1)
        columns = (rng.random(moved.shape) * free).argmax(axis=1)
        here, levels = moved[rows, columns], self.levels[columns]
        step = rng.normal(0, spread, len(moved))
        # A step must clear the interval of the present value, which on a log scale may be wide.
        value = np.maximum(self._numbers(moved)[rows, columns], 1)
        width = np.where(self._log[columns], np.log1p(1 / (value - 0.5)), 1) / self._span[columns]
        least = np.where(self._whole[columns], width, 3 / _RESOLUTION)
        step = np.copysign(np.maximum(np.abs(step), least), step)
        room = np.where(step > 0, 1 - here, here)
        along = here + np.where((room >= np.abs(step)) | (room > 0.5), step, -step)
        others = np.minimum(levels, 2**30) - 1
        around = (here + (1 + np.floor(rng.random(len(moved)) * others)) / levels) % 1
        moved[rows, columns] = np.where(self.ordered[columns], along, around)
        return self.snap(moved)

    def design(self, points: ArrayLike) -> Floats:
        """Points as a model's inputs: a column for each of several choices, and -1 if inactive."""
        marked = np.where(self.active(points), points, -1.0)
        spread = ~self.ordered & (self.levels > 2)
        columns = np.repeat(np.flatnonzero(spread), self.levels[spread].astype(int))
        choice = np.arange(len(columns)) - np.searchsorted(columns, columns)
        chosen = np.floor(marked[:, columns] * self.levels[columns]) == choice
        return np.hstack([marked[:, ~spread], chosen], dtype=np.float32)

    def _scaled(self, numbers: Floats) -> Floats:
        return np.log(numbers, out=np.array(numbers), where=self._log)

    def _points(self, numbers: Floats) -> Floats:
        return np.round((self._scaled(numbers) - self._start) / self._span, 14)

    def _numbers(self, points: ArrayLike) -> Floats:
        """Each coordinate's value on the grid, or the place of its choice."""
        points = np.clip(points, 0, 1)
        exact = self._start + points * self._span
        np.exp(exact, out=exact, where=self._log)
        extent = self._high - self._low + self._whole
        size = np.where(self._log, np.minimum(exact, extent), extent)
        digits = np.where(self._whole, 0, -np.floor(np.log10(size / _RESOLUTION)))
        # Only powers of ten above 1 are exact, and a value should print as the short number it is.
        up, down = 10.0 ** np.maximum(digits, 0), 10.0 ** np.maximum(-digits, 0)
        numbers = np.clip(np.rint(exact * up / down) * down / up, self._low, self._high)
        numbers = np.where(points == 0, self._low, np.where(points == 1, self._high, numbers))
        return np.where(np.abs(points - self.default) < 1e-12, self._defaults, numbers)

    def _numbers_of(self, values: Mapping[str, Any], others: Floats | None = None) -> Floats:
        numbers = np.zeros(len(self)) if others is None else others.copy()
        for name, value in values.items():
            if name not in self.definition:
                raise InputError(f"there is no parameter {name!r}")
            column = self.definition.index_of[name]
            if choices := self._choices[column]:
                if value not in choices:
                    raise InputError(f"{name} must be one of {list(choices)}, not {value!r}")
                numbers[column] = choices.index(value)
                continue
            low, high, whole = self._low[column], self._high[column], self._whole[column]
            if not (isinstance(value, Real) and low <= value <= high) or (whole and value % 1):
                kind = "whole number" if whole else "number"
                raise InputError(f"{name} must be a {kind} from {low:g} to {high:g}, not {value!r}")
            numbers[column] = value
        return numbers

    def _inspect(self, numbers: Floats) -> tuple[Array, Array]:
        """Which parameters are active, and which configurations are allowed."""
        allowed = np.ones(numbers.shape[:-1], bool)
        if not (self._conditions or self._forbidden):
            return np.ones(numbers.shape, bool), allowed
        rows = numbers.reshape(-1, len(self)).copy()
        for column, condition in self._conditions:
            rows[~condition.holds(rows), column] = np.nan
        for clause in self._forbidden:
            allowed &= ~clause.holds(rows).reshape(allowed.shape)
        return ~np.isnan(rows.reshape(numbers.shape)), allowed


def choices_of(parameter: Any) -> tuple[Value, ...]:
    """A parameter's values as plain Python ones, unless it is a number."""
    if hasattr(parameter, "lower"):
        return ()
    listed = getattr(parameter, "choices", None) or getattr(parameter, "sequence", None)
    values = tuple(
        v.item() if isinstance(v, np.generic) else v for v in listed or [parameter.value]
    )
    if not all(isinstance(value, Value) for value in values):
        raise InputError(f"the values of {parameter.name} must be numbers, words or truth values")
    return values
