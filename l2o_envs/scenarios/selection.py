"""A scenario in which to choose among named solvers, after looking at an instance's features."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from l2o_envs.core.arrays import Floats
from l2o_envs.core.problem import Instance, Problem
from l2o_envs.scenarios.menu import Menu
from l2o_envs.scenarios.scenario import Scenario


class Measurement(NamedTuple):
    """One group's features, with NaN where it failed, and what computing them cost.

    Computing features can solve an easy instance in passing: it is then ``presolved``.
    """

    values: Floats
    cost: float
    presolved: bool = False


class SelectionScenario(Scenario):
    """A run names its solver by its place in the menu, and its seed is a repetition's number.

    Attributes
    ----------
    repetitions
        How many seeds there are.
    """

    menu: Menu
    repetitions: int

    @abstractmethod
    def measure(self, instance: int, group: int) -> Measurement:
        """Compute a group of features."""

    @abstractmethod
    def instance(self, index: int) -> Instance | None:
        """The instance itself, where the scenario has more than its name."""

    @abstractmethod
    def digest(self, index: int) -> str:
        """A hash of all that decides what an episode on an instance costs."""


class LiveScenario(SelectionScenario):
    """Solvers and features that really run, on any instances of a problem."""

    problem: ClassVar[Problem[Any]]

    def __init__(self, menu: Menu, instances: Sequence[Instance]) -> None:
        self.menu, self.instances = menu, instances
        self.names = [instance.name for instance in instances]

    @staticmethod
    @abstractmethod
    def recorded_instance(name: str) -> Instance:
        """Generate again an instance of the table that was recorded from this scenario."""

    def instance(self, index: int) -> Instance:
        return self.instances[index]

    def digest(self, index: int) -> str:
        return self.instances[index].digest
