"""What all selectors share: fitting, predicting, playing the environment, and being stored."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from l2o_agents.models import Model
from l2o_envs.core.arrays import Array, Floats, Observation
from l2o_envs.core.errors import InputError
from l2o_envs.core.settings import Settings, plain_errors
from l2o_envs.scenarios.menu import Menu
from l2o_envs.scenarios.table import RunTable


class Selector(Model):
    """Learns from a table of runs which solver suits which instance.

    It is a policy for ``SolverSelection``, and ``predict`` names one solver for each row of
    features. Keywords are its settings.
    """

    settings_type: ClassVar[type[Settings]] = Settings
    environment = "l2o/SolverSelection-v0"
    menu: Menu

    def __init__(
        self, settings: Any = None, seed: int = 0, device: str = "cpu", **options: Any
    ) -> None:
        with plain_errors():
            super().__init__(self.settings_type(**dict(settings or {}) | options), seed, device)
        self.seed = seed

    @abstractmethod
    def learn(self, table: RunTable) -> None:
        """Fit, forgetting any earlier fit. The same table and seed give the same selector."""

    @abstractmethod
    def losses(self, features: Floats) -> Floats:
        """For rows of all the menu's features, squashed: a number for each solver, lowest best."""

    @abstractmethod
    def decide(self) -> Iterator[int]:
        """Yield an episode's actions. After each, ``self.seen`` is the new observation."""

    @abstractmethod
    def state(self) -> dict[str, Array]:
        """All that was learned, as plain arrays."""

    @abstractmethod
    def restore(self, state: Mapping[str, Array]) -> None:
        """Take a stored ``state``. ``self.menu`` is set."""

    def fit(self, table: RunTable) -> Self:
        """Learn from a table."""
        self.menu = table.menu
        self.learn(table)
        return self

    def reset(self, info: Mapping[str, Any]) -> None:
        """Begin an episode."""
        self.instance, self._actions = info["instance"], self.decide()

    def __call__(self, observation: Observation, /) -> int:
        self.seen = observation
        return next(self._actions)

    @property
    def seen_features(self) -> Floats:
        """The latest observation's features as one row, with NaN for those not known."""
        return np.where(self.seen["known"], self.seen["features"], np.nan)[None]

    def weights(self) -> dict[str, Array]:
        menu = np.frombuffer(self.menu.model_dump_json().encode(), np.uint8)
        return {"menu": menu, **self.state()}

    def load_weights(self, weights: Mapping[str, Array]) -> None:
        try:
            with plain_errors():
                self.menu = Menu.model_validate_json(weights["menu"].tobytes())
            self.restore(weights)
        except KeyError as error:
            raise InputError(f"the weights have no {error}") from None
