"""Improve a tour by 2-opt moves."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium import spaces

from l2o_envs.core.arrays import Array, Floats, Ints, Records, Seeds
from l2o_envs.core.clock import NEVER
from l2o_envs.core.dynamics import DENSE, EPISODE_FIELDS, FINISHED, ILLEGAL, RUNNING, Dynamics, pay
from l2o_envs.core.errors import choose, whole_number
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.random import shuffle
from l2o_envs.core.single import SingleEnv
from l2o_envs.core.vector import BatchEnv
from l2o_envs.problems.tsp.batch import Cities, TSPBatch, geometry_of
from l2o_envs.problems.tsp.drawing import draw_tour
from l2o_envs.problems.tsp.instance import LONGEST_EDGE, TSPInstance, checked_tour
from l2o_envs.problems.tsp.metrics import tour_length
from l2o_envs.problems.tsp.moves import reverse, two_opt_gain
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.solvers.tsp.construction import greedy_edge_tour, nearest_neighbor_tour

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EPISODE = np.dtype(
    [*EPISODE_FIELDS, ("start_length", "f8"), ("length", "f8"), ("best_length", "f8")], align=True
)
_STARTS: dict[str, Callable[[TSPInstance], Ints] | None] = {
    "random": None,
    "identity": lambda instance: np.arange(instance.n),
    "nearest-neighbor": nearest_neighbor_tour,
    "greedy-edge": greedy_edge_tour,
}


class State(NamedTuple):
    """Each row's tours, and the rest of what its agent sees."""

    episodes: Records
    tour: Ints
    best_tour: Ints
    coordinates: Floats
    action_mask: Array
    excess: Floats
    remaining: Floats


class TSPTwoOpt(Dynamics[TSPInstance]):
    """Improve a tour, one 2-opt move a step. The solution is the best tour seen.

    Arguments
    ---------
    budget
        The number of steps, 1,000 by default. With ``None`` the episode goes on until the
        caller stops; ``outcome()`` has the best tour so far.
    start
        ``"random"`` (default), ``"identity"``, ``"nearest-neighbor"`` or ``"greedy-edge"``.
        ``reset(options={"tour": cities})`` starts from a given tour.
    reward
        ``"dense"`` (default) or ``"sparse"``.

    Action
    ------
    Two positions in the tour, in either order. The part between them, both included, is
    reversed, whether that helps or not. Equal positions change nothing.

    Observation
    -----------
    The ``coordinates`` in the order of the current tour; that ``tour`` and the ``best_tour`` as
    city numbers; the current tour's ``excess`` over the best, in units of reward; the share of
    the budget ``remaining``; and an ``action_mask`` of shape (2, n), which bars only padding.

    Rewards
    -------
    The gain on the best tour so far, so they sum to ``(start - best) / instance.scale``. A masked
    action after ``t`` steps brings the sum to ``-1 - 1 / (1 + t)``.

    Episode end
    -----------
    When the budget is spent, or at a masked action.
    """

    problem = TSP
    reset_options = ("tour",)
    anytime = True

    def __init__(
        self,
        width: int,
        budget: int | None = 1000,
        start: str = "random",
        reward: str = "dense",
        **source: Any,
    ) -> None:
        super().__init__(width, **source)
        self.budget = NEVER if budget is None else whole_number("budget", budget, 1, 10**12)
        choose("start", start, _STARTS)
        self.start_name, self.dense = start, choose("reward", reward, DENSE)
        n = self.n
        self.batch, self.episodes = TSPBatch(width, n), np.zeros(width, _EPISODE)
        self.state = state = State(
            self.episodes,
            tour=np.full((width, n), -1, np.int32),
            best_tour=np.full((width, n), -1, np.int32),
            coordinates=np.zeros((width, n, 2), np.float32),
            action_mask=np.zeros((width, 2, n), np.int8),
            excess=np.zeros((width, 1), np.float32),
            remaining=np.ones((width, 1), np.float32),
        )
        self.accept(spaces.MultiDiscrete([n, n]))
        self.observe(
            {
                "coordinates": (state.coordinates, spaces.Box(0, 1, (n, 2))),
                "tour": (state.tour, spaces.Box(-1, n - 1, (n,), np.int32)),
                "best_tour": (state.best_tour, spaces.Box(-1, n - 1, (n,), np.int32)),
                "excess": (state.excess, spaces.Box(0, LONGEST_EDGE * n, (1,))),
                "remaining": (state.remaining, spaces.Box(0, 1, (1,))),
                "action_mask": (state.action_mask, spaces.MultiBinary((2, n))),
            }
        )

    def load(
        self, rows: Ints, instances: Sequence[TSPInstance], seeds: Seeds, tour: Any = None
    ) -> None:
        build = _STARTS[self.start_name] if tour is None else lambda x: checked_tour(tour, x.n)
        tours = [] if build is None else [build(instance) for instance in instances]
        self.batch.put(rows, instances)
        if build is None:
            _shuffle_tours(self.batch.cities, self.state, rows, seeds.reshape(-1, 1).copy())
        for row, cities in zip(rows, tours, strict=False):
            self.state.tour[row, : len(cities)] = cities
        _start(self.batch.cities, self.batch.points, self.state, rows)

    def step_call(self) -> tuple[Any, ...]:
        return _step, self.batch.cities, self.state, self.actions, self.budget, self.dense

    def instance(self, row: int) -> TSPInstance:
        return self.batch.instance(row)

    def outcomes(self, rows: Ints) -> tuple[Floats, Ints]:
        tours = self.state.best_tour[rows].astype(np.int64)
        return self.batch.lengths(rows, tours), tours

    def episode_return(self, row: int, objective: float) -> float:
        return float(self.episodes["start_length"][row] - objective) / self.instance(row).scale

    def draw(self, row: int, axes: Axes) -> None:
        tour = self.state.tour[row]
        draw_tour(axes, self.instance(row), tour[tour >= 0])


