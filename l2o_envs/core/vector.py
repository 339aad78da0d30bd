"""The Gymnasium vector environment around many rows of dynamics."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from l2o_envs.core.arrays import Array, Ints, Observation
from l2o_envs.core.dynamics import FINISHED, ILLEGAL, RUNNING, TRUNCATED, Dynamics
from l2o_envs.core.environment import RENDERING, NoEpisodeError, checked_render_mode
from l2o_envs.core.errors import InputError, whole_number
from l2o_envs.core.jit import kernel
from l2o_envs.core.pictures import pixels

MAX_WIDTH = 10_000_000


class BatchEnv(VectorEnv[Observation, Array, Array]):
    """Many episodes, stepped by one kernel call.

    Parameters
    ----------
    autoreset_mode
        ``NEXT_STEP``: the step after an episode's last ignores its action and begins the next
        episode. ``SAME_STEP``: the last step begins it, and the info has ``final_obs`` and
        ``final_info``. ``DISABLED``: ended episodes wait for ``reset``.
    max_episode_steps
        Truncates episodes, as ``TimeLimit`` does for a single environment.
    """

    dynamics_type: ClassVar[type[Dynamics[Any]]]

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_WIDTH)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.max_episode_steps = None
        if max_episode_steps not in (None, -1):  # -1 is Gymnasium's way to lift a limit
            self.max_episode_steps = whole_number("max_episode_steps", max_episode_steps, 1, 10**12)
        self.render_mode = checked_render_mode(render_mode)
        self.metadata = {**RENDERING, "autoreset_mode": self.autoreset_mode}
        self.dynamics = self.dynamics_type(self.num_envs, **arguments)
        self.single_observation_space = self.dynamics.observation_space
        self.single_action_space = self.dynamics.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._started = False
        self._waiting: Ints = np.empty(0, np.int64)  # the rows that the next step restarts

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin new episodes, in the rows of ``options["reset_mask"]`` or in all.

        With a list of seeds, each row plays what a single environment with its seed would.
        ``options["instances"]`` gives each row its instance.
        """
        options = dict(options or {})
        chosen = np.asarray(options.pop("reset_mask", np.ones(self.num_envs)), bool)
        if chosen.shape != (self.num_envs,) or not (self._started or chosen.all()):
            raise InputError("reset_mask needs a flag for each environment, and a full reset first")
        rows = np.flatnonzero(chosen)
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != self.num_envs:
                raise InputError(f"{len(seed)} seeds do not fit {self.num_envs} environments")
            for row in rows.tolist():
                self.dynamics.streams[row] = np.random.PCG64(seed[row]).random_raw()
        elif seed is not None or not self._started:
            super().reset(seed=seed)
            self.dynamics.streams[rows, 0] = self.np_random.bit_generator.random_raw(len(rows))
        self.dynamics.restart(rows, options)
        self._started, self._waiting = True, self._waiting[~chosen[self._waiting]]
        return self._observation(), {}

    def step(self, actions: Any) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        """Take one action in each environment."""
        if not self._started:
            raise NoEpisodeError
        dynamics, episodes = self.dynamics, self.dynamics.episodes
        dynamics.set_actions(actions, (self.num_envs,))
        dynamics.advance()
        if len(self._waiting):
            dynamics.restart(self._waiting)
            self._waiting = self._waiting[:0]
        rewards, status = episodes["reward"].copy(), episodes["status"]
        terminated, truncated = status != RUNNING, np.zeros(self.num_envs, bool)
        if self.max_episode_steps is not None:
            terminated &= status != TRUNCATED
            truncated = episodes["steps"] >= self.max_episode_steps
            status[truncated & ~terminated] = TRUNCATED

        info: dict[str, Any] = {}
        if (ended := terminated | truncated).any():
            (rows,), info = ended.nonzero(), self._outcomes(terminated)
            if self.autoreset_mode is AutoresetMode.NEXT_STEP:
                self._waiting = rows
            elif self.autoreset_mode is AutoresetMode.SAME_STEP:
                final = {"final_obs": self._final_observations(rows), "final_info": info}
                info = final | {f"_{key}": ended.copy() for key in final}
                dynamics.restart(rows)
        return self._observation(), rewards, terminated, truncated, info

    def action_masks(self) -> Array:
        """Which actions are legal, one flat row for each environment."""
        return self.dynamics.observation["action_mask"].reshape(self.num_envs, -1).astype(bool)

    def instance(self, row: int) -> Any:
        """The instance that one of the environments is playing."""
        return self.dynamics.instance(row)

    def outcome(self, row: int) -> dict[str, Any]:
        """What a single environment's ``outcome`` would give."""
        return self.dynamics.outcome(row)

    def render(self) -> Any:
        """A picture of each state, if made with ``render_mode="rgb_array"``."""
        if self.render_mode is None:
            return None
        if not self._started:
            raise NoEpisodeError
        return tuple(pixels(partial(self.dynamics.draw, row)) for row in range(self.num_envs))

    def _observation(self) -> Observation:
        return {key: rows.copy() for key, rows in self.dynamics.observation.items()}

    def _final_observations(self, rows: Ints) -> Array:
        final = {key: live[rows] for key, live in self.dynamics.observation.items()}
        observations = np.full(self.num_envs, None)
        observations[rows] = [
            dict(zip(final, values, strict=True)) for values in zip(*final.values(), strict=True)
        ]
        return observations

    def _outcomes(self, terminated: Array) -> dict[str, Any]:
        """The last infos in Gymnasium's form: ``_key`` tells which rows have ``key``."""
        status = self.dynamics.episodes["status"].astype(np.int8)
        finished = status == FINISHED
        (rows,) = finished.nonzero()
        objectives, solutions = self.dynamics.outcomes(rows)
        objective = np.full(self.num_envs, np.nan)
        objective[rows] = objectives
        solution = np.empty((self.num_envs, solutions.shape[1]), solutions.dtype)
        _spread(solutions, finished, solution)
        return {
            "illegal_action": status == ILLEGAL,
            "_illegal_action": terminated.copy(),
            "objective": objective,
            "_objective": finished,
            "solution": solution,
            "_solution": finished.copy(),
        }


@kernel
def _spread(solutions: Ints, finished: Array, rows: Ints) -> None:
    """Fill the finished rows in turn, and the others with -1. NumPy takes three times as long."""
    taken = 0
    for row in range(len(rows)):
        target = rows[row]
        if finished[row]:
            source, taken = solutions[taken], taken + 1
            for place in range(len(target)):
                target[place] = source[place]
        else:
            for place in range(len(target)):
                target[place] = -1
