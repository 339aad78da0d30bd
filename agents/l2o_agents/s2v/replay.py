"""Playing episodes side by side, and cutting them into n-step transitions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from l2o_agents.s2v.graphs import Graphs, Vertices, Wiring, union
from l2o_agents.s2v.model import LearnedGreedy, way_out
from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.dynamics import RUNNING


class Experience(NamedTuple):
    """The decisions of some episodes, with a row for each.

    Attributes
    ----------
    returns
        The rewards of the decision and of the few after it.
    later
        The decision that follows those, or -1 if the episode has ended.
    objective
        The mean over the episodes.
    """

    wiring: Wiring
    episodes: Ints
    vertices: Vertices
    actions: Ints
    returns: Floats
    later: Ints
    objective: float

    def graphs(self, decisions: Ints) -> Graphs:
        """The states in which some decisions were made."""
        return union(self.wiring, self.episodes[decisions], self.vertices.rows(decisions))


def play(
    model: LearnedGreedy,
    instances: Sequence[Any],
    epsilon: float,
    n_step: int,
    rng: np.random.Generator,
) -> Experience:
    """Play an episode on each instance, with a random candidate in a share of the steps."""
    dynamics = model.view_type.start(instances)
    observation = dynamics.observation
    view, states, steps = model.view_type(observation), [], []
    while len(rows := np.flatnonzero(dynamics.episodes["status"] == RUNNING)):
        vertices = view.vertices(observation, rows)
        dynamics.actions[rows] = way_out(observation["action_mask"][rows])
        deciding = np.flatnonzero(vertices.candidates.any(1))
        rows, vertices = rows[deciding], vertices.rows(deciding)
        explored = rng.random(len(rows)) < epsilon
        if len(rows):
            scores = model.q_values(union(view.wiring, rows, vertices))
            scores[explored] = (1 + rng.random(scores[explored].shape)) * vertices.candidates[
                explored
            ]
            dynamics.actions[rows] = scores.argmax(1)
        dynamics.advance()
        rewards = dynamics.episodes["reward"][rows] / view.wiring.unit[rows]
        states.append(vertices)
        steps.append((rows, dynamics.actions[rows], rewards, explored))
    episodes, actions, rewards, explored = map(np.concatenate, zip(*steps, strict=True))
    returns, later = n_step_returns(episodes, rewards, explored, n_step)
    objective = float(dynamics.outcomes(np.arange(len(instances)))[0].mean())
    vertices = Vertices.joined(states)
    return Experience(view.wiring, episodes, vertices, actions, returns, later, objective)


def n_step_returns(
    episodes: Ints, rewards: Floats, explored: Array, n_step: int
) -> tuple[Floats, Ints]:
    """Sum up to n rewards from each decision on, and tell which decision comes after them.

    A sum stops before a random action (Watkins, 1989), so exploring does not bias the values.
    """
    order, following = np.argsort(episodes, kind="stable"), np.full(len(episodes), -1)
    following[order[:-1]] = np.where(np.diff(episodes[order]) == 0, order[1:], -1)
    returns, later = rewards.astype(np.float32), following.copy()
    for _ in range(n_step - 1):
        going = (later >= 0) & ~explored[later]
        returns[going] += rewards[later[going]]
        later[going] = following[later[going]]
    return returns, later
