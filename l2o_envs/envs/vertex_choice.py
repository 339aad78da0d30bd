"""What the environments share that grow a set of vertices: padded graphs, and the set so far."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium import spaces

from l2o_envs.core.arrays import Array, Floats, Ints, Records, Seeds
from l2o_envs.core.dynamics import DENSE, EPISODE_FIELDS, FINISHED, ILLEGAL, RUNNING, Dynamics, pay
from l2o_envs.core.errors import InputError, choose, whole_number
from l2o_envs.core.jit import inline
from l2o_envs.core.random import spawn_seeds
from l2o_envs.problems.graph.instance import MAX_EDGES, GraphInstance

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Generated graphs have room for at least this many edges a vertex, as the default ones need.
_USUAL_EDGES = 4
#: ``size`` counts the chosen vertices. ``gain`` is the objective so far, in the rewards' units and
#: sense, and ``floor`` is below the gain of any finish by at least n.
_EPISODE = np.dtype(
    [*EPISODE_FIELDS, ("n", "i8"), ("size", "i8"), ("gain", "f8"), ("floor", "f8")], align=True
)


class Choice(NamedTuple):
    """Each row's graph in compressed sparse rows, and its vertices in the order chosen."""

    episodes: Records
    starts: Ints
    neighbors: Ints
    order: Ints
    chosen: Array
    legal: Array


class VertexChoice(Dynamics[GraphInstance]):
    """A set of vertices that grows by one a step. A subclass says what a vertex is worth."""

    def __init__(self, width: int, reward: str, max_edges: int | None, **source: Any) -> None:
        super().__init__(width, **source)
        self.dense, n = choose("reward", reward, DENSE), self.n
        room = max(self._room(), 1) if max_edges is None else max_edges
        self.max_edges = room = whole_number("max_edges", room, 1, MAX_EDGES)
        self._check(self.source.pool)
        self.episodes, self._graphs = np.zeros(width, _EPISODE), np.full(width, None)
        self.accept(spaces.Discrete(actions := n + self.other_actions))
        self.choice = Choice(
            self.episodes,
            starts=np.zeros((width, n + 1), np.int32),
            neighbors=np.zeros((width, 2 * room), np.int32),
            order=np.full((width, n), -1, np.int32),
            chosen=np.zeros((width, n), np.int8),
            legal=np.zeros((width, actions), np.int8),
        )
        self.edges = np.full((width, room, 2), -1, np.int32)
        self.present = np.zeros((width, n), np.int8)

    @staticmethod
    def arguments_for(instance: GraphInstance) -> dict[str, Any]:
        dense = instance.m > _USUAL_EDGES * instance.n
        return {"n": instance.n} | ({"max_edges": instance.m} if dense else {})

    @abstractmethod
    def begin(self, row: int, graph: GraphInstance) -> None:
        """Set a row's mask, its ``floor`` and the subclass's own state."""

    @staticmethod
    @abstractmethod
    def scale(graph: GraphInstance) -> float:
        """The weight that is worth a reward of one."""

    def observe_also(self, **own: tuple[Array, spaces.Space[Any]]) -> None:
        """Declare the observation: what all have, and the subclass's own keys."""
        n, choice = self.n, self.choice
        shared: dict[str, tuple[Array, spaces.Space[Any]]] = {
            "edges": (self.edges, spaces.Box(-1, n - 1, (self.max_edges, 2), np.int32)),
            "action_mask": (choice.legal, spaces.MultiBinary(n + self.other_actions)),
            "chosen": (choice.chosen, spaces.MultiBinary(n)),
            "present": (self.present, spaces.MultiBinary(n)),
        }
        self.observe(shared | own)

    def load(self, rows: Ints, instances: Sequence[GraphInstance], seeds: Seeds) -> None:
        self._check(graphs := list(instances))
        choice = self.choice
        choice.order[rows], self.edges[rows] = -1, -1
        choice.chosen[rows] = choice.legal[rows] = self.present[rows] = 0
        for row, graph in zip(rows.tolist(), graphs, strict=True):
            n, m, adjacency = graph.n, graph.m, graph.adjacency
            self._graphs[row], self.edges[row, :m], self.present[row, :n] = graph, graph.edges, 1
            choice.starts[row, : n + 1] = adjacency.starts
            choice.neighbors[row, : 2 * m] = adjacency.neighbors
            self.episodes[row] = RUNNING, 0, 0.0, 0.0, n, 0, 0.0, 0.0
            self.begin(row, graph)

    def instance(self, row: int) -> GraphInstance:
        graph: GraphInstance = self._graphs[row]
        return graph

    def outcomes(self, rows: Ints) -> tuple[Floats, Ints]:
        objectives = [self.problem.objective(self.instance(row), self._set(row)) for row in rows]
        return np.array(objectives, float), self.choice.order[rows].astype(np.int64)

    def episode_return(self, row: int, objective: float) -> float:
        graph = self.instance(row)
        return -self.problem.sign(graph) * objective / self.scale(graph)

    def draw(self, row: int, axes: Axes) -> None:
        self.problem.draw(axes, self.instance(row), self._set(row))

    def _set(self, row: int) -> Ints:
        return self.choice.order[row, : self.episodes["size"][row]]

    def _room(self) -> int:
        """Enough edges for the source's graphs. Those of a user's function vary, so some spare."""
        source, pairs = self.source, self.n * (self.n - 1) // 2
        if source.pool:
            return max(graph.m for graph in source.pool)
        needed = 0
        if callable(source.distribution):
            counts = [graph.m for graph in source.draw(spawn_seeds(0, 8))]
            needed = 3 * max(counts) - 2 * min(counts) + int(8 * max(counts) ** 0.5)
        elif source.distribution:
            needed = source.draw(spawn_seeds(0, 1))[0].m
        return min(max(needed, _USUAL_EDGES * self.n), pairs, MAX_EDGES)

    def _check(self, graphs: Sequence[GraphInstance]) -> None:
        for graph in graphs:
            if graph.m > self.max_edges:
                raise InputError(
                    f"{graph.name or 'the graph'} has {graph.m:,} edges, "
                    f"but the environment was made for max_edges={self.max_edges}"
                )


@inline
def admit(choice: Choice, row: int, action: int) -> bool:
    """Count a row's step, and tell whether it is to be played. A masked action ends the episode."""
    episode = choice.episodes[row]
    episode.reward = 0.0
    if episode.status == RUNNING:
        if not choice.legal[row, action]:
            pay(episode, episode.floor + episode.steps)
            episode.status = ILLEGAL
        episode.steps += 1
    return bool(episode.status == RUNNING)


@inline
def add(choice: Choice, row: int, vertex: int, gain: float) -> None:
    """Put a vertex into a row's set."""
    episode = choice.episodes[row]
    choice.order[row, episode.size] = vertex
    choice.chosen[row, vertex], choice.legal[row, vertex] = 1, 0
    episode.size, episode.gain = episode.size + 1, episode.gain + gain


@inline
def settle(episode: Records, finished: bool, dense: bool) -> None:
    """End a legal step with its reward."""
    if finished:
        episode.status = FINISHED
    if dense or finished:
        pay(episode, episode.gain)
