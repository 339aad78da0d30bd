"""The rules of solver selection: what a sequence of decisions costs on one instance."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Self, cast

import numpy as np

from l2o_envs.core.arrays import Observation
from l2o_envs.core.errors import InvalidSolutionError
from l2o_envs.core.problem import Task
from l2o_envs.scenarios.menu import squash
from l2o_envs.scenarios.scenario import PENALTY, Run
from l2o_envs.scenarios.selection import SelectionScenario


@dataclass(frozen=True)
class Trial:
    """One instance of a scenario with one seed: all that an episode's cost depends on."""

    scenario: SelectionScenario
    index: int
    repetition: int = 0

    @property
    def name(self) -> str:
        return self.scenario.names[self.index]

    @property
    def n(self) -> int:
        """The number of solvers to choose from."""
        return len(self.scenario.menu.solvers)

    @property
    def summary(self) -> str:
        return f"{self.name}, repetition {self.repetition}"

    @property
    def digest(self) -> str:
        """Agents are seeded from its first half, which therefore tells nothing of the runs."""
        identity = hashlib.sha256(f"{self.name} {self.repetition}".encode()).hexdigest()
        return identity[:32] + self.scenario.digest(self.index)[:32]


class Attempt:
    """The state of one trial.

    A slice that does not solve the instance is paid in full, even if its solver crashed sooner,
    and the solver's next run starts afresh. So a failure tells nothing but that it failed.

    Attributes
    ----------
    spent
        The cost so far, without any penalty.
    objective
        The penalised cost or the quality, once the attempt has ended.
    """

    def __init__(self, trial: Trial) -> None:
        self.trial, self.menu = trial, trial.scenario.menu
        self.spent = 0.0
        self.objective: float | None = None
        self.actions: list[int] = []
        self.legal = np.ones(len(self.menu.decisions), np.int8)
        self.features = np.zeros(len(self.menu.features), np.float32)
        self.known = np.zeros(len(self.menu.features), np.int8)
        self.bought = np.zeros(len(self.menu.groups), np.int8)
        self.tried = np.zeros(len(self.menu.solvers), np.float32)

    def observation(self) -> Observation:
        """All that an agent may know, in fresh arrays."""
        left = max(1 - self.spent / self.menu.cutoff, 0) if self.menu.cutoff else 1
        return {
            "action_mask": self.legal.copy(),
            "bought": self.bought.copy(),
            "features": self.features.copy(),
            "known": self.known.copy(),
            "remaining": np.array([left], np.float32),
            "tried": self.tried.copy(),
        }

    def take(self, action: int) -> None:
        """Carry out a legal action."""
        self.actions.append(action)
        kind, subject, length = self.menu.decisions[action]
        if kind == "buy":
            for group in self.menu.needed([subject]):
                if self.objective is None and not self.bought[group]:
                    self._buy(group)
        elif self.menu.cutoff is None:
            self.objective = self._run(subject, np.inf)
        elif kind == "commit":
            self._pay(self._run(subject, self.menu.cutoff - self.spent), solved=True)
        else:
            runtime = self._run(subject, length)
            self._pay(min(runtime, length), solved=runtime <= length)
            self.tried[subject] = length / self.menu.cutoff
            self.legal[self.menu.try_for(subject, 0) : action + 1] = 0

    def follow(self, actions: Iterable[int]) -> Self:
        """Take those of some actions that are legal, until the attempt ends."""
        for action in actions:
            if self.objective is None and self.legal[action]:
                self.take(action)
        return self

    def _run(self, solver: int, cap: float) -> float:
        trial = self.trial
        return trial.scenario.run(Run(solver, trial.index, trial.repetition, cap)).value

    def _buy(self, group: int) -> None:
        values, cost, presolved = self.trial.scenario.measure(self.trial.index, group)
        columns, known = self.menu.spans[group], ~np.isnan(values)
        self.features[columns], self.known[columns] = np.where(known, squash(values), 0), known
        self.bought[group], self.legal[self.menu.buy(group)] = 1, 0
        self._pay(cost, solved=presolved)

    def _pay(self, cost: float, *, solved: bool) -> None:
        menu = self.menu
        if menu.cutoff is None:
            return
        self.spent += cost
        if solved and self.spent <= menu.cutoff:
            self.objective = self.spent
        elif self.spent >= menu.cutoff:
            self.spent, self.objective = menu.cutoff, PENALTY * menu.cutoff
        elif (left := menu.cutoff - self.spent) < menu.slices[-1]:
            tries = self.legal[menu.try_for(0, 0) :].reshape(len(menu.solvers), -1)
            tries[:, np.searchsorted(menu.slices, left, "right") :] = 0


def replayed(trial: Trial, actions: Iterable[object]) -> Attempt:
    """Check a whole episode's actions, and take them."""
    attempt = Attempt(trial)
    for step, action in enumerate(actions, 1):
        if attempt.objective is not None:
            raise InvalidSolutionError(f"action {step} comes after the episode has ended")
        if not isinstance(action, Integral) or not 0 <= int(action) < len(attempt.legal):
            raise InvalidSolutionError(f"action {step} is not one of 0 to {len(attempt.legal) - 1}")
        if not attempt.legal[int(action)]:
            words = attempt.menu.describe(int(action))
            raise InvalidSolutionError(f"action {step}, {words}, is not legal by then")
        attempt.take(int(action))
    if attempt.objective is None:
        raise InvalidSolutionError("the actions end before the episode does")
    return attempt


def replay(trial: Trial, actions: Iterable[object]) -> float:
    """Check an episode's actions and return what they cost."""
    return cast(float, replayed(trial, actions).objective)


SELECTION = Task("selection", maximize=False, objective=replay)
