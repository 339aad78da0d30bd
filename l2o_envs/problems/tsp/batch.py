"""Many instances in padded arrays, one in each row, for the environments' kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Ints, Records
from l2o_envs.core.jit import inline, kernel
from l2o_envs.problems.tsp.generators import PointSets
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.problems.tsp.metrics import EUCLIDEAN, Geometry, tour_length

_FACTS = np.dtype([("n", "i8"), ("rule", "i8"), ("scale", "f8")], align=True)


class Cities(NamedTuple):
    """The rows as kernels see them. ``facts`` has each one's ``n``, ``rule`` and ``scale``."""

    facts: Records
    coordinates: Floats
    matrices: Floats


@inline
def geometry_of(cities: Cities, row: int) -> Geometry:
    """The distances of one row."""
    return Geometry(cities.facts[row].rule, cities.coordinates[row], cities.matrices[row])


class TSPBatch:
    """Room for ``width`` instances of up to ``n`` cities.

    Room for matrices and for a third coordinate is made when an instance first needs it.
    """

    def __init__(self, width: int, n: int) -> None:
        self.cities = Cities(
            np.zeros(width, _FACTS), np.zeros((width, n, 2)), np.zeros((width, 0, 0))
        )
        self.points = np.zeros((width, n, 2), np.float32)
        self._given = np.full(width, None)

    def put(self, rows: Ints, instances: Sequence[TSPInstance]) -> None:
        """Load an instance into each of the rows."""
        if isinstance(instances, PointSets):
            _put_point_sets(self.cities, self.points, rows, instances.points)
            self._given[rows] = None
            return
        for row, instance in zip(rows.tolist(), instances, strict=True):
            if instance is not self._given[row]:
                self._put_one(row, instance)

    def instance(self, row: int) -> TSPInstance:
        """The instance in a row."""
        given: TSPInstance | None = self._given[row]
        return given or TSPInstance(self.cities.coordinates[row, : self.cities.facts["n"][row], :2])

    def lengths(self, rows: Ints, tours: Ints) -> Floats:
        """The length of a whole, padded tour for each of the rows."""
        lengths = np.empty(len(rows))
        _measure(self.cities, rows, tours, lengths)
        return lengths

    def _put_one(self, row: int, instance: TSPInstance) -> None:
        (n, axes), (rule, coordinates, matrix) = instance.coordinates.shape, instance.geometry
        self.cities = self.cities._replace(
            coordinates=_with_room(self.cities.coordinates, coordinates.shape),
            matrices=_with_room(self.cities.matrices, matrix.shape),
        )
        self.cities.facts[row] = n, rule, instance.scale
        self.cities.coordinates[row], self.points[row] = 0.0, 0.0
        self.cities.coordinates[row, :n, :axes], self.points[row, :n] = coordinates, instance.points
        self.cities.matrices[row, : len(matrix), : len(matrix)] = matrix
        self._given[row] = instance


def _with_room(rows: Floats, shape: tuple[int, ...]) -> Floats:
    missing = [max(0, needed - held) for needed, held in zip(shape, rows.shape[1:], strict=True)]
    return np.pad(rows, [(0, 0), *((0, more) for more in missing)]) if any(missing) else rows


@kernel
def _put_point_sets(cities: Cities, points: Floats, rows: Ints, sets: Floats) -> None:
    for index, row in enumerate(rows):
        facts, coordinates, shown = cities.facts[row], cities.coordinates[row], points[row]
        facts.n, facts.rule, facts.scale = sets.shape[1], EUCLIDEAN, 1.0
        coordinates[:], shown[:] = 0.0, 0.0
        for city in range(sets.shape[1]):
            for axis in range(2):
                coordinates[city, axis] = shown[city, axis] = sets[index, city, axis]


@kernel
def _measure(cities: Cities, rows: Ints, tours: Ints, lengths: Floats) -> None:
    for index, row in enumerate(rows):
        lengths[index] = tour_length(geometry_of(cities, row), tours[index, : cities.facts[row].n])
