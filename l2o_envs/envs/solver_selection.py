"""Per-instance algorithm selection (Rice, 1976), with feature costs and schedules."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np
from gymnasium import spaces

from l2o_envs.core.arrays import Array, Observation
from l2o_envs.core.dynamics import DENSE
from l2o_envs.core.environment import (
    Environment,
    NoEpisodeError,
    checked_choice,
    given_instance,
    since_reset,
)
from l2o_envs.core.errors import InputError, choose, whole_number
from l2o_envs.core.problem import PathLike
from l2o_envs.core.source import InstanceSource
from l2o_envs.scenarios.attempt import SELECTION, Attempt, Trial
from l2o_envs.scenarios.attempt_drawing import draw_attempt
from l2o_envs.scenarios.catalog import load_scenario
from l2o_envs.scenarios.menu import FEATURE_BOUND, Menu
from l2o_envs.scenarios.scenario import PENALTY
from l2o_envs.scenarios.table import RunTable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SolverSelection(Environment):
    """Choose a solver for an instance, perhaps after buying features and trying solvers briefly.

    Action
    ------
    Action ``s`` commits to solver ``s`` for all the time that is left. The later actions buy a
    group of features at its cost, or try a solver for a slice of the cutoff: see ``menu``.

    Observation
    -----------
    ``features`` holds the inverse hyperbolic sine of each feature that is ``known``, and 0 for the
    others. ``bought`` marks the groups paid for. ``tried`` is each solver's longest slice in vain
    and ``remaining`` the time left, both as shares of the cutoff. ``action_mask`` rules out a
    group already bought, and a slice that no longer fits or is no longer than one that failed.

    Rewards
    -------
    They sum to minus the cost in cutoffs, which is -10 if the instance is not solved. Where solvers
    are judged by quality, they sum to that quality, negated if lower is better, over the mean size
    of the training qualities.

    Episode end
    -----------
    When the instance is solved, the time is up, or the agent commits.

    Arguments
    ---------
    scenario
        ``"tsp"``, ``"knapsack"``, an ASlib folder, a folder of CSV files, or a ``RunTable``.
    split, fold
        ``"test"`` plays the instances of the fold, by default the last, and ``"train"`` the others.
    n, distribution, instances
        Any of these makes one of our own scenarios run live, on such instances.
    cutoff
        Replaces the scenario's. A recorded one cannot be raised.
    features
        With ``"given"``, the default groups are bought before the first observation.
    reward
        ``"dense"`` charges each step's cost at once, and ``"sparse"`` all at the end.

    Attributes
    ----------
    menu
        The solvers, groups and cutoff, and the number of each decision.
    training_data
        The recorded runs and features of the training instances, to fit a selector to.
    """

    problem = SELECTION

    def __init__(
        self,
        scenario: RunTable | PathLike = "tsp",
        *,
        split: str = "train",
        fold: int | None = None,
        n: int | None = None,
        distribution: Any = None,
        instances: object = None,
        cutoff: float | None = None,
        features: str = "buy",
        reward: str = "dense",
        render_mode: str | None = None,
    ) -> None:
        super().__init__(render_mode)
        live = not (n is None and distribution is None and instances is None)
        table = load_scenario(scenario, cutoff=None if live else cutoff)
        self.menu = table.menu.with_cutoff(cutoff) if live and cutoff is not None else table.menu
        self._source: InstanceSource[Any] | None = None
        if live:
            if table.origin is None:
                raise InputError(f"{table.name} is a record, and cannot run on new instances")
            self._source = InstanceSource(table.origin.problem, n, distribution, instances)
            if cutoff is not None and cutoff < (table.menu.cutoff or 0):
                table = table.with_cutoff(cutoff)
        self._table, self._split, self.training_data = table, split, table.training(fold)
        testing = choose("split", split, {"train": False, "test": True})
        self._playable = table.in_fold(fold) == testing
        self._pool = np.flatnonzero(self._playable)
        self._given = choose("features", features, {"buy": [], "given": self.menu.default_groups})
        self._dense = choose("reward", reward, DENSE)
        self._unit = self.menu.cutoff or float(np.abs(self.training_data.scores).mean()) or 1.0
        self.action_space = spaces.Discrete(len(self.menu.decisions))
        self.observation_space = _observation_space(self.menu)
        self._attempt: Attempt | None = None
        self._running, self._paid = False, 0.0

    @staticmethod
    def arguments_for(trial: Trial) -> dict[str, Any]:
        """The arguments of an environment that can play a recorded trial."""
        table = cast(RunTable, trial.scenario)
        return {"scenario": table, "split": "test", "fold": int(table.folds[trial.index])}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin an episode. ``options`` may give the ``instance`` and the solvers' ``repetition``.

        The instance is the name of one in the split, or one to run live on.
        """
        super().reset(seed=seed)
        given, options = given_instance(options, "repetition"), options or {}
        repetition = options.get("repetition", self.np_random.integers(self._table.repetitions))
        trial = self._trial(given, repetition)
        self._attempt = attempt = Attempt(trial).follow(map(self.menu.buy, self._given))
        self._running, self._paid = True, 0.0
        instance = trial.scenario.instance(trial.index) or trial.name
        return attempt.observation(), {"instance": instance, "menu": self.menu}

    def _trial(self, instance: Any, repetition: int) -> Trial:
        table = self._table
        repetition = whole_number("repetition", repetition, 0, table.repetitions - 1)
        if instance is None and self._source is None:
            return Trial(table, int(self.np_random.choice(self._pool)), repetition)
        if instance is None and self._source is not None:
            (instance,) = self._source.draw(self.np_random.bit_generator.random_raw(1))
        elif isinstance(instance, Trial) and instance.scenario is table:
            return self._in_split(instance)
        elif isinstance(instance, str) and instance in table.names:
            return self._in_split(Trial(table, table.names.index(instance), repetition))
        if table.origin is None:
            raise InputError(f"{table.name} has no instance called {instance!r}")
        live = table.origin(self.menu, [table.origin.problem.instance(instance)])
        return Trial(live, 0, repetition)

    def _in_split(self, trial: Trial) -> Trial:
        if not self._playable[trial.index]:
            raise InputError(f"{trial.name} is not in the {self._split} split")
        return trial

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Take an action. The last step's info has the ``objective`` and the ``solution``."""
        attempt = self._attempt
        if attempt is None or not self._running:
            raise NoEpisodeError
        info: dict[str, Any] = {}
        if not attempt.legal[action := checked_choice(action, len(attempt.legal))]:
            total = self._worst_return() - 1 / (1 + len(attempt.actions))
            info = {"illegal_action": True}
        else:
            if attempt.objective is None:  # the given features may have settled the episode
                attempt.take(action)
            if attempt.objective is None:
                total = -attempt.spent / self._unit if self._dense else 0.0
            else:
                total = self.episode_return(attempt.objective)
                outcome = {"objective": attempt.objective, "solution": list(attempt.actions)}
                info = {"illegal_action": False, **outcome}
        reward, self._paid, self._running = total - self._paid, total, not info
        return attempt.observation(), reward, bool(info), False, info

    def action_masks(self) -> Array:
        """Which actions are legal, where MaskablePPO looks for it."""
        return since_reset(self._attempt).legal.astype(bool)

    def score(self, instance: object, solution: Any, repetition: int | None = None) -> float:
        """Replay actions on an instance, by default with the latest episode's repetition."""
        if repetition is None:
            repetition = self._attempt.trial.repetition if self._attempt else 0
        return self.problem.objective(self._trial(instance, repetition), solution)

    def episode_return(self, objective: float) -> float:
        """What an episode's rewards sum to if it ends with that objective."""
        return (objective if self.menu.maximize else -objective) / self._unit

    def _worst_return(self) -> float:
        if self.menu.cutoff is not None:
            return -PENALTY
        return -float(self.menu.losses(self._table.performance).max()) / self._unit

    def draw(self, axes: Axes) -> None:
        """The decisions so far on a time line, and the features that are known."""
        draw_attempt(axes, since_reset(self._attempt))


def _observation_space(menu: Menu) -> Any:
    def flags(count: int) -> spaces.Space[Any]:
        return spaces.MultiBinary(count) if count else spaces.Box(0, 1, (0,), np.int8)

    features = len(menu.features)
    return spaces.Dict(
        {
            "action_mask": flags(len(menu.decisions)),
            "bought": flags(len(menu.groups)),
            "features": spaces.Box(-FEATURE_BOUND, FEATURE_BOUND, (features,)),
            "known": flags(features),
            "remaining": spaces.Box(0, 1, (1,)),
            "tried": spaces.Box(0, 1, (len(menu.solvers),)),
        }
    )
