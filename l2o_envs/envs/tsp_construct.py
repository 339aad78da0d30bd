"""Build a tour city by city."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium import spaces

from l2o_envs.core.arrays import Array, Floats, Ints, Records, Seeds
from l2o_envs.core.dynamics import DENSE, EPISODE_FIELDS, FINISHED, ILLEGAL, RUNNING, Dynamics, pay
from l2o_envs.core.errors import InputError, choose
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.single import SingleEnv
from l2o_envs.core.vector import BatchEnv
from l2o_envs.problems.tsp.batch import Cities, TSPBatch, geometry_of
from l2o_envs.problems.tsp.drawing import draw_tour
from l2o_envs.problems.tsp.instance import LONGEST_EDGE, TSPInstance
from l2o_envs.problems.tsp.metrics import distance
from l2o_envs.problems.tsp.moves import insert_cheapest
from l2o_envs.problems.tsp.problem import TSP

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EPISODE = np.dtype([*EPISODE_FIELDS, ("length", "f8"), ("city", "i8")], align=True)


class State(NamedTuple):
    """Each row's tour so far, and a flag for each city in the last four."""

    episodes: Records
    tour: Ints
    present: Array
    unvisited: Array
    first: Array
    current: Array


class TSPConstruct(Dynamics[TSPInstance]):
    """Build a tour, one city a step.

    Arguments
    ---------
    mode
        ``"append"`` (default) extends a path, and closes it after the last city. ``"insert"``
        keeps a closed tour, and puts each city where it adds least.
    reward
        ``"dense"`` (default) or ``"sparse"``.

    Action
    ------
    The number of an unvisited city. The first action chooses where to start.

    Observation
    -----------
    ``coordinates`` in the unit square, and four flags for each city: ``action_mask`` (not yet
    visited), ``first``, ``current`` and ``present`` (not padding). With ``mode="insert"`` also
    the ``tour`` so far, padded with -1. The last observation's mask allows the first city, so
    that a masked softmax is always defined.

    Rewards
    -------
    They sum to ``-length / instance.scale``, and the scale is 1 in the unit square. A masked
    action after ``t`` cities brings the sum to ``-3 * (2 * n - t)``.

    Episode end
    -----------
    After n steps, or at a masked action.
    """

    problem = TSP

    def __init__(
        self, width: int, mode: str = "append", reward: str = "dense", **source: Any
    ) -> None:
        super().__init__(width, **source)
        self.inserts = choose("mode", mode, {"append": False, "insert": True})
        self.dense = choose("reward", reward, DENSE)
        n = self.n
        self.batch, self.episodes = TSPBatch(width, n), np.zeros(width, _EPISODE)
        flags = (np.zeros((width, n), np.int8) for _ in range(4))
        self.state = state = State(self.episodes, np.full((width, n), -1, np.int32), *flags)
        self.accept(spaces.Discrete(n))
        fields: dict[str, tuple[Array, spaces.Space[Any]]] = {
            "coordinates": (self.batch.points, spaces.Box(0, 1, (n, 2))),
            "action_mask": (state.unvisited, spaces.MultiBinary(n)),
            "first": (state.first, spaces.MultiBinary(n)),
            "current": (state.current, spaces.MultiBinary(n)),
            "present": (state.present, spaces.MultiBinary(n)),
        }
        if self.inserts:
            fields["tour"] = state.tour, spaces.Box(-1, n - 1, (n,), np.int32)
        self.observe(fields)

    def load(self, rows: Ints, instances: Sequence[TSPInstance], seeds: Seeds) -> None:
        self.batch.put(rows, instances)
        begin(self.batch.cities, self.state, rows)

    def step_call(self) -> tuple[Any, ...]:
        return _step, self.batch.cities, self.state, self.actions, self.inserts, self.dense

    def instance(self, row: int) -> TSPInstance:
        return self.batch.instance(row)

    def outcomes(self, rows: Ints) -> tuple[Floats, Ints]:
        if (self.episodes["status"][rows] != FINISHED).any():
            raise InputError("the tour is not complete")
        tours = self.state.tour[rows].astype(np.int64)
        return self.batch.lengths(rows, tours), tours

    def episode_return(self, row: int, objective: float) -> float:
        return -objective / self.instance(row).scale

    def draw(self, row: int, axes: Axes) -> None:
        tour, finished = self.state.tour[row], self.episodes["status"][row] == FINISHED
        draw_tour(axes, self.instance(row), tour[tour >= 0], closed=self.inserts or finished)


class TSPConstructEnv(SingleEnv):
    dynamics_type = TSPConstruct


class TSPConstructVectorEnv(BatchEnv):
    dynamics_type = TSPConstruct


@kernel
def begin(cities: Cities, state: State, rows: Ints) -> None:
    """Give some rows an empty tour."""
    for row in rows:
        episode, n = state.episodes[row], cities.facts[row].n
        episode.status, episode.steps, episode.city = RUNNING, 0, 0
        episode.reward, episode.paid, episode.length = 0.0, 0.0, 0.0
        for city in range(state.tour.shape[1]):
            state.present[row, city] = state.unvisited[row, city] = city < n
        state.tour[row], state.first[row], state.current[row] = -1, 0, 0


@kernel
def _step(cities: Cities, state: State, actions: Ints, inserts: bool, dense: bool) -> int:
    stopped = 0
    for row, city in enumerate(actions):
        episode, facts = state.episodes[row], cities.facts[row]
        episode.reward = 0.0
        if episode.status == RUNNING and not state.unvisited[row, city]:
            pay(episode, -LONGEST_EDGE * (2 * facts.n - episode.steps))
            episode.status, episode.steps = ILLEGAL, episode.steps + 1
        elif episode.status == RUNNING:
            visit(cities, state, row, city, inserts)
            if dense or episode.status == FINISHED:
                pay(episode, -episode.length / facts.scale)
        stopped += episode.status != RUNNING
    return stopped


@inline
def visit(cities: Cities, state: State, row: int, city: int, inserts: bool) -> None:
    """Add a city that is not yet in the tour, and pay no reward."""
    episode, tour, geometry = state.episodes[row], state.tour[row], geometry_of(cities, row)
    if episode.steps == 0:
        tour[0], state.first[row, city] = city, 1
    elif inserts:
        episode.length += insert_cheapest(geometry, tour, episode.steps, city)
    else:
        tour[episode.steps] = city
        episode.length += distance(geometry, episode.city, city)
    state.unvisited[row, city], state.current[row, episode.city] = 0, 0
    state.current[row, city], episode.city = 1, city
    episode.steps += 1
    if episode.steps == cities.facts[row].n:
        episode.status, state.unvisited[row, tour[0]] = FINISHED, 1
        if not inserts:
            episode.length += distance(geometry, city, tour[0])
