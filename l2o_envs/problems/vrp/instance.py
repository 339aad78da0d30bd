"""A vehicle routing instance, from the plain CVRP to pickup and delivery with time windows."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from l2o_envs.core.arrays import Floats, as_floats, frozen
from l2o_envs.core.errors import InputError, whole_number
from l2o_envs.core.instance import Digested
from l2o_envs.problems.tsp.instance import MAX_MAGNITUDE, MAX_MATRIX_CITIES, TSPInstance
from l2o_envs.problems.tsp.metrics import EXPLICIT, Geometry

MIN_CUSTOMERS = 2
MAX_CUSTOMERS = 50_000
#: Euclidean distances cut to one decimal, on which the published costs of Solomon's set rest.
TENTHS = "TENTHS"
#: A load or a time may pass its limit by this share, as sums in another order would.
TOLERANCE = 1e-11
#: How much of a limit solvers use: half that more, so that the checker agrees with them.
FULL = 1 + TOLERANCE / 2


@dataclass(frozen=True, init=False, eq=False, repr=False)
class VRPInstance(Digested):
    """A depot, n customers and a fleet of equal vehicles.

    Node 0 is the depot, and customers are 1 to n. An array has a row for each node. For
    ``demands``, ``pickups`` and ``service`` the depot's may be left out, or one number may stand
    for every customer.

    Parameters
    ----------
    coordinates, matrix, metric
        As for a ``TSPInstance``, but the matrix may be asymmetric, and the metric ``"TENTHS"``.
    demands, capacity
        What is brought from the depot to each customer, and the most that a vehicle may hold.
    pickups
        What is taken back to the depot, in the same visit.
    windows
        The earliest and the latest start of each service. The depot's row is the working day.
    service
        How long each visit lasts.
    times
        A matrix of travel times, where they are not the distances.
    vehicles
        The most routes.
    vehicle_cost, distance_cost
        The objective is the routes times the first, plus the distance times the second.
    name
        A label for reports.
    labels
        The nodes' names, if they have any.

    Attributes
    ----------
    sites
        The nodes as cities: for pictures and near neighbours, with both directions averaged.
    """

    coordinates: Floats
    demands: Floats
    capacity: float
    matrix: Floats | None
    metric: str
    pickups: Floats
    windows: Floats
    service: Floats
    times: Floats | None
    vehicles: int | None
    vehicle_cost: float
    distance_cost: float
    name: str
    labels: tuple[str, ...]

    def __init__(
        self,
        coordinates: ArrayLike | None = None,
        demands: ArrayLike = 1,
        capacity: float | None = None,
        *,
        matrix: ArrayLike | None = None,
        metric: str | None = None,
        pickups: ArrayLike = 0,
        windows: ArrayLike | None = None,
        service: ArrayLike = 0,
        times: ArrayLike | None = None,
        vehicles: int | None = None,
        vehicle_cost: float = 0.0,
        distance_cost: float = 1.0,
        name: str = "",
        labels: Sequence[str] = (),
    ) -> None:
        distances = None if matrix is None else _checked_matrix(matrix, "distance")
        metric = (metric or ("EUCLIDEAN" if matrix is None else "EXPLICIT")).upper()
        sites = _sites(coordinates, distances, metric, labels)
        n = sites.n - 1
        vars(self).update(
            _sites=sites,
            coordinates=sites.coordinates,
            demands=_per_customer(demands, "demand", n),
            capacity=_amount(capacity, "capacity", positive=True),
            matrix=distances,
            metric=metric,
            pickups=_per_customer(pickups, "pickup", n),
            windows=_checked_windows(windows, n),
            service=_per_customer(service, "service time", n),
            times=None if times is None else _checked_matrix(times, "travel time", n + 1),
            vehicles=None if vehicles is None else whole_number("vehicles", vehicles, 1, 10**9),
            vehicle_cost=_amount(vehicle_cost, "vehicle_cost"),
            distance_cost=_amount(distance_cost, "distance_cost", positive=True),
            name=name,
            labels=sites.labels,
        )
        self._check_loads()
        if self.timed:
            self._check_reach()

    @property
    def n(self) -> int:
        """The number of customers."""
        return len(self.coordinates) - 1

    @property
    def sites(self) -> TSPInstance:
        sites: TSPInstance = vars(self)["_sites"]
        return sites

    @cached_property
    def timed(self) -> bool:
        """Whether any window closes."""
        return bool(np.isfinite(self.windows[:, 1]).any())

    @cached_property
    def symmetric(self) -> bool:
        """Whether every distance is the same in both directions."""
        return self.matrix is None or np.array_equal(self.matrix, self.matrix.T)

    @property
    def fleet(self) -> int:
        """The most routes that a solution can have."""
        return min(self.vehicles or self.n, self.n)

    @property
    def extras(self) -> list[str]:
        """The constraints that it has beyond those of the CVRP."""
        present = {
            "pickups": self.pickups.any(),
            "time windows": self.timed,
            f"a fleet of {self.fleet:,}": self.fleet < self.n,
        }
        return [name for name, there in present.items() if there]

    @property
    def summary(self) -> str:
        """The size, the metric and the constraints."""
        basics = f"{self.n:,} customers", self.metric, f"capacity {self.capacity:.10g}"
        return ", ".join([*basics, *self.extras])

    @cached_property
    def geometry(self) -> Geometry:
        """The distances in the form that kernels take."""
        if self.metric == TENTHS:  # 1e-9 keeps a whole number of tenths whole
            tenths = np.floor(10 * self.sites.distances() + 1e-9) / 10
            return Geometry(EXPLICIT, self.coordinates, frozen(tenths))
        plain = self.sites.geometry
        return plain if self.matrix is None else plain._replace(matrix=self.matrix)

    @property
    def timing(self) -> Geometry:
        """The travel times in that form."""
        if self.times is None:
            return self.geometry
        return Geometry(EXPLICIT, self.coordinates, self.times)

    def distances(self, sources: ArrayLike | None = None) -> Floats:
        """The distances from some nodes, or from all, to every node."""
        if self.geometry.rule != EXPLICIT:
            return self.sites.distances(sources)
        return np.array(self.geometry.matrix[slice(None) if sources is None else np.ravel(sources)])

    def trips(self) -> tuple[Floats, Floats]:
        """The time of the direct way from the depot to each node, and back."""
        if self.timing.rule != EXPLICIT:
            return (direct := self.distances([0])[0]), direct
        return self.timing.matrix[0], self.timing.matrix[:, 0]

    @cached_property
    def scale(self) -> float:
        """The cost that counts as 1 in rewards: about that of crossing the map."""
        side = self.sites.scale if self.symmetric else float(self.geometry.matrix.max())
        return self.distance_cost * side + self.vehicle_cost

    @cached_property
    def digest(self) -> str:
        """A hash of the costs and the constraints."""
        terms = self.capacity, self.fleet, self.vehicle_cost, self.distance_cost
        places = self.coordinates if self.matrix is None else self.matrix
        parts = terms, places, self.demands, self.pickups, self.windows, self.service, self.times
        digest = hashlib.sha256(f"vrp {self.metric} {places.shape}".encode())
        for part in parts:
            digest.update(np.asarray(() if part is None else part, "<f8").tobytes())
        return digest.hexdigest()

    def replace(self, **changes: Any) -> VRPInstance:
        """A copy with other values for some parameters. Other places have no names."""
        if changes.keys() & {"coordinates", "matrix"}:
            changes.setdefault("labels", ())
        return VRPInstance(**self._parameters() | changes)

    def _parameters(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _check_loads(self) -> None:
        room = self.capacity * (1 + TOLERANCE)
        for kind, loads in ("demand", self.demands), ("pickup", self.pickups):
            if loads[customer := loads.argmax()] > room:
                raise InputError(
                    f"no vehicle can serve customer {customer}: its {kind} of "
                    f"{loads[customer]:.10g} is over the capacity of {self.capacity:.10g}"
                )
            if loads.sum() > self.fleet * room:
                raise InputError(
                    f"the {kind}s sum to {loads.sum():.10g}, more than {self.fleet:,} vehicles of "
                    f"capacity {self.capacity:.10g} hold"
                )

    def _check_reach(self) -> None:
        (opens, closes), (ready, due) = self.windows[0], self.windows.T
        out, back = self._quickest_trips()
        start = np.maximum(opens + out, ready)
        home = start + self.service + back
        for times, limits, fault in (
            (start, due, "it can be reached at {:.10g}, but its window closes at {:.10g}"),
            (
                home,
                np.full_like(due, closes),
                "the return is at {:.10g}, after the depot's {:.10g}",
            ),
        ):
            if len(late := np.flatnonzero(times[1:] > limits[1:] * (1 + TOLERANCE)) + 1):
                cause = fault.format(times[late[0]], limits[late[0]])
                raise InputError(f"no vehicle can serve customer {late[0]}: {cause}")

    def _quickest_trips(self) -> tuple[Floats, Floats]:
        """The least time from the depot to each node, and back. In a matrix a detour may win."""
        if self.times is None and self.matrix is None:
            return self.trips()
        times = self.timing.matrix
        return _quickest(times, self.service), _quickest(times.T, self.service)

    def __repr__(self) -> str:
        return f"VRPInstance(name={self.name!r}, {self.summary})"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(VRPInstance, **self._parameters()), ()  # so the arrays are frozen again


def from_mapping(source: Any) -> VRPInstance:
    """Take a mapping of ``VRPInstance``'s parameters."""
    try:
        return VRPInstance(**source)
    except TypeError:
        names = ", ".join(field.name for field in fields(VRPInstance))
        raise InputError(f"give a VRPInstance, a path, or a dict with keys among {names}") from None


