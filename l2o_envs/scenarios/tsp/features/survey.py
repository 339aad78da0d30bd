"""The work that several groups of features share, done and charged once."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.clock import Clock, new_clock
from l2o_envs.core.jit import kernel
from l2o_envs.problems.tsp.embedding import LANDMARKS
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.problems.tsp.metrics import EUCLIDEAN, EXPLICIT, Geometry
from l2o_envs.scenarios.tsp.features.boruvka import Edges, minimum_spanning_tree
from l2o_envs.solvers.tsp.candidates import Candidates, sorted_candidates
from l2o_envs.solvers.tsp.construction import follow_curve, join_greedily, visit_nearest
from l2o_envs.solvers.tsp.kd_tree import Tree, build_tree
from l2o_envs.solvers.tsp.local_search import (
    OR_OPT,
    LocalSearch,
    begin,
    improve_next,
    new_local_search,
)
from l2o_envs.solvers.tsp.neighbors import find_neighbors
from l2o_envs.solvers.tsp.tour import length
from l2o_envs.solvers.work import CALL_TICKS, finish

NEIGHBORS = 8
#: Points are multiples of 1 / GRID. That drops the last bits, in which a moved or scaled copy of
#: an instance differs, and which would break its ties in another way.
GRID = 2**30
#: A probe must be brief, so past a move's first city it tries only this many candidates.
_BREADTH = 3


class Neighborhood(NamedTuple):
    """The cities with their nearest, renumbered so that near cities are near in memory."""

    geometry: Geometry
    points: Floats
    tree: Tree
    near: Candidates


class Descent(NamedTuple):
    """A local search's way from a tour of length ``start`` to a local optimum."""

    start: float
    end: float
    steps: int
    ticks: int
    links: Ints  #: each city's two neighbours in the local optimum
    lengths: Floats  #: of the edges to those


class Survey:
    """What is known about an instance so far. Each part charges the clock when first used."""

    def __init__(self, instance: TSPInstance) -> None:
        self.instance, self.n, self.clock = instance, instance.n, new_clock()

    @property
    def ticks(self) -> int:
        """The work so far."""
        return int(self.clock.meter["ticks"][0])

    def charge(self, fixed: int, per_city: int = 0) -> None:
        """Count the work of the interpreter, and of loops whose length is known."""
        self.clock.meter["ticks"][0] += fixed + per_city * self.n

    @cached_property
    def points(self) -> Floats:
        """The cities in the plane, touching both axes, with 1 as the longer side of their box."""
        self.charge(22_000, 24)
        if self.instance.coordinates.shape[1] == 3:
            landmarks = min(self.n, LANDMARKS)
            self.charge(100_000 + 50 * landmarks**2, 8 * landmarks)
        elif self.instance.metric != "EUCLIDEAN":
            self.charge(20_000, 50)
        return _normalized(self.instance.points)

    @cached_property
    def neighborhood(self) -> Neighborhood:
        """Each city's nearest cities."""
        geometry, points, clock = self.instance.geometry, self.points, self.clock
        if geometry.rule != EXPLICIT:
            order = follow_curve(points, clock)
            points, coordinates = points.take(order, 0), geometry.coordinates.take(order, 0)
            if geometry.rule == EUCLIDEAN:
                coordinates = _normalized(coordinates)
            points.flags.writeable = coordinates.flags.writeable = False
            geometry = geometry._replace(coordinates=coordinates)
            self.charge(10_000, 20)
        tree, k = finish(build_tree(geometry, clock)), min(NEIGHBORS, self.n - 1)
        lists = finish(find_neighbors(tree, k, 0, clock))
        near = finish(sorted_candidates(geometry, lists, k, np.zeros(self.n), clock))
        return Neighborhood(geometry, points, tree, near)

    @cached_property
    def spanning_tree(self) -> Edges:
        """A minimum spanning tree, in the numbering of the neighbourhood."""
        geometry, _, tree, near = self.neighborhood
        self.charge(2 * CALL_TICKS)
        return minimum_spanning_tree(geometry, tree, near, self.clock)

    @cached_property
    def descents(self) -> tuple[Descent, Descent]:
        """Or-opt from the greedy tour, and from a nearest-neighbour tour."""
        geometry, _, tree, near = self.neighborhood
        search = new_local_search(geometry, near, OR_OPT._replace(breadth=_BREADTH))
        greedy = self._descend(search, finish(join_greedily(tree, self.clock)))
        return greedy, self._descend(search, finish(visit_nearest(tree, 0, self.clock)))

    def _descend(self, search: LocalSearch, cities: Ints) -> Descent:
        self.charge(3 * CALL_TICKS)
        before, tour = self.ticks, search.tour
        start, end, steps = _count_steps(search, cities, self.clock)
        ticks = self.ticks - before
        return Descent(start, end, steps, ticks, tour.links.copy(), tour.lengths.copy())


def _normalized(coordinates: Floats) -> Floats:
    points, given = np.empty(coordinates.shape), coordinates.view()
    given.flags.writeable = False  # like an instance's, so that no kernel compiles twice
    _fit_to_grid(given, points)
    points.flags.writeable = False
    return points


@kernel
def _fit_to_grid(coordinates: Floats, points: Floats) -> None:
    (n, axes), side = points.shape, 0.0
    for axis in range(axes):
        low = math.inf
        for city in range(n):
            low = min(low, coordinates[city, axis])
        for city in range(n):
            points[city, axis] = coordinates[city, axis] - low
            side = max(side, points[city, axis])
    for city in range(n if side else 0):
        for axis in range(axes):
            points[city, axis] = np.rint(points[city, axis] / side * GRID) / GRID


@kernel
def _count_steps(search: LocalSearch, cities: Ints, clock: Clock) -> tuple[float, float, int]:
    """Descend from a tour. Return its length before and after, and the improving moves."""
    begin(search, cities, clock)
    start, steps = length(search.tour.state), 0
    while search.state[0].waiting:
        steps += improve_next(search, clock)
        search.tour.state[0].flips = 0
    return start, length(search.tour.state), steps
