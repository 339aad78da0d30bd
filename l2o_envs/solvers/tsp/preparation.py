"""The set-up that all searches on candidate lists share, and its parameters."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import PrivateAttr

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.clock import Clock, charge, report
from l2o_envs.core.errors import InputError
from l2o_envs.core.settings import Settings
from l2o_envs.problems.tsp.instance import MAX_MAGNITUDE, TSPInstance
from l2o_envs.problems.tsp.metrics import Geometry, tour_length
from l2o_envs.solvers.anytime import Progress
from l2o_envs.solvers.parameters import categorical, numeric
from l2o_envs.solvers.tsp.candidates import Candidates, alpha_candidates, sorted_candidates
from l2o_envs.solvers.tsp.construction import follow_curve, join_greedily
from l2o_envs.solvers.tsp.delaunay import delaunay_neighbors
from l2o_envs.solvers.tsp.distances import cache_distances, distance_ticks
from l2o_envs.solvers.tsp.kd_tree import Tree, build_tree
from l2o_envs.solvers.tsp.neighbors import find_neighbors
from l2o_envs.solvers.work import CALL_TICKS, Work, spend

_ALPHA = {"candidates": ["alpha"]}


class Incumbent:
    """The best tour so far, in a numbering that keeps near cities near in memory.

    Attributes
    ----------
    geometry
        The renumbered instance.
    labels
        For each of its cities, the number in the caller's instance.
    curve
        Its cities along a space-filling curve, which is the first tour.
    """

    def __init__(self, instance: TSPInstance, clock: Clock) -> None:
        self.clock, self.length = clock, np.inf
        self.labels, self.curve = follow_curve(instance.coordinates, clock), np.arange(instance.n)
        if instance.matrix is None:
            instance = TSPInstance(instance.coordinates[self.labels], metric=instance.metric)
        else:  # a second matrix would cost more than it saves
            self.labels, self.curve = self.curve, self.labels
        self.geometry, self.cities = instance.geometry, self.curve.copy()
        charge(clock, 25_000 + 15 * instance.n)
        self.offer(self.curve)

    def offer(self, cities: Ints, length: float | None = None) -> None:
        """Keep a copy of a tour, and report it, unless it is longer than the best."""
        if length is None:
            length = tour_length(self.geometry, cities)
            charge(self.clock, len(cities) * distance_ticks(self.geometry))
        if length <= self.length:
            self.cities[:], self.length = cities, length
            report(self.clock, length)

    def solution(self) -> Ints:
        """The best tour, in the caller's numbering."""
        return self.labels[self.cities]


class Preparation(NamedTuple):
    """What a search starts from, all in the numbering of ``best``."""

    best: Incumbent
    geometry: Geometry
    tree: Tree
    greedy: Ints
    candidates: Candidates


@dataclass(frozen=True, eq=False)
class _Supplied:
    cities: Ints
    penalties: Floats


class CandidateSettings(Settings):
    """The parameters of a solver that works on candidate lists."""

    candidates: Literal["nearest", "quadrant", "delaunay", "alpha"] = categorical(
        "alpha", "How each city's candidate edges are chosen."
    )
    candidate_count: int = numeric(6, 3, 16, "Candidate edges at each city.", log=True)
    ascent_steps: int = numeric(
        50, 1, 300, "Subgradient steps that find the cities' penalties.", log=True, when=_ALPHA
    )
    long_edges: int = numeric(
        3, 0, 5, "Further candidates at a city that faces a wide gap.", when=_ALPHA
    )

    _supplied: _Supplied | None = PrivateAttr(None)

    def with_candidates(self, cities: ArrayLike, penalties: ArrayLike | None = None) -> Self:
        """A copy of this solver that uses the caller's lists, for the instance that they fit.

        Parameters
        ----------
        cities
            An (n, k) array with other cities in each city's row. Repeats are ignored.
        penalties
            For each city, a length added to its edges when moves are judged, as in Held and
            Karp's bound.
        """
        solver, lists = self.model_copy(), _checked_lists(cities)
        solver._supplied = _Supplied(lists, _checked_penalties(penalties, len(lists)))
        return solver

    def prepare(
        self, instance: TSPInstance, clock: Clock
    ) -> Generator[Progress, None, Preparation]:
        """Start a search with ``yield from``. The driver gets ``best.solution`` at once."""
        if self._supplied and (rows := len(self._supplied.cities)) != instance.n:
            raise InputError(f"candidates for {rows} cities do not fit an instance of {instance.n}")
        best = Incumbent(instance, clock)
        yield best.solution
        tree = yield from build_tree(best.geometry, clock)
        greedy = yield from join_greedily(tree, clock)
        best.offer(greedy)
        geometry = yield from cache_distances(best.geometry, clock)
        candidates = yield from self._find_candidates(best, geometry, tree, greedy)
        return Preparation(best, geometry, tree, greedy, candidates)

    def _find_candidates(
        self, best: Incumbent, geometry: Geometry, tree: Tree, greedy: Ints
    ) -> Work[Candidates]:
        n, clock = len(greedy), best.clock
        k = min(self.candidate_count, n - 1)
        penalties: Floats = np.zeros(n)
        if self._supplied:
            numbers = np.empty_like(best.labels)
            numbers[best.labels] = np.arange(n)
            lists = numbers[self._supplied.cities[best.labels]]
            k, penalties = lists.shape[1], self._supplied.penalties[best.labels]
            yield from spend(clock, CALL_TICKS + 4 * lists.size)
        elif self.candidates == "alpha":
            shape = k, self.long_edges, self.ascent_steps
            return (yield from alpha_candidates(geometry, tree, greedy, *shape, clock))
        else:
            per_quadrant = 0 if self.candidates == "nearest" else max(k // 4, 1)
            lists = yield from find_neighbors(tree, k, per_quadrant, clock)
            if self.candidates == "delaunay":
                first = yield from delaunay_neighbors(tree, best.curve, lists, k, clock)
                lists = np.hstack([first, lists])
        return (yield from sorted_candidates(geometry, lists, k, penalties, clock))


def _checked_lists(cities: ArrayLike) -> Ints:
    try:
        lists = np.asarray(cities)
    except ValueError:
        lists = np.asarray(None)
    if lists.ndim != 2 or lists.dtype.kind not in "iu" or not lists.size:
        raise InputError("candidates must be an (n, k) array of whole numbers")
    n = len(lists)
    if (wrong := (lists < 0) | (lists >= n) | (lists == np.arange(n)[:, None])).any():
        city, place = np.argwhere(wrong)[0]
        raise InputError(
            f"candidate {lists[city, place]} of city {city} is not another city from 0 to {n - 1}"
        )
    return np.array(lists, np.int64, order="C")


def _checked_penalties(penalties: ArrayLike | None, n: int) -> Floats:
    try:
        values = np.zeros(n) if penalties is None else np.array(penalties, np.float64)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.shape != (n,) or not (np.abs(values) <= MAX_MAGNITUDE).all():
        raise InputError(f"penalties must be {n} numbers, none beyond {MAX_MAGNITUDE:g}")
    return values
