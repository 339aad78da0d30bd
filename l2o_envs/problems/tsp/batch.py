"""Many instances in padded arrays, one in each row, for the environments' kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Ints, Records
from l2o_envs.core.jit import inline, kernel
from l2o_envs.problems.tsp.generators import PointSets
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.problems.tsp.metrics import EUCLIDEAN, Geometry, tour_length

_FACTS = np.dtype([("n", "i8"), ("rule", "i8"), ("scale", "f8"), ("matrix", "i8")], align=True)


class Cities(NamedTuple):
    """The rows as kernels see them.

    ``facts`` has each one's ``n``, ``rule`` and ``scale``, and the index of its ``matrix``.
    """

    facts: Records
    coordinates: Floats
    matrices: Floats


@inline
def geometry_of(cities: Cities, row: int) -> Geometry:
    """The distances of one row."""
    facts = cities.facts[row]
    return Geometry(facts.rule, cities.coordinates[row], cities.matrices[facts.matrix])


class TSPBatch:
    """Room for ``width`` instances of up to ``n`` cities.

    Room for matrices and for a third coordinate is made when an instance first needs it.
    Rows with the same matrix share it.
    """

    def __init__(self, width: int, n: int) -> None:
        self.cities = Cities(np.zeros(width, _FACTS), np.zeros((width, n, 2)), np.zeros((1, 0, 0)))
        self.points = np.zeros((width, n, 2), np.float32)
        self._given = np.full(width, None)
        self._slots: dict[TSPInstance, int] = {}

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
        n, axes = instance.coordinates.shape
        self._make_room("coordinates", (0, n, axes))
        slot = 0 if instance.matrix is None else self._slot(row, instance, instance.matrix)
        self.cities.facts[row] = n, instance.geometry.rule, instance.scale, slot
        self.cities.coordinates[row], self.points[row] = 0.0, 0.0
        self.cities.coordinates[row, :n, :axes], self.points[row, :n] = (
            instance.coordinates,
            instance.points,
        )
        self._given[row] = instance

    def _slot(self, row: int, instance: TSPInstance, matrix: Floats) -> int:
        """Where a matrix is kept. There are never more slots than rows."""
        if instance not in self._slots:
            slot, width = len(self._slots), len(self._given)
            if slot == width:
                in_use = set(np.delete(self.cities.facts["matrix"], row).tolist())
                idle = next(old for old, index in self._slots.items() if index not in in_use)
                slot = self._slots.pop(idle)
            self._make_room("matrices", (min(2 ** slot.bit_length(), width), *matrix.shape))
            self.cities.matrices[slot, : instance.n, : instance.n] = matrix
            self._slots[instance] = slot
        return self._slots[instance]

    def _make_room(self, name: str, shape: tuple[int, ...]) -> None:
        array = getattr(self.cities, name)
        missing = [
            (0, max(0, needed - held)) for needed, held in zip(shape, array.shape, strict=True)
        ]
        if any(more for _, more in missing):
            self.cities = self.cities._replace(**{name: np.pad(array, missing)})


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
