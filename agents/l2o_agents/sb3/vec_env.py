"""Our native vector environments behind the interface of Stable-Baselines3."""

import time
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.envs.registration import load_env_creator
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecMonitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from l2o_envs.core.arrays import Array, Ints, Observation
from l2o_envs.core.errors import InputError, whole_number
from l2o_envs.core.random import spawn_seeds
from l2o_envs.core.vector import MAX_WIDTH, BatchEnv


def make_vec_env(
    env_id: str, n_envs: int = 64, seed: int | None = None, **arguments: Any
) -> VecEnv:
    """Make ``n_envs`` environments for Stable-Baselines3, with episode statistics.

    Parameters
    ----------
    env_id
        A Gymnasium id. One without a native vector environment of ours gets ``DummyVecEnv``.
    seed
        Takes effect at the first reset. An algorithm's own ``seed`` replaces it.
    arguments
        The environment's, such as ``n``, ``render_mode`` or ``max_episode_steps``.
    """
    n_envs = whole_number("n_envs", n_envs, 1, MAX_WIDTH)
    venv: VecEnv
    if _is_native(env_id):
        envs = gymnasium.make_vec(
            env_id, n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **arguments
        )
        venv = _Monitor(NativeVecEnv(cast(BatchEnv, envs)))
    else:
        venv = DummyVecEnv([lambda: Monitor(gymnasium.make(env_id, **arguments))] * n_envs)
    if seed is not None:
        venv.seed(seed)
    return venv


def _is_native(env_id: str) -> bool:
    module, _, name = env_id.rpartition(":")
    if module:
        import_module(module)
    entry_point = gymnasium.spec(name).vector_entry_point
    creator = load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point
    return isinstance(creator, type) and issubclass(creator, BatchEnv)


class NativeVecEnv(VecEnv):
    """A ``BatchEnv`` with same-step autoreset, as a ``VecEnv``.

    The rows are one object, so they share their attributes. ``reset_infos`` stays empty,
    because building an instance costs more than an episode: ask ``env_method("instance")``.
    """

    def __init__(self, envs: BatchEnv) -> None:
        if envs.autoreset_mode is not AutoresetMode.SAME_STEP:
            raise InputError("Stable-Baselines3 needs autoreset_mode=AutoresetMode.SAME_STEP")
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next reset. Each row plays what a single environment with its seed would."""
        if seed is None:
            return super().seed()
        # With the usual seed + row, runs with seeds 0 and 1 would share all rows but one.
        self._seeds = spawn_seeds(seed, self.num_envs).tolist()
        return list(self._seeds)

    def reset(self) -> Observation:
        seeds = None if None in self._seeds else cast(list[int], self._seeds)
        options = self._options
        self._reset_seeds()
        self._reset_options()
        if len(options) != self.num_envs:
            raise InputError(f"{len(options)} options do not fit {self.num_envs} environments")
        shared = all(own is options[0] for own in options)
        observation, _ = self.envs.reset(seed=seeds, options=options[0] if shared else None)
        for row, own in enumerate([] if shared else options):
            if own:
                alone = {"reset_mask": np.arange(self.num_envs) == row}
                observation, _ = self.envs.reset(seed=seeds, options=own | alone)
        return observation

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observation, rewards, terminated, truncated, info = self.envs.step(self._actions)
        done, running = terminated | truncated, {"TimeLimit.truncated": False}
        infos: list[dict[str, Any]] = [running.copy() for _ in range(self.num_envs)]
        if info:
            rows, cut_short = done.nonzero()[0], (truncated & ~terminated).tolist()
            for row, last in zip(rows.tolist(), _last_infos(info["final_info"], rows), strict=True):
                last["TimeLimit.truncated"] = cut_short[row]
                last["terminal_observation"] = info["final_obs"][row]
                infos[row] = last
        return observation, rewards.astype(np.float32), done, infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Sequence[Array | None]:
        return list(self.envs.render() or [None] * self.num_envs)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name in ("observation_space", "action_space"):
            attr_name = f"single_{attr_name}"
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError(f"the environments share {attr_name!r}; set it for all of them")
        setattr(self.envs, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Each row's ``action_masks``, ``instance`` or ``render``."""
        rows = self._get_indices(indices)
        if method_name == "instance":
            return [self.envs.instance(row, *args, **kwargs) for row in rows]
        methods = {"action_masks": self.envs.action_masks, "render": self.get_images}
        if method_name not in methods:
            raise AttributeError(
                f"a row has no method {method_name!r}; it has action_masks, instance and render"
            )
        results = list(methods[method_name](*args, **kwargs))
        return [results[row] for row in rows]

    def env_is_wrapped(self, wrapper_class: type[Any], indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


class _Monitor(VecMonitor):
    """SB3's episode statistics, without its Python loop over the rows that run on."""

    def step_wait(self) -> VecEnvStepReturn:
        observation, rewards, done, infos = self.venv.step_wait()
        self.episode_returns += rewards
        self.episode_lengths += 1
        if len(rows := done.nonzero()[0]):
            seconds = round(time.time() - self.t_start, 6)
            returns, lengths = self.episode_returns[rows], self.episode_lengths[rows]
            for row, total, length in zip(rows.tolist(), returns, lengths, strict=True):
                infos[row]["episode"] = {"r": total, "l": length, "t": seconds}
            self.episode_returns[rows] = self.episode_lengths[rows] = 0
            self.episode_count += len(rows)
        return observation, rewards, done, infos


def _last_infos(final: dict[str, Array], rows: Ints) -> list[dict[str, Any]]:
    """Some rows of Gymnasium's batched info, as the single environment gives them."""
    infos: list[dict[str, Any]] = [{} for _ in rows]
    for key in (key for key in final if key[0] != "_"):
        (having,) = final[f"_{key}"][rows].nonzero()
        column = final[key][rows[having]]
        values = _unpadded(column) if key == "solution" else column.tolist()
        for index, value in zip(having.tolist(), values, strict=True):
            infos[index][key] = value
    return infos


def _unpadded(solutions: Ints) -> list[list[int]]:
    kept = solutions >= 0
    numbers, ends = solutions[kept].tolist(), kept.sum(axis=1).cumsum().tolist()
    return [numbers[start:end] for start, end in pairwise([0, *ends])]
