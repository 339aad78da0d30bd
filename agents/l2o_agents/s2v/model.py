"""A greedy heuristic whose scores come from a network."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field

from l2o_agents.network_model import NetworkModel
from l2o_agents.s2v.graphs import EDGE_FEATURES, Graphs, union
from l2o_agents.s2v.network import Structure2Vec
from l2o_agents.s2v.views import VIEWS, View
from l2o_envs.core.agents import DEFAULT_BUDGET, Answer, Budget
from l2o_envs.core.arrays import Array, Floats, Ints, Observation
from l2o_envs.core.dynamics import RUNNING
from l2o_envs.core.settings import Settings

#: Instances are solved side by side up to about this many vertices, which the cache holds.
_BATCH_VERTICES = 4_000


class GreedySettings(Settings):
    """The network, and how often it is asked.

    Attributes
    ----------
    width, rounds
        The size of a vertex's embedding, and how many edges far it sees.
    candidates_per_pick
        When solving, one evaluation adds a vertex for every so many candidates, no two of them
        neighbours. That keeps the time linear in the size of a graph.
    """

    problem: Literal["vertex-cover", "maxcut", "tsp"]
    width: int = Field(32, ge=1, le=1024)
    rounds: int = Field(5, ge=1, le=32)
    candidates_per_pick: int = Field(200, ge=1)


class LearnedGreedy(NetworkModel[Structure2Vec]):
    """Adds the vertex with the highest Q-value until no candidate is left.

    It is a solver, and also a policy for its environment.
    """

    settings_type = GreedySettings
    settings: GreedySettings
    fixed: ClassVar = ("problem", "width", "rounds")
    track = "one rollout"

    def __init__(self, settings: GreedySettings, seed: int = 0, device: str = "cpu") -> None:
        self.view_type = VIEWS[settings.problem]
        self.environment, self.arguments = self.view_type.environment, self.view_type.arguments
        super().__init__(settings, seed, device)

    def new_network(self) -> Structure2Vec:
        features = self.view_type.features + EDGE_FEATURES
        return Structure2Vec(features, self.settings.width, self.settings.rounds)

    @torch.inference_mode()
    def q_values(self, graphs: Graphs) -> Floats:
        """For each state and vertex. They are minus infinity where it is no candidate."""
        q: Floats = self.network(graphs).numpy(force=True)
        return q

    def __call__(self, observation: Observation, /) -> int:
        batch = {key: np.array([value]) for key, value in observation.items()}
        return self._plans(self.view_type(batch), batch, np.zeros(1, np.int64))[0][-1]

    def solve(
        self, instances: Sequence[Any], seed: int = 0, budget: Budget = DEFAULT_BUDGET
    ) -> list[Answer]:
        """Build one solution for each instance. There is no chance in it, and no budget."""
        return [answer for batch in _batches(instances) for answer in self._solve(batch)]

    def _solve(self, instances: Sequence[Any]) -> list[Answer]:
        dynamics = self.view_type.start(instances)
        view, plans = self.view_type(dynamics.observation), dict[int, list[int]]()
        while running := np.flatnonzero(dynamics.episodes["status"] == RUNNING).tolist():
            if idle := [row for row in running if not plans.get(row)]:
                new = self._plans(view, dynamics.observation, np.array(idle))
                plans.update(zip(idle, new, strict=True))
            dynamics.actions[running] = [plans[row].pop() for row in running]
            dynamics.advance()
        solutions = dynamics.outcomes(np.arange(len(instances)))[1]
        return [Answer(padded[padded >= 0]) for padded in solutions]

    def _plans(self, view: View, observation: Observation, rows: Ints) -> list[list[int]]:
        """Each row's next actions, the first one last."""
        vertices = view.vertices(observation, rows)
        q = self.q_values(graphs := union(view.wiring, rows, vertices))
        counts = vertices.candidates.sum(1)
        best = np.where(counts, q.argmax(1), way_out(observation["action_mask"][rows]))
        plans: list[list[int]] = best[:, None].tolist()
        for state in np.flatnonzero(counts > self.settings.candidates_per_pick).tolist():
            picks = math.ceil(counts[state] / self.settings.candidates_per_pick)
            plans[state] = _apart(graphs, state, q[state], picks)[::-1]
        return plans


def way_out(masks: Array) -> Ints:
    """The action that ends an episode without candidates, which is the last legal one."""
    last: Ints = masks.shape[1] - 1 - masks[:, ::-1].argmax(1)
    return last


def _apart(graphs: Graphs, state: int, q: Floats, picks: int) -> list[int]:
    """The best vertices, best first, without those next to a better one that is taken."""
    best = np.flatnonzero(q >= np.partition(q, -picks)[-picks])
    taken, barred = [], set()
    for vertex in best[np.argsort(-q[best], kind="stable")][:picks].tolist():
        if (node := graphs.nodes[state, vertex]) not in barred:
            taken.append(vertex)
            barred.update(graphs.neighbors[graphs.starts[node] : graphs.starts[node + 1]].tolist())
    return taken


def _batches(instances: Sequence[Any]) -> Iterator[list[Any]]:
    """Runs of instances that are few enough, when padded to the largest."""
    batch, largest = list[Any](), 0
    for instance in instances:
        largest = max(largest, instance.n)
        if batch and largest * (len(batch) + 1) > _BATCH_VERTICES:
            yield batch
            batch, largest = [], instance.n
        batch.append(instance)
    if batch:
        yield batch
