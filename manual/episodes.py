"""An episode of each environment, as an animation."""

import io
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from PIL import Image

from l2o_envs.core.arrays import Observation
from l2o_envs.core.playing import steps_of
from l2o_envs.envs import rules_of
from l2o_leaderboards import load_agent

FRAMES = 20


class Episode(NamedTuple):
    """An agent's name or a rule, and the arguments. Both are quick and easy to follow."""

    agent: str | Callable[[Observation], int]
    arguments: dict[str, Any]

    @property
    def player(self) -> str:
        return f"The agent `{self.agent}`" if isinstance(self.agent, str) else "A greedy rule"


def _busiest(observation: Observation) -> int:
    return observation["degrees"].argmax()


def _best_gain(observation: Observation) -> int:
    gains = observation["gains"] * (1 - observation["chosen"])
    return gains.argmax() if gains.max() > 0 else len(gains)


def _nearest(observation: Observation) -> int:
    places, legal = observation["coordinates"], observation["action_mask"][1:] != 0
    distances = np.linalg.norm(places[1:] - places[observation["current"].argmax()], axis=1)
    return 1 + np.where(legal, distances, np.inf).argmin() if legal.any() else 0


EPISODES = {
    "l2o/TSPConstruct-v0": Episode("random", {"n": 19, "mode": "insert"}),
    "l2o/TSPTwoOpt-v0": Episode("best-improvement", {"n": 30, "budget": 60}),
    "l2o/CVRPConstruct-v0": Episode(_nearest, {"n": 16}),
    "l2o/VertexCover-v0": Episode(_busiest, {"n": 24}),
    "l2o/MaxCut-v0": Episode(_best_gain, {"n": 24}),
    "l2o/CraneScheduling-v0": Episode("random", {"n": 19}),
    "l2o/Knapsack-v0": Episode("random", {"n": 30}),
    "l2o/VRPNeighborhood-v0": Episode("alns", {"n": 50}),
    "l2o/SolverSelection-v0": Episode("zoo:tsp-selector", {"split": "test"}),
    "l2o/Configuration-v0": Episode("smac", {"target": "tsp-lk-surrogate"}),
    "l2o/Portfolio-v0": Episode("parhydra", {"target": "tsp-lk-surrogate", "slots": 2}),
    "l2o/InstanceGeneration-v0": Episode("evolution", {"n": 30, "budget": 40}),
    "l2o/BnBHeuristic-v0": Episode("bandit", {"n": 50, "budget": 8000}),
    "l2o/BnBBranching-v0": Episode(
        "pseudocost", {"distribution": "gisp", "n": 40, "observation": "pseudocosts"}
    ),
    "l2o/FeasibilityPump-v0": Episode("pump", {"distribution": "stochastic", "n": 4}),
}


def animation(env_id: str) -> bytes:
    """A WebP of evenly spaced states, which rests on the last."""
    states = sum(1 for _ in _play(env_id))
    shown = set(np.linspace(0, states - 1, FRAMES).round())
    first, *rest = [
        Image.fromarray(env.render()) for state, env in enumerate(_play(env_id)) if state in shown
    ]
    file, milliseconds = io.BytesIO(), [6000 // FRAMES] * len(rest) + [2000]
    first.save(file, "webp", save_all=True, append_images=rest, duration=milliseconds, method=2)
    return file.getvalue()


def _play(env_id: str) -> Iterator[Any]:
    """Yield the environment in each state of the episode."""
    agent, arguments = EPISODES[env_id]
    policy = load_agent(agent, rules_of(env_id).problem.name) if isinstance(agent, str) else agent
    with gymnasium.make(env_id, render_mode="rgb_array", **arguments) as made:
        env = made.unwrapped
        observation, info = env.reset(seed=0)
        yield env
        for _ in steps_of(policy, env, observation, info | {"seed": 0}):
            yield env
