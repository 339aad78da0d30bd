"""Steps per CPU second of our environments beside RL4CO's and Jumanji's, on one thread.

Every contender replays legal actions that were chosen beforehand, stepped from Python with its
default settings. Resets, with the making of instances, and rewards are timed. Compiling is not.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", JAX_PLATFORMS="cpu", WANDB_MODE="disabled")
if hasattr(os, "sched_setaffinity"):  # XLA has no switch for its threads
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import statistics
import time
from collections.abc import Callable
from importlib.metadata import version

import gymnasium
import jax
import numpy as np
import torch
from jumanji.environments import TSP
from jumanji.environments.routing.tsp.generator import UniformGenerator
from rl4co.envs import TSPEnv, TSPkoptEnv

from l2o_agents.sb3 import make_vec_env
from l2o_envs.core.provenance import processor

N = STEPS = 100
CONSTRUCT, TWO_OPT = "l2o/TSPConstruct-v0", "l2o/TSPTwoOpt-v0"
Episode = Callable[[], object]


def legal_actions(env_id: str, width: int) -> np.ndarray:
    """An episode's actions, with shape (steps, width) or (steps, width, 2)."""
    rng = np.random.default_rng(0)
    if env_id == CONSTRUCT:
        return rng.random((STEPS, width)).argsort(axis=0)
    return rng.random((STEPS, width, N)).argsort()[..., :2].copy()


def replay(reset: Episode, step: Callable[..., object], actions: np.ndarray) -> Episode:
    plan = list(actions)

    def episode() -> None:
        reset()
        for action in plan:
            step(action)

    return episode


def ours(env_id: str, actions: np.ndarray) -> Episode:
    if (width := actions.shape[1]) == 1:
        env = gymnasium.make(env_id, n=N)
        return replay(env.reset, env.step, actions[:, 0])
    envs = gymnasium.make_vec(env_id, width, n=N)
    return replay(envs.reset, envs.step, actions)


def ours_for_sb3(env_id: str, actions: np.ndarray) -> Episode:
    venv = make_vec_env(env_id, n_envs=actions.shape[1], n=N)
    return replay(venv.reset, venv.step, actions)


def rl4co(env_id: str, actions: np.ndarray) -> Episode:
    kind = TSPEnv if env_id == CONSTRUCT else TSPkoptEnv
    env, plan = kind(generator_params={"num_loc": N}, check_solution=False), torch.tensor(actions)
    steps = list(plan)

    @torch.inference_mode()
    def episode() -> None:
        state = env.reset(batch_size=[plan.shape[1]])
        for action in steps:
            state = env.step(state.set("action", action))["next"]
        if env_id == CONSTRUCT:  # its steps give no reward
            env.get_reward(state, plan.T)

    return episode


def jumanji(env_id: str, actions: np.ndarray) -> Episode | None:
    if env_id != CONSTRUCT:
        return None
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    env, plan = TSP(UniformGenerator(N)), [jax.numpy.asarray(action) for action in actions]
    reset, step = jax.jit(jax.vmap(env.reset)), jax.jit(jax.vmap(env.step))
    keys = jax.random.split(jax.random.PRNGKey(0), actions.shape[1])

    def episode() -> None:
        state, timestep = reset(keys)
        for action in plan:
            state, timestep = step(state, action)
        jax.block_until_ready(timestep)

    return episode


def episodes_per_second(episode: Episode) -> float:
    """The median of five measurements."""
    episode()
    rates = []
    for _ in range(5):
        count, start = 0, time.process_time()
        while (spent := time.process_time() - start) < 0.3:
            episode()
            count += 1
        rates.append(count / spent)
    return statistics.median(rates)


if __name__ == "__main__":
    print(processor(), *(f"{name} {version(name)}" for name in ("rl4co", "jumanji")), sep=", ")
    print("\n| Environment | Width | Ours | Ours for SB3 | RL4CO | Jumanji | Ours / best peer |")
    print("| --- |" + " ---: |" * 6)
    for env_id in CONSTRUCT, TWO_OPT:
        for width in 1, 64, 1024:
            actions = legal_actions(env_id, width)
            episodes = [make(env_id, actions) for make in (ours, ours_for_sb3, rl4co, jumanji)]
            rates = [STEPS * width * episodes_per_second(e) if e else 0 for e in episodes]
            cells = [f"{float(f'{rate:.3g}'):,.0f}" if rate else "none" for rate in rates]
            lead = f"{rates[0] / max(rates[2:]):.1f}x"
            print("|", " | ".join([env_id[4:-3], f"{width:,}", *cells, lead]), "|", flush=True)