class TSPTwoOptEnv(SingleEnv):
    dynamics_type = TSPTwoOpt


class TSPTwoOptVectorEnv(BatchEnv):
    dynamics_type = TSPTwoOpt


@kernel
def _shuffle_tours(cities: Cities, state: State, rows: Ints, streams: Seeds) -> None:
    for index, row in enumerate(rows):
        tour = state.tour[row, : cities.facts[row].n]
        for position in range(len(tour)):
            tour[position] = position
        shuffle(streams[index], tour)


@kernel
def _start(cities: Cities, points: Floats, state: State, rows: Ints) -> None:
    for row in rows:
        episode, n, tour = state.episodes[row], cities.facts[row].n, state.tour[row]
        length = tour_length(geometry_of(cities, row), tour[:n])
        episode.start_length = episode.length = episode.best_length = length
        episode.status, episode.steps, episode.reward, episode.paid = RUNNING, 0, 0.0, 0.0
        state.excess[row, 0], state.remaining[row, 0] = 0.0, 1.0
        tour[n:], state.coordinates[row, n:] = -1, 0.0
        state.action_mask[row, :, :n], state.action_mask[row, :, n:] = 1, 0
        _keep_as_best(state, row)
        for position in range(n):
            for axis in range(2):
                state.coordinates[row, position, axis] = points[row, tour[position], axis]


@kernel
def _step(cities: Cities, state: State, actions: Ints, budget: int, dense: bool) -> int:
    stopped = 0
    for row in range(len(actions)):
        episode, facts = state.episodes[row], cities.facts[row]
        first, last = min(actions[row, 0], actions[row, 1]), max(actions[row, 0], actions[row, 1])
        episode.reward = 0.0
        if episode.status == RUNNING and last >= facts.n:
            pay(episode, -1.0 - 1.0 / (1 + episode.steps))
            episode.status, episode.steps = ILLEGAL, episode.steps + 1
        elif episode.status == RUNNING:
            _move(cities, state, row, first, last)
            episode.steps += 1
            state.remaining[row, 0] = 1.0 - episode.steps / budget
            if episode.steps == budget:
                episode.status = FINISHED
            if dense or episode.status == FINISHED:
                pay(episode, (episode.start_length - episode.best_length) / facts.scale)
        stopped += episode.status != RUNNING
    return stopped


@inline
def _move(cities: Cities, state: State, row: int, first: int, last: int) -> None:
    episode, facts = state.episodes[row], cities.facts[row]
    tour = state.tour[row, : facts.n]
    episode.length -= two_opt_gain(geometry_of(cities, row), tour, first, last)
    reverse(tour, first, last)
    for axis in range(2):
        reverse(state.coordinates[row, :, axis], first, last)
    if episode.length < episode.best_length:
        episode.best_length = episode.length
        _keep_as_best(state, row)
    state.excess[row, 0] = (episode.length - episode.best_length) / facts.scale


@inline
def _keep_as_best(state: State, row: int) -> None:
    for position in range(state.tour.shape[1]):
        state.best_tour[row, position] = state.tour[row, position]
