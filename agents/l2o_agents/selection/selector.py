"""What all selectors share: fitting, predicting, playing the environment, and being stored."""

import copy
import os
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np

from l2o_agents.models import Model
from l2o_agents.selection.inputs import check_same_choices, feature_rows
from l2o_agents.selection.stored import settings_array, stored_settings
from l2o_envs.core.arrays import Array, Floats, Ints, Observation
from l2o_envs.core.errors import AgentNotResetError, InputError
from l2o_envs.core.settings import Settings, plain_errors
from l2o_envs.scenarios.attempt import Attempt, Trial
from l2o_envs.scenarios.catalog import load_scenario, with_choice
from l2o_envs.scenarios.files.arrays import table_from_arrays
from l2o_envs.scenarios.menu import Menu, squash
from l2o_envs.scenarios.table import RunTable


class Selector(Model):
    """Learns from a table of runs which solver suits which instance.

    It is a policy for ``SolverSelection``, and ``predict`` names one solver for each row of
    features. Keywords are its settings.

    Attributes
    ----------
    menu
        That of the table that it was fitted to.
    offered
        That of the current episode. It may have another cutoff, and so other slices.
    instance, seen
        The current episode's instance and its latest observation.
    """

    settings_type: ClassVar[type[Settings]] = Settings
    environment = "l2o/SolverSelection-v0"
    #: Whether ``predict`` takes the instances themselves, and not their features.
    reads_instances: ClassVar[bool] = False
    menu: Menu

    def __init__(
        self, settings: Any = None, seed: int = 0, device: str = "cpu", **options: Any
    ) -> None:
        with plain_errors():
            super().__init__(self.settings_type(**dict(settings or {}) | options), seed, device)
        self.seed, self._device_name = seed, device

    @abstractmethod
    def learn(self, table: RunTable) -> None:
        """Fit, forgetting any earlier fit. The same table and seed give the same selector."""

    @abstractmethod
    def losses(self, features: Floats) -> Floats:
        """For rows of all the menu's features, squashed: a number for each solver, lowest best."""

    @abstractmethod
    def decide(self) -> Iterator[int]:
        """Yield an episode's actions. After each, ``self.seen`` is the new observation.

        An action that is not legal, such as buying a group that was given, is passed over.
        """

    @abstractmethod
    def state(self) -> dict[str, Array]:
        """All that was learned, as plain arrays."""

    @abstractmethod
    def restore(self, state: Mapping[str, Array]) -> None:
        """Take a stored ``state``. ``self.menu`` is set."""

    @property
    def needed_columns(self) -> Ints:
        """The features that ``losses`` reads, by their place in the menu."""
        return np.arange(len(self.menu.features))

    def inputs(self, X: Any) -> Any:
        """Turn what ``predict`` was given into what ``losses`` takes."""
        return squash(feature_rows(X, self.menu, self.needed_columns))

    def watch(self, share: float) -> None:
        """Called by a long ``learn`` with the share that is done. Replace it to show progress."""

    def fit(self, X: Any, Y: Any = None, *, seed: int | None = None, **description: Any) -> Self:
        """Learn from a scenario, or from features ``X`` and each solver's results ``Y``.

        Keywords such as ``cutoff`` and ``objective`` go to ``load_scenario``, or with arrays to
        ``table_from_arrays``.
        """
        table = _table(X, Y, description)
        with self._adopting(table.menu):
            self.seed = self.seed if seed is None else seed
            self.learn(table)
        self.fitted_to = table.fingerprint
        return self

    def predict(self, X: Any) -> Array:
        """The name of the best solver for each row of features.

        ``X`` is an array in the menu's order, a data frame or mapping with the features' names,
        or a ``RunTable``. NaN is a missing value.
        """
        self._require_fit()
        names: Array = np.array(self.menu.solvers)[self.losses(self.inputs(X)).argmin(axis=1)]
        return names

    def plan(self, features_row: Any = None, instance: Any = None) -> list[int]:
        """The actions on one instance, if features were free and no solver finished early."""
        self._require_fit()
        menu = self.menu
        if features_row is None:
            features_row = np.full(len(menu.features), np.nan)
        features = feature_rows(features_row, menu, self.needed_columns)
        if len(features) != 1:
            raise InputError(f"a plan is for one row of features, not {len(features)}")
        performance = np.full((1, len(menu.solvers), 1), np.inf if menu.cutoff else 0.0)
        free = np.zeros((1, len(menu.groups)))
        table = RunTable(
            "plan", menu, ["new"], performance, features, free, free > 0, np.ones(1, int)
        )
        *steps, last = self.play(Trial(table, 0), instance).actions
        return [*steps, menu.decisions[last].subject]  # a slice that uses the time up is a commit

    def play(self, trial: Trial, instance: Any = None) -> Attempt:
        """Play a trial to its end. An episode in progress is not disturbed."""
        scenario, player, attempt = trial.scenario, copy.copy(self), Attempt(trial)
        if instance is None:
            instance = scenario.instance(trial.index) or trial.name
        player.reset({"instance": instance, "menu": scenario.menu})
        while attempt.objective is None:
            attempt.take(player(attempt.observation()))
        return attempt

    def reset(self, info: Mapping[str, Any]) -> None:
        """Begin an episode."""
        self._require_fit()
        self.offered: Menu = info.get("menu", self.menu)
        check_same_choices(self.menu, self.offered)
        self.instance, self._actions = info["instance"], self.decide()

    def __call__(self, observation: Observation, /) -> int:
        self._require_fit()
        self.seen = observation
        for action in vars(self).get("_actions", ()):
            if observation["action_mask"][action]:
                return int(action)
        raise AgentNotResetError

    @property
    def seen_features(self) -> Floats:
        """The latest observation's features as one row, with NaN for those not known."""
        return np.where(self.seen["known"], self.seen["features"], np.nan)[None]

    def weights(self) -> dict[str, Array]:
        self._require_fit()
        # safetensors writes an array's memory as it lies, whatever its strides.
        arrays = {"menu": settings_array(self.menu), **self.state()}
        return {name: np.array(array, order="C") for name, array in arrays.items()}

    def load_weights(self, weights: Mapping[str, Array]) -> None:
        try:
            with self._adopting(stored_settings(weights, "menu", Menu)):
                self.restore(weights)
        except KeyError as error:
            raise InputError(f"the weights have no {error}") from None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The keywords that make such a selector; if ``deep``, also those of its estimator."""
        params = dict(self.settings) | {"seed": self.seed, "device": self._device_name}
        for name, value in self.settings if deep else ():
            if hasattr(value, "get_params"):
                params |= {f"{name}__{key}": part for key, part in value.get_params().items()}
        return params

    def set_params(self, **changes: Any) -> Self:
        """Change settings, and forget the fit. ``estimator__name`` reaches into an estimator."""
        params = copy.deepcopy(self.get_params(deep=False))
        for key in sorted(changes, key=len):  # an estimator before its own settings
            name, _, inner = key.partition("__")
            if inner and hasattr(params.get(name), "set_params"):
                params[name].set_params(**{inner: changes[key]})
            else:
                params[key] = changes[key]
        self.__dict__ = vars(type(self)(**params))
        return self

    def __sklearn_clone__(self) -> Self:
        return copy.copy(self).set_params()

    def __getstate__(self) -> dict[str, Any]:
        passing = "_actions", "instance", "seen", "watch"
        return {name: value for name, value in vars(self).items() if name not in passing}

    def __repr__(self) -> str:
        fields = self.settings_type.model_fields
        changed = (
            f"{key}={value!r}" for key, value in self.settings if value != fields[key].default
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    @contextmanager
    def _adopting(self, menu: Menu) -> Iterator[None]:
        """Having a menu means being fitted, so a fit that fails must leave none behind."""
        self.menu, self.fitted_to = menu, None
        try:
            yield
        except BaseException:
            del self.menu
            raise

    def _require_fit(self) -> None:
        if not hasattr(self, "menu"):
            raise InputError(f"this {type(self).__name__} is not fitted yet; call fit first")


def _table(X: Any, Y: Any, description: Mapping[str, Any]) -> RunTable:
    if Y is not None:
        return with_choice(table_from_arrays(X, Y, **description), "Y")
    if not isinstance(X, RunTable | str | os.PathLike):
        raise InputError("fit takes a scenario alone, or features X and the solvers' results Y")
    return load_scenario(X, **description)
