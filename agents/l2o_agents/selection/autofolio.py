"""AutoFolio (Lindauer et al., 2015): a configurator chooses the selector and its settings.

A run is one fold of a cross-validation within the training table. The paper tunes for days; with
the few runs here, the result is kept only if it beats the default selector over all the folds.
"""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from pkgutil import resolve_name
from typing import Any, cast

import ConfigSpace as cs
import numpy as np
from pydantic import Field, field_validator

from l2o_agents.selection import SELECTORS
from l2o_agents.selection.estimators import KINDS
from l2o_agents.selection.selector import Selector
from l2o_agents.selection.stored import prefixed, section, settings_array, stored_settings
from l2o_baselines import BASELINES
from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.errors import choose
from l2o_envs.core.playing import steps_of
from l2o_envs.core.settings import Settings
from l2o_envs.envs.configuration import Configuration
from l2o_envs.scenarios.attempt import Trial
from l2o_envs.scenarios.menu import Menu
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.table import RunTable
from l2o_envs.scenarios.tuning.log import Log
from l2o_envs.scenarios.tuning.space import Space, Values
from l2o_envs.scenarios.tuning.target import Target

#: The selectors to choose among: all others that need no torch.
CANDIDATES = {
    entry.name: entry.path for entry in SELECTORS if entry.name not in ("autofolio", "ctas", "ppo")
}
DEFAULT = "auto"
_CONFIGURATORS = {each.name: each.target for each in BASELINES if each.problem == "configuration"}
#: Begins the name of the parameter that says whether a feature group is bought.
_GROUP = "group:"


class AutoFolioSettings(Settings):
    """The search for a selector.

    Attributes
    ----------
    runs
        The configurator's budget. Each run fits one selector to all folds but one.
    """

    configurator: str = "smac"
    runs: int = Field(60, ge=1)
    folds: int = Field(3, ge=2)

    @field_validator("configurator")
    @classmethod
    def _known(cls, name: str) -> str:
        choose("configurator", name, _CONFIGURATORS)
        return name


class Recipe(Settings):
    """A selector's name, and those of its settings that were tuned."""

    selector: str
    settings: dict[str, Any] = Field(default_factory=dict)

    def build(self, seed: int) -> Selector:
        """The selector, not yet fitted."""
        kind = resolve_name(choose("selector", self.selector, CANDIDATES))
        selector: Selector = kind(self.settings, seed)
        return selector


class AutoFolio(Selector):
    """Tunes the choice of a selector, fits the winner to the whole table, and acts as it does.

    Attributes
    ----------
    recipe, winner
        What was chosen, and the fitted selector.
    """

    settings_type = AutoFolioSettings

    def learn(self, table: RunTable) -> None:
        self.recipe = self._tuned(table) if len(table) > 1 else Recipe(selector=DEFAULT)
        self.winner = self.recipe.build(self.seed).fit(table)

    def _tuned(self, table: RunTable) -> Recipe:
        target = selector_target(table, self.settings.folds, self.settings.runs, self.seed)
        configurator = resolve_name(_CONFIGURATORS[self.settings.configurator])()
        found = _play(configurator, Configuration(target), self.seed, self.watch)
        return _recipe(min(target.space.default_values, found, key=target.score))

    @property
    def needed_columns(self) -> Ints:
        return self.winner.needed_columns

    def losses(self, features: Floats) -> Floats:
        return self.winner.losses(features)

    def decide(self) -> Iterator[int]:
        player = copy(self.winner)  # copies of this selector share the winner, but not episodes
        player.reset({"instance": self.instance, "menu": self.offered})
        while True:
            yield player(self.seen)

    def state(self) -> dict[str, Array]:
        return {"recipe": settings_array(self.recipe), **prefixed("winner", self.winner.state())}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.recipe = stored_settings(state, "recipe", Recipe)
        self.winner = self.recipe.build(self.seed)
        self.winner.menu = self.menu
        self.winner.restore(section("winner", state))


def selector_target(table: RunTable, folds: int, runs: int, seed: int = 0) -> Target:
    """The selectors as a target. An instance is a fold, and its cost the mean gap to the oracle."""
    numbers = range(min(folds, len(table)))
    fold_of = np.random.default_rng(seed).permutation(len(table)) % len(numbers)

    def perform(values: Values, fold: int, *_: object) -> Outcome:
        selector = _recipe(values).build(seed).fit(table.subset(fold_of != fold))
        return Outcome(_regret(selector, table.subset(fold_of == fold)), 1.0)

    space, names = Space(_space(table.menu)), [f"fold {number + 1}" for number in numbers]
    return Target(
        "autofolio", space, perform, numbers, names, numbers, numbers, None, runs, seeded=False
    )


def _space(menu: Menu) -> cs.ConfigurationSpace:
    """The choice of a selector. Each other parameter counts for those that have such a setting."""
    space = cs.ConfigurationSpace("selectors")
    space.add(choice := cs.Categorical("selector", list(CANDIDATES), default=DEFAULT))
    fields = {n: resolve_name(path).settings_type.model_fields for n, path in CANDIDATES.items()}
    del fields[DEFAULT]  # which selects its own features
    for parameter in _parameters(menu):
        setting = "groups" if parameter.name.startswith(_GROUP) else parameter.name
        if owners := [name for name in fields if setting in fields[name]]:
            space.add(parameter, cs.InCondition(parameter, choice, owners))
    return space


def _parameters(menu: Menu) -> list[Any]:
    usual = menu.default_groups
    return [
        *(
            cs.Categorical(_GROUP + group.name, [False, True], default=place in usual)
            for place, group in enumerate(menu.groups)
        ),
        cs.Categorical("keep", [None, 5, 15, 40]),
        cs.Categorical("estimator", KINDS, default="forest"),
        cs.Categorical("target", ["log", "plain"]),
        cs.Integer("shortlist", (2, 10), default=8),
        cs.Float("presolving", (0, 0.3), default=0.1),
        cs.Categorical("k", [None, 1, 4, 16]),
        cs.Integer("min_cluster", (5, 100), default=30, log=True),
        cs.Float("reach", (0.5, 5), default=2),
        cs.Integer("depth", (1, 3), default=3),
        cs.Integer("min_leaf", (2, 40), default=10, log=True),
    ]


def _recipe(values: Values) -> Recipe:
    switches = {name: value for name, value in values.items() if name.startswith(_GROUP)}
    settings: dict[str, Any] = {name: values[name] for name in values if name not in switches}
    if switches:
        settings["groups"] = [name.removeprefix(_GROUP) for name in switches if switches[name]]
    return Recipe(selector=settings.pop("selector"), settings=settings)


def _regret(selector: Selector, table: RunTable) -> float:
    """How much worse than the oracle a selector plays, with the features paid for."""
    trials = (Trial(table, *cell) for cell in np.ndindex(len(table), table.repetitions))
    losses = table.menu.losses(np.array([selector.play(trial).objective for trial in trials]))
    return float(losses.mean() - table.losses.min(axis=1).mean())


def _play(policy: Any, env: Configuration, seed: int, watch: Callable[[float], object]) -> Values:
    """An episode's final incumbent."""
    observation, info = env.reset(seed=seed)
    for last in steps_of(policy, env, observation, info | {"seed": seed}):  # noqa: B007
        watch(min(cast(Log, env.log).spent / env.brief.budget, 1))
    return dict(last["solution"][0])