def _quickest(times: Floats, service: Floats) -> Floats:
    """Dijkstra's algorithm from node 0, where passing a customer takes its service time."""
    arrival: Floats = times[0].copy()
    waiting = np.arange(1, len(times))
    while len(waiting):
        node = waiting[arrival[waiting].argmin()]
        np.minimum(arrival, arrival[node] + service[node] + times[node], out=arrival)
        waiting = waiting[waiting != node]
    return arrival


def _sites(
    coordinates: ArrayLike | None, matrix: Floats | None, metric: str, labels: Sequence[str]
) -> TSPInstance:
    places = None if coordinates is None else as_floats(coordinates, "coordinates")
    if (nodes := places if matrix is None else matrix) is not None and nodes.ndim == 2:
        tabled = matrix is not None or metric == TENTHS
        _check_size(len(nodes), MAX_MATRIX_CITIES - 1 if tabled else MAX_CUSTOMERS)
    averaged = None if matrix is None else (matrix + matrix.T) / 2
    return TSPInstance(places, averaged, "EUCLIDEAN" if metric == TENTHS else metric, labels=labels)


def _check_size(nodes: int, limit: int) -> None:
    if not MIN_CUSTOMERS < nodes <= limit + 1:
        raise InputError(
            f"an instance must have a depot and {MIN_CUSTOMERS} to {limit:,} customers, "
            f"not {max(nodes - 1, 0):,}"
        )


