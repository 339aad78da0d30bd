"""What all environments do alike: drawing, and refusing a call that they cannot answer."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from l2o_envs.core.arrays import Observation
from l2o_envs.core.errors import InputError, choose
from l2o_envs.core.pictures import pixels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RENDERING = {"render_modes": ["rgb_array"], "render_fps": 10}


class Environment(gymnasium.Env[Observation, Any]):
    """A single environment that can draw its state."""

    metadata = RENDERING

    def __init__(self, render_mode: str | None) -> None:
        self.render_mode = checked_render_mode(render_mode)

    @abstractmethod
    def draw(self, axes: Axes) -> None:
        """Draw the state."""

    def render(self) -> Any:
        """What ``draw`` shows, if the environment was made with ``render_mode="rgb_array"``."""
        return pixels(self.draw) if self.render_mode else None


class NoEpisodeError(gymnasium.error.ResetNeeded):
    """A call that needs an episode, before the first or after one has ended."""

    def __init__(self, message: str = "no episode is running; call reset()") -> None:
        super().__init__(message)


def since_reset[T](state: T | None) -> T:
    """A part of an episode, which is ``None`` until there is one."""
    if state is None:
        raise NoEpisodeError
    return state


def given_instance(options: Mapping[str, Any] | None, *others: str) -> Any:
    """The instance among a reset's options, if any. They may have only some other keys."""
    options, known = options or {}, ("instance", *others)
    if unknown := options.keys() - known:
        raise InputError(f"unknown reset option {min(unknown)!r}; give {' or '.join(known)}")
    return options.get("instance")


def is_choice(action: object, count: int) -> bool:
    """As ``action in Discrete(count)``, which is slow beside a quick step."""
    number = action[()] if isinstance(action, np.ndarray) else action
    return isinstance(number, int | np.integer) and bool(0 <= number < count)


def checked_choice(action: Any, count: int) -> int:
    """An action, if it is one of so many."""
    if not is_choice(action, count):
        raise InputError(f"expected an action in Discrete({count}), not {action!r}")
    return int(action)


def checked_render_mode(mode: str | None) -> str | None:
    """Refuse a mode that we do not draw."""
    return mode and choose("render_mode", mode, {"rgb_array": mode})
