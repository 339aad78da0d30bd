"""Dynamics in plain Python, for a solution that is the list of the actions taken."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from operator import gt
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from l2o_envs.core.arrays import Floats, Ints, Seeds
from l2o_envs.core.dynamics import EPISODE_FIELDS, FINISHED, ILLEGAL, RUNNING, Dynamics
from l2o_envs.core.errors import InputError
from l2o_envs.core.problem import TARGET_TOLERANCE, Instance

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Construction[InstanceT: Instance](Dynamics[InstanceT]):
    """A subclass says what an agent sees after some actions. Nothing is compiled.

    There are ``n + other_actions`` actions. An episode ends when the mask allows none; that last
    mask then shows action 0, so that a masked softmax is always defined. The only reward comes at
    the end: the objective over ``bound``, negated where it is a cost. A masked action after ``t``
    steps ends the episode with ``-1 - 1 / (1 + t)``, which is worse than any solution.
    """

    #: An episode with so many steps for each action is taken for one that would never end.
    most_repeats = 100

    def __init__(self, width: int, **source: Any) -> None:
        super().__init__(width, **source)
        self.episodes = np.zeros(width, EPISODE_FIELDS)
        self._instances: dict[int, InstanceT] = {}
        self._taken: list[list[int]] = [[] for _ in range(width)]
        self._objectives = np.zeros(width)
        count = self.n + self.other_actions
        self.accept(spaces.Discrete(count))
        seen: dict[str, Any] = {**self.features(), "action_mask": spaces.MultiBinary(count)}
        self.observe({key: (np.zeros((width, *x.shape), x.dtype), x) for key, x in seen.items()})

    @abstractmethod
    def features(self) -> Mapping[str, spaces.Space[Any]]:
        """The spaces of what an agent sees besides the ``action_mask``, for size ``self.n``."""

    @abstractmethod
    def view(self, instance: InstanceT, taken: Ints) -> Mapping[str, ArrayLike]:
        """The features and the ``action_mask`` after some actions. Zeros pad a smaller array."""

    @abstractmethod
    def bound(self, instance: InstanceT) -> float:
        """A positive number that no objective exceeds in absolute value."""

    def load(self, rows: Ints, instances: Sequence[InstanceT], seeds: Seeds) -> None:
        self.episodes[rows] = RUNNING, 0, 0.0, 0.0
        for row, instance in zip(rows.tolist(), instances, strict=True):
            self._instances[row], self._taken[row] = instance, []
            if not self._show(row):
                raise self._fault("view", "allows no first action")

    def step_call(self) -> tuple[Any, ...]:
        return (self._step,)

    def instance(self, row: int) -> InstanceT:
        return self._instances[row]

    def outcomes(self, rows: Ints) -> tuple[Floats, Ints]:
        solutions = [self._taken[row] for row in rows]
        padded = np.full((len(rows), max(map(len, solutions), default=0)), -1)
        for line, solution in zip(padded, solutions, strict=True):
            line[: len(solution)] = solution
        return self._objectives[rows], padded

    def episode_return(self, row: int, objective: float) -> float:
        instance = self.instance(row)
        if (bound := self.bound(instance)) <= 0 or abs(objective) > bound * (1 + TARGET_TOLERANCE):
            raise self._fault("bound", f"gives {bound:g}, but an objective is {objective:g}")
        return -self.problem.sign(instance) * objective / bound

    def draw(self, row: int, axes: Axes) -> None:
        self.problem.draw(axes, self.instance(row), self._solution(row))

    def _bind(self) -> None:
        (self.advance,) = self.step_call()

    def _step(self) -> int:
        self.episodes["reward"] = 0.0
        for row in np.flatnonzero(self.episodes["status"] == RUNNING).tolist():
            self._play(row, int(self.actions[row]))
        return int(np.count_nonzero(self.episodes["status"] != RUNNING))

    def _play(self, row: int, action: int) -> None:
        episode = self.episodes[row]
        episode["steps"] += 1
        if not self.observation["action_mask"][row, action]:
            episode["status"], episode["reward"] = ILLEGAL, -1 - 1 / episode["steps"]
            return
        self._taken[row].append(action)
        if not self._show(row):
            objective = self.problem.objective(self.instance(row), self._solution(row))
            self._objectives[row], self.observation["action_mask"][row, 0] = objective, 1
            episode["status"], episode["reward"] = FINISHED, self.episode_return(row, objective)
        elif episode["steps"] >= self.most_repeats * (self.n + self.other_actions):
            cause = f"still allows an action after {episode['steps']:,}, so the episode never ends"
            raise self._fault("view", f"{cause}; or else raise most_repeats")

    def _show(self, row: int) -> bool:
        """Bring a row's observation up to date, and tell whether it allows an action."""
        seen = self.view(self.instance(row), self._solution(row))
        for key, rows in self.observation.items():
            if key not in seen:
                raise self._fault("view", f"gives no {key!r}, but {', '.join(seen)}")
            values, room = np.atleast_1d(seen[key]), rows.shape[1:]
            if values.ndim != len(room) or any(map(gt, values.shape, room, strict=True)):
                raise self._fault("view", f"gives {key!r} the shape {values.shape}, not {room}")
            rows[row] = 0
            rows[row][tuple(map(slice, values.shape))] = values
        return bool(self.observation["action_mask"][row].any())

    def _solution(self, row: int) -> Ints:
        return np.array(self._taken[row], np.int64)

    def _fault(self, method: str, cause: str) -> InputError:
        """A subclass's mistake, which would else be put down to the agent."""
        return InputError(f"{type(self).__name__}.{method} {cause}")
