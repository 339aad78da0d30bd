"""Making each environment, and playing a little."""

import time
from collections.abc import Iterator
from functools import partial

import gymnasium
import numpy as np

from cases import SEED, Case, Job
from l2o_agents.sb3 import make_vec_env
from l2o_envs.envs import COMPILED, ENVIRONMENTS

WIDTH, STEPS = 64, 20
#: What an environment needs besides ``n``.
ARGUMENTS = {"l2o/Portfolio-v0": {"target": "tsp-lk"}}
#: These grow with the square of ``n``, in nonzeros or in the ticks that a run and a reference get.
#: So their large size has ten times the pairs.
SIZES = {
    "l2o/Configuration-v0": (100, 320),
    "l2o/Portfolio-v0": (100, 320),
    "l2o/InstanceGeneration-v0": (50, 160),
    "l2o/BnBHeuristic-v0": (100, 320),
    "l2o/BnBBranching-v0": (1000, 3200),
    "l2o/FeasibilityPump-v0": (100, 320),
}


def stepping(env_id: str, shell: str, n: int) -> Job:
    """A reset and some random legal steps. Choosing them is not timed."""
    rng, arguments = np.random.default_rng(SEED), {"n": n, **ARGUMENTS.get(env_id, {})}
    make = {"single": lambda name, _, **given: gymnasium.make(name, **given)}
    make |= {"vector": gymnasium.make_vec, "sb3": make_vec_env}

    def job() -> float:
        start = time.process_time()
        env = make[shell](env_id, WIDTH, **arguments)
        result = (env.reset(),) if shell == "sb3" else env.reset(seed=SEED)
        for _ in range(STEPS):
            paused, mask = time.process_time(), result[0].get("action_mask")
            if mask is None:
                action = rng.uniform(env.action_space.low, env.action_space.high)
            else:
                action = np.where(mask, rng.random(mask.shape), -1).argmax(-1)
            start += time.process_time() - paused
            result = env.step(action)
            if shell == "single" and result[2]:
                break
        env.close()
        return time.process_time() - start

    return job


def cases() -> Iterator[Case]:
    for env_id in ENVIRONMENTS:
        for shell in ["single", "vector", "sb3"] if env_id in COMPILED else ["single"]:
            job, sizes = partial(stepping, env_id, shell), SIZES.get(env_id, (100, 1000))
            yield Case(f"env {shell} {env_id[4:-3]}", job, sizes)
