"""The Gymnasium environment around one row of dynamics."""

from operator import index
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np
from gymnasium import spaces

from l2o_envs.core.arrays import Array, Observation
from l2o_envs.core.dynamics import Dynamics
from l2o_envs.core.environment import Environment, NoEpisodeError

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_INTEGERS = frozenset([int, np.int64, np.int32])
_ROWS = np.zeros(1, np.int64)


class SingleEnv(Environment):
    """One episode at a time. A subclass names its ``dynamics_type``, which takes the arguments."""

    dynamics_type: ClassVar[type[Dynamics[Any]]]

    def __init__(self, render_mode: str | None = None, **arguments: Any) -> None:
        super().__init__(render_mode)
        self.dynamics = self.dynamics_type(1, **arguments)
        self.problem = self.dynamics.problem
        self.observation_space = cast(Any, self.dynamics.observation_space)
        self.action_space = space = self.dynamics.action_space
        self._choices = int(space.n) if isinstance(space, spaces.Discrete) else 0
        self._running = False
        self._make_views()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin an episode, on ``options["instance"]`` if there is one."""
        super().reset(seed=seed)
        if seed is not None or not self.dynamics.streams[0, 0]:
            self.dynamics.streams[0] = self.np_random.bit_generator.random_raw()
        self.dynamics.restart(_ROWS, options)
        self._running = True
        observation = {key: copy() for key, copy in self._copiers}
        return observation, {"instance": self.dynamics.instance(0)}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Take an action. The last step's info has the ``objective`` and the ``solution``."""
        if not self._running:
            raise NoEpisodeError
        dynamics = self.dynamics
        # The general check takes longer than a whole step, so plain integers go around it.
        if type(action) in _INTEGERS and 0 <= (choice := index(action)) < self._choices:
            dynamics.actions[0] = choice
        else:
            dynamics.set_actions(action, ())
        ended = dynamics.advance()
        observation = {}
        for key, copy in self._copiers:  # a comprehension would add a tenth to the step
            observation[key] = copy()
        if not ended:
            return observation, self._reward.item(), False, False, {}
        self._running = False
        return observation, self._reward.item(), True, False, self.outcome()

    def outcome(self) -> dict[str, Any]:
        """The last step's info. Where a state always has a solution, it can be had any time."""
        return self.dynamics.outcome(0)

    def action_masks(self) -> Array:
        """Which actions are legal, where MaskablePPO looks for it."""
        mask: Array = self.dynamics.observation["action_mask"][0].ravel().astype(bool)
        return mask

    def score(self, instance: object, solution: Any) -> float:
        """Check a solution and return its objective, without an agent or an episode."""
        return self.problem.objective(self.problem.instance(instance), solution)

    def episode_return(self, objective: float) -> float:
        """What this episode's rewards sum to if it ends with that objective."""
        return self.dynamics.episode_return(0, objective)

    def draw(self, axes: Axes) -> None:
        if not self.dynamics.streams[0]:
            raise NoEpisodeError
        self.dynamics.draw(0, axes)

    def _make_views(self) -> None:
        self._copiers = [(key, rows[0].copy) for key, rows in self.dynamics.observation.items()]
        self._reward = self.dynamics.episodes["reward"]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_copiers": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._make_views()  # copying cuts a view off from its array
