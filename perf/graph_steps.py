"""The CPU time of a step of the graph environments, by the graph's size and the vertex's degree.

Each graph is a ring in which every vertex has that degree, numbered at random. The first 50
steps of many episodes are timed: the dynamics alone, and the whole step with its observation.
"""

import time
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import gymnasium
import numpy as np

from l2o_envs.problems.graph.instance import GraphInstance

STEPS, EPISODES = 50, 40


def ring(n: int, degree: int) -> GraphInstance:
    first, offset = np.mgrid[:n, 1 : degree // 2 + 1].reshape(2, -1)
    names = np.random.default_rng(0).permutation(n)
    return GraphInstance(names[np.column_stack([first, (first + offset) % n])])


def advance(dynamics: Any, vertex: int) -> None:
    dynamics.actions[0] = vertex
    dynamics.advance()


def microseconds(env: Any, step: Callable[[int], object]) -> float:
    times = []
    for _ in range(EPISODES):
        env.reset()
        start = time.process_time()
        for vertex in range(STEPS):
            step(vertex)
        times.append((time.process_time() - start) / STEPS)
        assert env.dynamics.episodes["size"][0] == STEPS
    return 1e6 * float(np.median(times))


if __name__ == "__main__":
    print("| Environment | Vertices | Degree | Dynamics, µs | With the observation, µs |")
    print("| --- | ---: | ---: | ---: | ---: |")
    shapes = (1_000, 8), (10_000, 8), (100_000, 8), (1_000, 80), (1_000, 800)
    for name, (n, degree) in product(["VertexCover", "MaxCut"], shapes):
        env = gymnasium.make(f"l2o/{name}-v0", instances=[ring(n, degree)])
        alone, whole = (microseconds(env, x) for x in (partial(advance, env.dynamics), env.step))
        print(f"| {name} | {n:,} | {degree} | {alone:.2f} | {whole:.1f} |", flush=True)
