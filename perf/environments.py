"""Steps per CPU second of our environments beside RL4CO's and Jumanji's, on one thread.

Every contender replays legal actions that were chosen beforehand, stepped from Python with its
default settings. Resets, with the making of instances, and rewards are timed. Compiling is not.
Name environments, as in ``python perf/environments.py CVRPConstruct``, to run only those.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", JAX_PLATFORMS="cpu", WANDB_MODE="disabled")
if hasattr(os, "sched_setaffinity"):  # XLA has no switch for its threads
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import statistics
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from importlib.metadata import version
from typing import Any

import gymnasium
import jax
import numpy as np
import torch
from jumanji.environments import CVRP, TSP, Knapsack
from jumanji.environments.packing.knapsack.generator import RandomGenerator
from jumanji.environments.routing.cvrp.generator import UniformGenerator as CVRPGenerator
from jumanji.environments.routing.tsp.generator import UniformGenerator
from jumanji.wrappers import VmapAutoResetWrapper
from rl4co.envs import CVRPEnv, TSPEnv, TSPkoptEnv

from l2o_agents.sb3 import make_vec_env
from l2o_envs.core.provenance import processor

N = 100
CONSTRUCT, TWO_OPT = "l2o/TSPConstruct-v0", "l2o/TSPTwoOpt-v0"
ROUTES = "l2o/CVRPConstruct-v0"
PACKING = "l2o/Knapsack-v0"
#: So many customers fit into a vehicle whatever their demands, so one plan suits all instances.
PER_ROUTE = 5
Episode = Callable[[], object]
#: An episode, and the number of steps that it counts for.
Work = tuple[Episode | None, int]
ROUNDS, TURN_SECONDS = 15, 0.15


def legal_actions(env_id: str, width: int) -> np.ndarray:
    """An episode's actions, with shape (steps, width) or (steps, width, 2)."""
    rng = np.random.default_rng(0)
    tours = rng.random((N, width)).argsort(axis=0)
    if env_id == CONSTRUCT:
        return tours
    if env_id == ROUTES:
        return np.insert(tours + 1, range(PER_ROUTE, N, PER_ROUTE), 0, axis=0)
    return rng.random((N, width, N)).argsort()[..., :2].copy()


def replay(reset: Episode, step: Callable[..., object], actions: Iterable) -> Episode:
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
    kind = {CONSTRUCT: TSPEnv, TWO_OPT: TSPkoptEnv, ROUTES: CVRPEnv}[env_id]
    env, plan = kind(generator_params={"num_loc": N}, check_solution=False), torch.tensor(actions)
    steps = list(plan)

    @torch.inference_mode()
    def episode() -> None:
        state = env.reset(batch_size=[plan.shape[1]])
        for action in steps:
            state = env.step(state.set("action", action))["next"]
        if env_id != TWO_OPT:  # its steps give no reward
            env.get_reward(state, plan.T)

    return episode


def jumanji(env_id: str, actions: np.ndarray) -> Episode | None:
    if env_id == TWO_OPT:
        return None
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    env = TSP(UniformGenerator(N)) if env_id == CONSTRUCT else CVRP(CVRPGenerator(N, 50, 10))
    plan = [jax.numpy.asarray(action) for action in actions]
    reset, step = jax.jit(jax.vmap(env.reset)), jax.jit(jax.vmap(env.step))
    keys = jax.random.split(jax.random.PRNGKey(0), actions.shape[1])

    def episode() -> None:
        state, timestep = reset(keys)
        for action in plan:
            state, timestep = step(state, action)
        jax.block_until_ready(timestep)

    return episode


def packing(
    reset: Callable[[], Any], step: Callable[[Any], Any], look: Callable[[Any], Any], cast: Callable
) -> Work:
    """An episode where legal actions depend on the instances, so each reset makes the same.

    Random actions are recorded until each row's episode has ended, and only steps before a row's
    end count. ``look`` finds the mask and the ends in what ``reset`` or ``step`` returns.
    """
    rng, plan, steps, (mask, ended) = np.random.default_rng(0), [], 0, look(reset())
    while not np.all(ended):
        plan.append(cast(np.where(mask, rng.random(mask.shape), -1).argmax(-1)))
        steps += np.size(plan[-1]) - np.sum(ended)
        mask, ending = look(step(plan[-1]))
        ended = ended | ending
    return replay(reset, step, plan), steps


