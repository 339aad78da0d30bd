"""What an episode measures of its instances."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from l2o_envs.core.arrays import Observation
from l2o_envs.core.parallel import ALONE, Workers
from l2o_envs.scenarios.editing.editor import Editor


class Tally(NamedTuple):
    """The sums of some runs, whose quotient is their cost.

    Attributes
    ----------
    above, below
        The opponent's work or gaps, or the distances; and the rival's work, or else the number of
        runs.
    runs, unfinished
        The opponent's runs, and those of them that reached the cutoff.
    failure
        What a run reported that ended by itself without a result.
    offset
        For distances, the ways from the instances to the point, as x + iy.
    """

    above: float
    below: float
    runs: int
    unfinished: int = 0
    failure: str = ""
    offset: complex = 0

    @property
    def cost(self) -> float:
        return self.above / self.below

    @classmethod
    def pooled(cls, tallies: Iterable[Self]) -> Self:
        """The tally of all their runs."""
        *columns, failures, offsets = zip(*tallies, strict=True)
        above, below, runs, unfinished = map(sum, columns)
        return cls(above, below, runs, unfinished, max(failures), sum(offsets))


class Gauge(ABC):
    """An objective for instances: a ``Yardstick`` of hardness, or a ``Destination`` in a space.

    Attributes
    ----------
    measure
        The name of the cost.
    maximize
        Whether a higher cost is better.
    """

    measure: str
    maximize: ClassVar[bool]

    @property
    @abstractmethod
    def editor(self) -> Editor[Any]:
        """That of the instances' problem."""

    @property
    @abstractmethod
    def unit(self) -> str:
        """That of the cost."""

    @property
    @abstractmethod
    def identity(self) -> str:
        """What decides the scores."""

    @property
    def repeats(self) -> int:
        """The usual runs of a step."""
        return 1

    @property
    @abstractmethod
    def stock(self) -> int:
        """How many instances of its own it has to start from."""

    @abstractmethod
    def own_starts(self, count: int) -> list[Any]:
        """Those of its stock from which so many starts are drawn."""

    def shortlist(self, instances: list[Any], count: int) -> list[Any]:
        """Those of some instances from which so many starts are drawn."""
        return instances

    @abstractmethod
    def level(self, cost: float) -> float:
        """A cost on a scale on which higher is better, and 1 is a clear gain."""

    def prefers(self, cost: float, other: float) -> bool:
        """Whether a cost is at least as good as another."""
        return cost >= other if self.maximize else cost <= other

    def hints(self, tally: Tally) -> Observation:
        """What an agent sees of a tally beside its level."""
        return {}

    @abstractmethod
    def tally(self, instance: Any, seeds: Sequence[int]) -> Tally:
        """Measure an instance for a step."""

    def test_runs(self, instances: Iterable[Any], workers: Workers = ALONE) -> list[list[Tally]]:
        """Each instance's runs for a score, which no episode has seen."""
        return list(workers.map(self._test_runs, instances))

    def judge(self, instances: Iterable[Any], workers: Workers = ALONE) -> list[Tally]:
        """Each instance's tally over those."""
        return [*map(Tally.pooled, self.test_runs(instances, workers))]

    @abstractmethod
    def _test_runs(self, instance: Any) -> list[Tally]: ...