def _amount(value: object, name: str, positive: bool = False) -> float:
    amount = float(value) if isinstance(value, Real) else math.nan
    if not 0 <= amount <= MAX_MAGNITUDE or (positive and not amount):
        sign = "a positive number" if positive else "a number from 0"
        raise InputError(f"{name} must be {sign} up to {MAX_MAGNITUDE:g}, not {value!r}")
    return amount


def _per_customer(array: ArrayLike, kind: str, n: int) -> Floats:
    values = as_floats(array, f"{kind}s")
    if values.shape not in ((), (n,), (n + 1,)):
        raise InputError(f"{n} customers need {n} {kind}s, not an array of shape {values.shape}")
    if values.shape != (n + 1,):
        values = np.append(0.0, np.broadcast_to(values, n))
    if values[0]:
        raise InputError(f"the depot comes first, and its {kind} must be 0, not {values[0]:.10g}")
    if len(wrong := np.flatnonzero(~((values >= 0) & (values <= MAX_MAGNITUDE)))):
        raise InputError(f"customer {wrong[0]} has a {kind} of {values[wrong[0]]:.10g}")
    return frozen(values + 0.0)  # -0.0 would hash differently


def _checked_windows(array: ArrayLike | None, n: int) -> Floats:
    windows = np.tile([0, math.inf], (n + 1, 1)) if array is None else as_floats(array, "windows")
    if windows.shape != (n + 1, 2):
        raise InputError(f"the windows need shape ({n + 1}, 2), depot first, not {windows.shape}")
    ready, due = windows.T
    if len(wrong := np.flatnonzero(~((ready >= 0) & (ready <= due) & (ready <= MAX_MAGNITUDE)))):
        node = f"customer {wrong[0]}" if wrong[0] else "the depot"
        raise InputError(f"{node} has a window from {ready[wrong[0]]:g} to {due[wrong[0]]:g}")
    return frozen(windows)


def _checked_matrix(array: ArrayLike, kind: str, nodes: int | None = None) -> Floats:
    matrix = as_floats(array, f"{kind}s")
    if matrix.ndim != 2 or matrix.shape != (nodes or len(matrix),) * 2:
        raise InputError(f"the {kind}s need a row and a column for each node, not {matrix.shape}")
    np.fill_diagonal(matrix, 0.0)
    if not (usable := (matrix >= 0) & (matrix <= MAX_MAGNITUDE)).all():
        a, b = np.argwhere(~usable)[0]
        raise InputError(f"{kind} [{a}, {b}] is {matrix[a, b]}, not from 0 to {MAX_MAGNITUDE:g}")
    return frozen(matrix)