def endless_packing(
    reset: Callable[[], Any], step: Callable[[Any], Any], look: Callable[[Any], Any], cast: Callable
) -> Work:
    """The same over 200 steps, in which a row that ends begins a new episode.

    An end is not counted, since Gymnasium spends a step on the reset that follows it.
    """
    rng, plan, steps, (mask, _) = np.random.default_rng(0), [], 0, look(reset())
    for _ in range(200):
        plan.append(cast(np.where(mask, rng.random(mask.shape), -1).argmax(-1)))
        mask, ending = look(step(plan[-1]))
        steps += np.sum(~ending)
    return replay(reset, step, plan), steps


def packing_rates(width: int, autoreset: bool = False) -> list[float]:
    """Ours, ours for SB3, none for RL4CO, and Jumanji's, all with a capacity of 25."""

    def look(result: tuple) -> tuple:
        return result[0]["action_mask"], len(result) > 2 and result[2]

    def reset_for_sb3() -> tuple:
        venv.seed(0)
        return (venv.reset(),)

    def reset_peer() -> Any:
        state[0], timestep = reset(keys)
        return timestep

    def step_peer(action: Any) -> Any:
        state[0], timestep = step(state[0], action)
        return timestep

    def look_at_peer(timestep: Any) -> tuple:
        return np.asarray(timestep.observation.action_mask), np.asarray(timestep.last())

    env, venv = gymnasium.make(PACKING, n=N), make_vec_env(PACKING, n_envs=width, n=N)
    if width > 1:
        env = gymnasium.make_vec(
            PACKING, width, n=N, autoreset_mode="NextStep" if autoreset else "Disabled"
        )
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    peer, state = Knapsack(RandomGenerator(N, 25.0)), [None]
    reset, step = jax.jit(jax.vmap(peer.reset)), jax.jit(jax.vmap(peer.step))
    if autoreset:
        wrapped = VmapAutoResetWrapper(peer)
        reset, step = jax.jit(wrapped.reset), jax.jit(wrapped.step)
    work = endless_packing if autoreset else packing
    keys = jax.random.split(jax.random.PRNGKey(0), width)
    return steps_per_second(
        work(partial(env.reset, seed=0), env.step, look, np.int64),
        work(reset_for_sb3, venv.step, look, np.int64),
        (None, 0),
        work(reset_peer, step_peer, look_at_peer, jax.numpy.asarray),
    )


def routing_rates(env_id: str, width: int) -> list[float]:
    actions = legal_actions(env_id, width)
    makers = ours, ours_for_sb3, rl4co, jumanji
    return steps_per_second(*((make(env_id, actions), len(actions) * width) for make in makers))


def steps_per_second(*contenders: Work) -> list[float]:
    """Each one's median. They take turns, because a shared machine's speed drifts."""
    rounds = [[turn(*work) for work in contenders] for _ in range(1 + ROUNDS)]
    return [statistics.median(rates) for rates in zip(*rounds[1:], strict=True)]


def turn(episode: Episode | None, steps: int) -> float:
    if episode is None:
        return 0
    count, start = 0, time.process_time()
    while (spent := time.process_time() - start) < TURN_SECONDS:
        episode()
        count += steps
    return count / spent


def show(name: str, width: int, rates: list[float]) -> None:
    cells = [f"{float(f'{rate:.3g}'):,.0f}" if rate else "none" for rate in rates]
    lead = f"{rates[0] / max(rates[2:]):.1f}x"
    print("|", " | ".join([name, f"{width:,}", *cells, lead]), "|", flush=True)


if __name__ == "__main__":
    print(processor(), *(f"{name} {version(name)}" for name in ("rl4co", "jumanji")), sep=", ")
    print("\n| Environment | Width | Ours | Ours for SB3 | RL4CO | Jumanji | Ours / best peer |")
    print("| --- |" + " ---: |" * 6)
    for env_id in CONSTRUCT, TWO_OPT, ROUTES, PACKING:
        if sys.argv[1:] and env_id[4:-3] not in sys.argv:
            continue
        for width in 1, 64, 1024:
            rates = packing_rates(width) if env_id == PACKING else routing_rates(env_id, width)
            show(env_id[4:-3], width, rates)
        if env_id == PACKING:
            show("Knapsack, autoreset", 1024, packing_rates(1024, autoreset=True))
