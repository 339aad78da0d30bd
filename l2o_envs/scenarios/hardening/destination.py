"""Nearness to a point of an instance space, by which Smith-Miles and Bowly (2015) fill its gaps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Self, cast

import numpy as np

from l2o_envs.core.arrays import Observation
from l2o_envs.core.errors import InputError, blame, whole_number
from l2o_envs.scenarios.editing import editor_of
from l2o_envs.scenarios.editing.editor import Editor
from l2o_envs.scenarios.hardening.gauge import Gauge, Tally
from l2o_envs.scenarios.instance_space.placing import measured, own_problem
from l2o_envs.scenarios.instance_space.projection import Projection
from l2o_envs.scenarios.instance_space.sources import origin_of
from l2o_envs.scenarios.instance_space.space import InstanceSpace
from l2o_envs.scenarios.selection import LiveScenario

#: The distance that is worth one level, and so about the most that a generator gives up for
#: variety. On a logarithmic scale it would give up the more, the farther away it is.
_LEVEL = 0.1
#: No coordinate of a point is farther from 0.
_FARTHEST = 50
#: Coordinates are rounded, because their last bits differ between machines.
_DIGITS = 5


@dataclass(frozen=True, eq=False)
class Destination(Gauge):
    """A point, and the projection by which instances are placed. No solver is run.

    Attributes
    ----------
    origin, neighbors
        The scenario that can make the space's instances again, and their names, the nearest first.
    """

    problem: str
    projection: Projection
    point: tuple[float, float]
    origin: type[LiveScenario] | None = None
    neighbors: Sequence[str] = field(default=(), repr=False)

    measure = "distance"
    maximize = False

    @classmethod
    def of(cls, space: InstanceSpace, point: Any = None) -> Self:
        """Take x and y, or the number of a gap. The default is the widest, which is 1."""
        with blame(space.name):
            problem, place = editor_of(own_problem(space)).problem.name, _place(space, point)
        order = (
            np.linalg.norm(space.coordinates - place, axis=1).round(_DIGITS).argsort(stable=True)
        )
        neighbors = [space.names[k] for k in order] if (origin := origin_of(space)) else []
        return cls(problem, space.projection, place, origin, neighbors)

    @property
    def editor(self) -> Editor[Any]:
        return editor_of(self.problem)

    @property
    def unit(self) -> str:
        return "deviations"

    @property
    def identity(self) -> str:
        return repr((self.measure, self.problem, self.projection.digest, self.point))

    @property
    def stock(self) -> int:
        return len(self.neighbors)

    def own_starts(self, count: int) -> list[Any]:
        """The space's instances that are nearest."""
        return [*map(cast(LiveScenario, self.origin).recorded_instance, self.neighbors[:count])]

    def shortlist(self, instances: list[Any], count: int) -> list[Any]:
        """The nearest."""
        if count >= len(instances):
            return instances
        return sorted(instances, key=lambda instance: self.tally(instance).above)[:count]

    def level(self, cost: float) -> float:
        return -cost / _LEVEL

    def hints(self, tally: Tally) -> Observation:
        """The way from the instance to the point."""
        return {"offset": np.array([tally.offset.real, tally.offset.imag]) / tally.runs}

    def position(self, instance: Any) -> tuple[float, float]:
        """Where an instance lies."""
        return _rounded(
            self.projection(measured(self.problem, [instance], self.projection.features))[0]
        )

    def tally(self, instance: Any, seeds: Sequence[int] = ()) -> Tally:
        """Its distance, which is the same for any seeds."""
        offset = complex(*self.point) - complex(*self.position(instance))
        return Tally(math.hypot(offset.real, offset.imag), 1, 1, offset=offset)

    def _test_runs(self, instance: Any) -> list[Tally]:
        return [self.tally(instance)]


def _place(space: InstanceSpace, point: Any) -> tuple[float, float]:
    if point is None or isinstance(point, Integral):
        if not space.gaps:
            raise InputError("its instances leave no gap; give a point's x and y")
        number = whole_number("the gap", 1 if point is None else point, 1, len(space.gaps))
        return _rounded(space.gaps[number - 1][:2])
    try:
        x, y = _rounded(np.array(point, float))
    except TypeError, ValueError:
        raise InputError(f"a point is x and y, or the number of a gap, not {point!r}") from None
    if not (abs(x) <= _FARTHEST and abs(y) <= _FARTHEST):
        raise InputError(
            f"a point's x and y are from -{_FARTHEST} to {_FARTHEST}, not {x:g}, {y:g}"
        )
    return x, y


def _rounded(point: Any) -> tuple[float, float]:
    x, y = (round(float(coordinate), _DIGITS) + 0.0 for coordinate in point)  # never -0.0
    return x, y
