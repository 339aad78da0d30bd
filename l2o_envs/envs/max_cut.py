"""Cut a graph by moving vertices to the other side."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.dynamics import RUNNING
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.single import SingleEnv
from l2o_envs.core.vector import BatchEnv
from l2o_envs.envs.vertex_choice import Choice, VertexChoice, add, admit, settle
from l2o_envs.problems.graph.instance import GraphInstance
from l2o_envs.problems.graph.problem import MAXCUT


class Cut(NamedTuple):
    """The weight in each slot of the adjacency, and the gains, exact and as agents see them.

    Those are in the graph's own units, so that a gain of 0 is exactly that. ``scales`` turn them
    into rewards.
    """

    weights: Floats
    gains: Floats
    scales: Floats
    shown: Floats


class MaxCut(VertexChoice):
    """Choose one side of a cut, so that the edges to the other side weigh most.

    Arguments
    ---------
    max_edges
        The length of the edge list. By default it suits the distribution or the instances.
    reward
        ``"dense"`` (default) or ``"sparse"``.

    Action
    ------
    A vertex that is not yet chosen, or the last action, ``n``, to stop.

    Observation
    -----------
    ``edges`` has two vertices a row, and is padded with -1. ``edge_weights`` are from -1 to 1. For
    each vertex: ``gains``, what moving it to the other side would add to the cut, in the same unit;
    and the flags ``chosen`` and ``present`` (not padding). ``action_mask`` always allows to stop.

    Rewards
    -------
    They sum to the cut's weight, over the largest absolute weight of an edge. A masked action
    after ``t`` steps brings the sum to ``n - t`` below that of all negative edges.

    Episode end
    -----------
    At a stop, when all vertices are chosen, or at a masked action. The solution is the chosen
    vertices, and can be had at any time.
    """

    problem = MAXCUT
    other_actions = 1

    def __init__(
        self, width: int, reward: str = "dense", max_edges: int | None = None, **source: Any
    ) -> None:
        super().__init__(width, reward, max_edges, **source)
        n, room = self.n, self.max_edges
        self.weights, shown = np.zeros((width, room), np.float32), np.zeros((width, n), np.float32)
        self.cut = Cut(np.zeros((width, 2 * room)), np.zeros((width, n)), np.ones(width), shown)
        self.observe_also(
            edge_weights=(self.weights, spaces.Box(-1, 1, (room,))),
            gains=(shown, spaces.Box(-n, n, (n,))),
        )

    @staticmethod
    def scale(graph: GraphInstance) -> float:
        return float(np.abs(graph.weights).max(initial=0)) or 1.0

    def begin(self, row: int, graph: GraphInstance) -> None:
        self.cut.scales[row] = scale = self.scale(graph)
        self.cut.weights[row, : 2 * graph.m] = graph.adjacency.weights
        self.weights[row, : graph.m], self.weights[row, graph.m :] = graph.weights / scale, 0
        _start(self.choice, self.cut, row)

    def step_call(self) -> tuple[Any, ...]:
        return _step, self.choice, self.cut, self.actions, self.dense


class MaxCutEnv(SingleEnv):
    dynamics_type = MaxCut


class MaxCutVectorEnv(BatchEnv):
    dynamics_type = MaxCut


@kernel
def _start(choice: Choice, cut: Cut, row: int) -> None:
    episode, negative = choice.episodes[row], 0.0
    cut.shown[row], choice.legal[row, -1] = 0, 1
    for vertex in range(episode.n):
        gain = 0.0
        for slot in range(choice.starts[row, vertex], choice.starts[row, vertex + 1]):
            gain += cut.weights[row, slot]
            negative += min(cut.weights[row, slot], 0.0) / 2
        _set_gain(cut, row, vertex, gain)
        choice.legal[row, vertex] = 1
    episode.floor = negative / cut.scales[row] - episode.n


@kernel
def _step(choice: Choice, cut: Cut, actions: Ints, dense: bool) -> int:
    stopped, stop = 0, cut.gains.shape[1]
    for row, action in enumerate(actions):
        episode = choice.episodes[row]
        if admit(choice, row, action):
            if action != stop:
                _move(choice, cut, row, action)
            settle(episode, action == stop or episode.size == episode.n, dense)
        stopped += episode.status != RUNNING
    return stopped


@inline
def _move(choice: Choice, cut: Cut, row: int, vertex: int) -> None:
    add(choice, row, vertex, cut.gains[row, vertex] / cut.scales[row])
    _set_gain(cut, row, vertex, -cut.gains[row, vertex])
    for slot in range(choice.starts[row, vertex], choice.starts[row, vertex + 1]):
        other = choice.neighbors[row, slot]
        change = cut.weights[row, slot] * (2 if choice.chosen[row, other] else -2)
        _set_gain(cut, row, other, cut.gains[row, other] + change)


@inline
def _set_gain(cut: Cut, row: int, vertex: int, gain: float) -> None:
    cut.gains[row, vertex], cut.shown[row, vertex] = gain, gain / cut.scales[row]
