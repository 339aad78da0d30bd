"""How the network sees each problem: a weighted graph, and a few numbers for each vertex."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.spatial import KDTree

from l2o_agents.s2v.graphs import Vertices, Wiring
from l2o_envs.core.arrays import Array, Floats, Ints, Observation
from l2o_envs.core.dynamics import Dynamics
from l2o_envs.core.errors import InputError
from l2o_envs.core.jit import inline, kernel
from l2o_envs.envs import rules_of

#: How many of its nearest cities a city is joined to.
NEAREST = 10


class View(ABC):
    """Reads a batch of observations of the same episodes, in any of their states.

    Attributes
    ----------
    arguments
        What the environment must be made with.
    features
        How many numbers it gives a vertex.
    """

    environment: ClassVar[str]
    arguments: ClassVar[Mapping[str, Any]] = {}
    features: ClassVar[int]
    wiring: Wiring

    @abstractmethod
    def __init__(self, observation: Observation) -> None: ...

    @abstractmethod
    def vertices(self, observation: Observation, rows: Ints) -> Vertices:
        """The present state of some of the episodes."""

    @classmethod
    def start(cls, instances: Sequence[Any]) -> Dynamics[Any]:
        """An episode on each instance."""
        width, rules = len(instances), rules_of(cls.environment)
        dynamics: Dynamics[Any] = rules(width, instances=instances, **cls.arguments)
        dynamics.start(np.arange(width), instances, np.zeros(width, np.uint64))
        return dynamics


class CoverView(View):
    """The edges that are not yet covered, and their ends."""

    environment = "l2o/VertexCover-v0"
    features = 1

    def __init__(self, observation: Observation) -> None:
        edges = observation["edges"]
        weights = np.ones(edges.shape[:2], np.float32)
        self.wiring = Wiring(edges, weights, np.ones(len(edges), np.float32))

    def vertices(self, observation: Observation, rows: Ints) -> Vertices:
        alive = observation["degrees"][rows] > 0
        return Vertices(observation["vertex_weights"][rows, :, None], alive, alive)


class CutView(View):
    """The vertices that may yet be worth adding. Those that lose nothing now are the candidates.

    The unit is the root mean square of a vertex's gain under a random cut, which makes graphs of
    all densities and weights look alike.
    """

    environment = "l2o/MaxCut-v0"
    features = 3

    def __init__(self, observation: Observation) -> None:
        edges, weights = observation["edges"], observation["edge_weights"]
        squares = 2 * np.square(weights, dtype=float).sum(1) / observation["present"].sum(1)
        unit = np.sqrt(np.where(squares > 0, squares, 1)).astype(np.float32)
        self.wiring = Wiring(edges, weights / unit[:, None], unit)
        # A gain can only rise by twice the weight of the vertex's negative edges.
        self.hope = np.zeros(observation["gains"].shape, np.float32)
        row, edge = np.nonzero(weights < 0)
        np.add.at(self.hope, (row[:, None], edges[row, edge]), -2 * weights[row, edge, None])

    def vertices(self, observation: Observation, rows: Ints) -> Vertices:
        gains, free = observation["gains"][rows], observation["action_mask"][rows, :-1] != 0
        alive, candidates = free & (gains + self.hope[rows] >= 0), free & (gains >= 0)
        gains = gains / self.wiring.unit[rows, None]
        features = np.stack([gains / 2, np.sqrt(np.maximum(gains, 0)), candidates], axis=-1)
        return Vertices(features, alive, candidates)


class TourView(View):
    """All cities, each joined to its nearest. The unit is the spacing of a uniform instance."""

    environment = "l2o/TSPConstruct-v0"
    arguments: ClassVar = {"mode": "insert"}
    features = 7

    def __init__(self, observation: Observation) -> None:
        if "tour" not in observation:
            raise InputError(f"the model is made for {self.environment} with mode='insert'")
        points, sizes = observation["coordinates"], observation["present"].sum(1)
        edges = np.full((len(points), NEAREST * points.shape[1], 2), -1, np.int32)
        lengths = np.zeros(edges.shape[:2], np.float32)
        for row, n in enumerate(sizes.tolist()):
            pairs = _nearest_pairs(cities := points[row, :n])
            edges[row, : len(pairs)] = pairs
            lengths[row, : len(pairs)] = np.linalg.norm(
                np.diff(cities[pairs], axis=1)[:, 0], axis=1
            )
        unit = (sizes**-0.5).astype(np.float32)
        self.wiring = Wiring(edges, lengths / unit[:, None], unit)

    def vertices(self, observation: Observation, rows: Ints) -> Vertices:
        points, present = observation["coordinates"][rows], observation["present"][rows] != 0
        waiting, distances = present.copy(), np.zeros((*present.shape, 2), np.float32)
        _measure(points, observation["tour"][rows], waiting, distances)
        distances /= self.wiring.unit[rows, None, None]
        features = np.dstack([2 * points - 1, waiting, distances / 2, np.sqrt(distances)])
        return Vertices(features, present, waiting)


@kernel
def _measure(points: Floats, tours: Ints, waiting: Array, distances: Floats) -> None:
    """Unflag the tours' cities. Give the others their gap to the tour, and cheapest detour."""
    for row in range(len(tours)):
        cities, tour, size = points[row], tours[row], 0
        while size < len(tour) and tour[size] >= 0:
            waiting[row, tour[size]] = False
            size += 1
        for city in range(len(cities)):
            if size and waiting[row, city]:
                gap = detour = math.inf
                for place in range(size):
                    before, after = tour[(place or size) - 1], tour[place]
                    leg = _distance(cities, city, after)
                    added = _distance(cities, before, city) + leg - _distance(cities, before, after)
                    gap, detour = min(gap, leg), min(detour, added)
                distances[row, city, 0], distances[row, city, 1] = gap, max(detour, 0.0)


@inline
def _distance(cities: Floats, a: int, b: int) -> float:
    return math.sqrt((cities[a, 0] - cities[b, 0]) ** 2 + (cities[a, 1] - cities[b, 1]) ** 2)


def _nearest_pairs(points: Floats) -> Ints:
    nearest = KDTree(points).query(points, range(2, min(NEAREST + 1, len(points)) + 1))[1]
    cities = np.repeat(np.arange(len(points)), nearest.shape[1])
    return np.unique(np.sort(np.column_stack([cities, nearest.ravel()])), axis=0)


VIEWS: dict[str, type[View]] = {"vertex-cover": CoverView, "maxcut": CutView, "tsp": TourView}
