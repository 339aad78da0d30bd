"""A TSP instance and the objective of a tour."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from l2o_envs.core.arrays import Floats, Ints, as_array, as_floats, frozen
from l2o_envs.core.errors import InputError, InvalidSolutionError, choose
from l2o_envs.core.instance import Digested
from l2o_envs.problems.tsp.embedding import embed
from l2o_envs.problems.tsp.metrics import METRICS, Geometry, fill_distances, tour_length

MIN_CITIES = 3
MAX_CITIES = 2_000_000
MAX_MATRIX_CITIES = 10_000
MAX_MAGNITUDE = 1e15
#: No edge is longer than this many times its instance's ``scale``.
LONGEST_EDGE = 3.0

_NO_MATRIX = np.empty((0, 0))
_NO_MATRIX.flags.writeable = False


@dataclass(frozen=True, init=False, eq=False, repr=False)
class TSPInstance(Digested):
    """Cities and the symmetric distances between them.

    Parameters
    ----------
    coordinates
        An (n, 2) or (n, 3) array. Beside a matrix they only show where the cities are, and
        if left out they are found by embedding it.
    matrix
        An (n, n) array of distances, whose diagonal is ignored.
    metric
        A TSPLIB ``EDGE_WEIGHT_TYPE``, ``"EUCLIDEAN"`` (unrounded, the default) or
        ``"GREAT_CIRCLE"`` (kilometres, from latitude and longitude in degrees).
    name
        A label for reports.
    labels
        The cities' names, if they have any.
    """

    coordinates: Floats
    matrix: Floats | None
    metric: str
    name: str
    labels: tuple[str, ...]

    def __init__(
        self,
        coordinates: ArrayLike | None = None,
        matrix: ArrayLike | None = None,
        metric: str | None = None,
        name: str = "",
        labels: Sequence[str] = (),
    ) -> None:
        metric = (metric or ("EUCLIDEAN" if matrix is None else "EXPLICIT")).upper()
        if (metric == "EXPLICIT") != (matrix is not None):
            raise InputError("the metric is EXPLICIT if, and only if, there is a matrix")
        distances = None if matrix is None else _checked_matrix(matrix)
        if coordinates is None:
            if distances is None:
                raise InputError("an instance needs coordinates or a matrix")
            coordinates = embed(len(distances), distances.__getitem__)
        places = _checked_coordinates(coordinates, metric)
        if distances is not None and len(distances) != len(places):
            raise InputError(f"{len(places)} coordinates do not fit {len(distances)} matrix rows")
        if len(labels) not in (0, len(places)):
            raise InputError(f"there are {len(places)} places, but {len(labels)} labels")
        vars(self).update(
            coordinates=places, matrix=distances, metric=metric, name=name, labels=tuple(labels)
        )

    @property
    def n(self) -> int:
        """The number of cities."""
        return len(self.coordinates)

    @property
    def summary(self) -> str:
        """The size and the metric."""
        return f"{self.n:,} cities, {self.metric}"

    @property
    def geometry(self) -> Geometry:
        """The form that kernels take."""
        matrix = _NO_MATRIX if self.matrix is None else self.matrix
        return Geometry(METRICS[self.metric][0], self.coordinates, matrix)

    def distances(self, sources: ArrayLike | None = None) -> Floats:
        """The distances from some cities, or from all, to every city."""
        rows = np.arange(self.n) if sources is None else np.arange(self.n)[np.ravel(sources)]
        out = np.empty((len(rows), self.n))
        fill_distances(self.geometry, rows, out)
        return out

    @cached_property
    def points(self) -> Floats:
        """The cities in the unit square, in true proportion: what agents see."""
        if self._in_unit_square:
            return self.coordinates
        points = self.coordinates
        if self.metric in ("GEO", "GREAT_CIRCLE"):
            latitude, longitude = points[:, 0], _unwrapped(points[:, 1])
            points = np.column_stack([longitude * np.cos(np.radians(latitude.mean())), latitude])
        elif points.shape[1] == 3:
            points = embed(self.n, self.distances)
        points = points - points.min(axis=0)
        return frozen(points / (points.max() or 1.0))

    @cached_property
    def scale(self) -> float:
        """The distance that counts as 1 in rewards: about the side of the unit square."""
        if self._in_unit_square:
            return 1.0
        if self.matrix is not None:
            return float(self.matrix.max()) or 1.0
        side = float(np.ptp(self.coordinates, axis=0).max())
        rounding = 0.0 if self.metric in ("EUCLIDEAN", "GREAT_CIRCLE") else 2.0
        longest = 2.0 * float(self.distances([0]).max()) + rounding  # the triangle inequality
        return max(side, longest / LONGEST_EDGE) or 1.0

    @cached_property
    def _in_unit_square(self) -> bool:
        points = self.coordinates
        planar = self.metric == "EUCLIDEAN" and points.shape[1] == 2
        return bool(planar and points.min() >= 0 and points.max() <= 1)

    @cached_property
    def digest(self) -> str:
        """A hash of the distances."""
        data = self.coordinates if self.matrix is None else self.matrix
        header = f"{self.metric} {data.shape}".encode()
        return hashlib.sha256(header + data.astype("<f8").tobytes()).hexdigest()

    def __repr__(self) -> str:
        return f"TSPInstance(name={self.name!r}, n={self.n}, metric={self.metric!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        # Copied arrays come back writeable, and every kernel would compile again for them.
        return TSPInstance, (self.coordinates, self.matrix, self.metric, self.name, self.labels)


def from_array(array: ArrayLike, name: str = "", labels: Sequence[str] = ()) -> TSPInstance:
    """Take a square array as distances, and any other as coordinates, which may be numbered."""
    values = as_floats(array, "coordinates")
    square = values.ndim == 2 and values.shape[0] == values.shape[1]
    if square and (len(values) > 3 or np.array_equal(values, values.T)):
        return TSPInstance(matrix=values, name=name, labels=labels)
    wide = values.ndim == 2 and values.shape[1] == 3 and len(values) > 3
    if wide and values[0, 0] in (0, 1) and (np.diff(values[:, 0]) == 1).all():
        values = values[:, 1:]
    return TSPInstance(values, name=name, labels=labels)


def objective(instance: TSPInstance, tour: ArrayLike) -> float:
    """The length of a tour that visits each of the 0-based cities once."""
    return tour_length(instance.geometry, checked_tour(tour, instance.n))


def names(instance: TSPInstance, tour: Ints) -> list[str] | None:
    """What the user's file calls the cities of a tour."""
    return [instance.labels[city] for city in tour] if instance.labels else None


