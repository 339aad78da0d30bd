"""Cover a graph's edges, vertex by vertex."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from l2o_envs.core.arrays import Floats, Ints, Records
from l2o_envs.core.dynamics import RUNNING
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.single import SingleEnv
from l2o_envs.core.vector import BatchEnv
from l2o_envs.envs.vertex_choice import Choice, VertexChoice, add, admit, settle
from l2o_envs.problems.graph.instance import GraphInstance
from l2o_envs.problems.graph.problem import VERTEX_COVER

_TOTALS = np.dtype([("uncovered", "i8"), ("largest_degree", "i8")])


class Cover(NamedTuple):
    """Each vertex's cost, and its uncovered edges as a count and as agents see them."""

    totals: Records
    costs: Floats
    degrees: Ints
    shares: Floats


class VertexCover(VertexChoice):
    """Choose vertices of least total weight, so that every edge has a chosen end.

    A vertex with a loop is in the cover from the start.

    Arguments
    ---------
    max_edges
        The length of the edge list. By default it suits the distribution or the instances.
    reward
        ``"dense"`` (default) or ``"sparse"``.

    Action
    ------
    A vertex with an uncovered edge. If there is no such edge, as in the last observation, the
    mask allows vertex 0 alone, and that adds nothing.

    Observation
    -----------
    ``edges`` has two vertices a row, and is padded with -1. For each vertex: ``degrees``, its
    uncovered edges as a share of the graph's largest degree; ``vertex_weights`` as shares of the
    largest; and the flags ``action_mask``, ``chosen`` and ``present`` (not padding).

    Rewards
    -------
    They sum to minus the cover's weight, over the largest weight of a vertex: without weights, -1
    a vertex. A masked action after ``t`` steps brings the sum to ``-(2 * n - t)``.

    Episode end
    -----------
    When all edges are covered, or at a masked action. The solution is the chosen vertices.
    """

    problem = VERTEX_COVER

    def __init__(
        self, width: int, reward: str = "dense", max_edges: int | None = None, **source: Any
    ) -> None:
        super().__init__(width, reward, max_edges, **source)
        shape = width, self.n
        self.weights, shares = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        totals, degrees = np.zeros(width, _TOTALS), np.zeros(shape, np.int32)
        self.cover = Cover(totals, np.zeros(shape), degrees, shares)
        self.observe_also(
            degrees=(shares, spaces.Box(0, 1, (self.n,))),
            vertex_weights=(self.weights, spaces.Box(0, 1, (self.n,))),
        )

    @staticmethod
    def scale(graph: GraphInstance) -> float:
        return float(graph.vertex_weights.max()) or 1.0

    def begin(self, row: int, graph: GraphInstance) -> None:
        costs = self.cover.costs[row]
        costs[: graph.n], costs[graph.n :] = graph.vertex_weights / self.scale(graph), 0
        self.weights[row] = costs
        _start(self.choice, self.cover, row, graph.loops)

    def step_call(self) -> tuple[Any, ...]:
        return _step, self.choice, self.cover, self.actions, self.dense


class VertexCoverEnv(SingleEnv):
    dynamics_type = VertexCover


class VertexCoverVectorEnv(BatchEnv):
    dynamics_type = VertexCover


@kernel
def _start(choice: Choice, cover: Cover, row: int, loops: Ints) -> None:
    episode, totals, starts = choice.episodes[row], cover.totals[row], choice.starts[row]
    episode.floor = -2.0 * episode.n
    totals.uncovered, totals.largest_degree = starts[episode.n] // 2, 1
    for vertex in range(episode.n):
        totals.largest_degree = max(totals.largest_degree, starts[vertex + 1] - starts[vertex])
    for vertex in range(cover.degrees.shape[1]):
        degree = starts[vertex + 1] - starts[vertex] if vertex < episode.n else 0
        _set_degree(choice, cover, row, vertex, degree)
    for vertex in loops:
        _cover(choice, cover, row, vertex)
    choice.legal[row, 0] |= totals.uncovered == 0


@kernel
def _step(choice: Choice, cover: Cover, actions: Ints, dense: bool) -> int:
    stopped = 0
    for row, vertex in enumerate(actions):
        episode, totals = choice.episodes[row], cover.totals[row]
        if admit(choice, row, vertex):
            if totals.uncovered:
                _cover(choice, cover, row, vertex)
            choice.legal[row, 0] |= totals.uncovered == 0
            settle(episode, totals.uncovered == 0, dense)
        stopped += episode.status != RUNNING
    return stopped


@inline
def _cover(choice: Choice, cover: Cover, row: int, vertex: int) -> None:
    add(choice, row, vertex, -cover.costs[row, vertex])
    cover.totals[row].uncovered -= cover.degrees[row, vertex]
    _set_degree(choice, cover, row, vertex, 0)
    for slot in range(choice.starts[row, vertex], choice.starts[row, vertex + 1]):
        other = choice.neighbors[row, slot]
        _set_degree(choice, cover, row, other, max(cover.degrees[row, other] - 1, 0))


@inline
def _set_degree(choice: Choice, cover: Cover, row: int, vertex: int, degree: int) -> None:
    cover.degrees[row, vertex], choice.legal[row, vertex] = degree, degree > 0
    cover.shares[row, vertex] = degree / cover.totals[row].largest_degree