def tidy_tour(instance: TSPInstance, tour: ArrayLike) -> Ints:
    """A tour that may count from 1, be closed, follow its number of cities, or hold floats."""
    try:
        cities = np.asarray(tour, float)
    except TypeError, ValueError, OverflowError:
        return checked_tour(tour, instance.n)
    if cities.ndim != 1 or not (np.abs(cities) <= MAX_CITIES).all() or (cities % 1).any():
        return checked_tour(tour, instance.n)
    if len(cities) == instance.n + 1 and cities[0] in (cities[-1], instance.n):
        cities = cities[1:] if cities[0] != cities[-1] else cities[:-1]
    first = int(0 not in cities and instance.n in cities)
    return checked_tour(cities.astype(np.int64), instance.n, first) - first


def checked_tour(tour: ArrayLike, n: int, first: int = 0) -> Ints:
    """Return a tour of n cities, numbered from ``first``, or say why it is none."""
    cities = as_array(tour)
    if cities.ndim != 1 or (cities.dtype.kind not in "iu" and cities.size):
        raise InvalidSolutionError("a tour must be a flat list of whole numbers")
    if len(outside := cities[(cities < first) | (cities >= first + n)]):
        raise InvalidSolutionError(f"city {outside[0]} is not one of {first} to {first + n - 1}")
    cities = cities.astype(np.int64)
    visits = np.bincount(cities - first, minlength=n)
    if visits.max() > 1:
        times = "twice" if visits.max() == 2 else f"{visits.max()} times"
        raise InvalidSolutionError(f"city {visits.argmax() + first} is visited {times}")
    if len(cities) < n:
        raise InvalidSolutionError(f"city {visits.argmin() + first} is never visited")
    return cities


def _unwrapped(longitudes: Floats) -> Floats:
    """Cut the globe open where the cities leave the widest gap."""
    around = np.sort(longitudes % 360)
    west = around[np.diff(around, prepend=around[-1] - 360).argmax()]
    return np.asarray((longitudes % 360 - west) % 360)


def _check_size(n: int, limit: int) -> None:
    if not MIN_CITIES <= n <= limit:
        raise InputError(f"an instance must have {MIN_CITIES} to {limit:,} cities, not {n:,}")


def _checked_coordinates(array: ArrayLike, metric: str) -> Floats:
    coordinates, widths = as_floats(array, "coordinates"), choose("metric", metric, METRICS)[1]
    if coordinates.ndim != 2 or coordinates.shape[1] not in widths:
        shapes = " or ".join(f"(n, {width})" for width in widths)
        raise InputError(f"{metric} coordinates have shape {shapes}, not {coordinates.shape}")
    _check_size(len(coordinates), MAX_CITIES)
    usable = np.abs(coordinates) <= ((90, 360) if metric == "GREAT_CIRCLE" else MAX_MAGNITUDE)
    if not usable.all():
        city = np.argwhere(~usable)[0, 0]
        raise InputError(f"city {city} is at {coordinates[city].tolist()}, which is out of range")
    return frozen(coordinates)


def _checked_matrix(array: ArrayLike) -> Floats:
    matrix = as_floats(array, "matrix")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"the matrix must be square, not {matrix.shape}")
    _check_size(len(matrix), MAX_MATRIX_CITIES)
    np.fill_diagonal(matrix, 0.0)
    if not (usable := (matrix >= 0) & (matrix <= MAX_MAGNITUDE)).all():
        a, b = np.argwhere(~usable)[0]
        raise InputError(f"distance [{a}, {b}] is {matrix[a, b]}, not from 0 to {MAX_MAGNITUDE:g}")
    if not np.array_equal(matrix, matrix.T):
        a, b = np.unravel_index(np.abs(matrix - matrix.T).argmax(), matrix.shape)
        if abs(matrix[a, b] - matrix[b, a]) > 1e-9 * matrix[a, b]:  # more than rounding noise
            raise InputError(
                f"distance [{a}, {b}] is {matrix[a, b]} but [{b}, {a}] is {matrix[b, a]}: "
                "asymmetric instances (ATSP) are not supported"
            )
        matrix = np.minimum(matrix, matrix.T)
    return frozen(matrix)
