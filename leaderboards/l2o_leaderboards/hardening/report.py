"""What a run has made of its starts: how much harder they are, or how much nearer to a point."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from l2o_envs.scenarios.hardening.destination import Destination
from l2o_envs.scenarios.hardening.gauge import Gauge, Tally
from l2o_envs.scenarios.hardening.opponents import users_target
from l2o_envs.scenarios.hardening.yardstick import Yardstick
from l2o_envs.scenarios.instance_space.space import InstanceSpace
from l2o_leaderboards.hardening.charting import draw_ways
from l2o_leaderboards.statistics import resampled_sums

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FACTS = "agent", "settings", "seed", "budget", "steps", "interrupted", "seconds", "failures"


class Pair(NamedTuple):
    """A start, the instance that some edits have made of it, and the test runs of both."""

    file: str
    start: Any
    instance: Any
    edits: int
    runs_before: Sequence[Tally]
    runs_after: Sequence[Tally]

    @property
    def before(self) -> Tally:
        return Tally.pooled(self.runs_before)

    @property
    def after(self) -> Tally:
        return Tally.pooled(self.runs_after)

    def figures(self) -> dict[str, Any]:
        """Its part of a report."""
        origin = {"file": self.file, "start": self.start.name, "n": self.instance.n}
        return origin | {"edits": self.edits} | _compared(self.before, self.after)


@dataclass(frozen=True)
class Report[GaugeT: Gauge](ABC):
    """New instances and their starts, and the cost of both.

    Attributes
    ----------
    budget, steps
        The steps allowed, and those taken.
    failures
        A report of each kind from the search's runs that ended by themselves without a result.
    """

    agent: str
    settings: dict[str, Any]
    seed: int
    budget: int
    steps: int
    interrupted: bool
    seconds: float
    failures: list[str]
    gauge: GaugeT
    pairs: list[Pair]

    #: What the new instances' files are called.
    stem: ClassVar[str]

    @property
    @abstractmethod
    def title(self) -> str:
        """That of its picture."""

    @property
    def has_references(self) -> bool:
        """Whether the instances' optima were searched for."""
        return False

    @property
    def charts(self) -> Mapping[str, Callable[[Axes], None]]:
        """What draws each further picture, by its name."""
        return {}

    @property
    def instances(self) -> list[Any]:
        """The new instances."""
        return [pair.instance for pair in self.pairs]

    @property
    def before(self) -> Tally:
        """All test runs of the starts."""
        return Tally.pooled(pair.before for pair in self.pairs)

    @property
    def after(self) -> Tally:
        """All test runs of the new instances."""
        return Tally.pooled(pair.after for pair in self.pairs)

    @property
    def cost_before(self) -> float:
        """The hardness of the starts, or their mean distance."""
        return self.before.cost

    @property
    def cost_after(self) -> float:
        """That of the new instances. A run that reaches the cutoff counts as the cutoff."""
        return self.after.cost

    @property
    def factor(self) -> float | None:
        """The cost after over the cost before, unless that was 0."""
        return _factor(self.before, self.after)

    def figures(self) -> dict[str, Any]:
        """All but the instances themselves."""
        return {
            **{name: getattr(self, name) for name in _FACTS},
            "measure": self.gauge.measure,
            "unit": self.gauge.unit,
            "test_runs": self.after.runs,
            **_compared(self.before, self.after),
            "instances": [pair.figures() for pair in self.pairs],
        }


@dataclass(frozen=True)
class HardnessReport(Report[Yardstick]):
    """Hard instances and their starts, measured on fresh seeds and against a thorough reference."""

    opponent: str
    configuration: Any
    rival: str | None

    stem = "hard"

    @property
    def title(self) -> str:
        return f"{self.opponent}, before and after: {self.gauge.measure} on fresh seeds"

    @property
    def has_references(self) -> bool:
        return bool(self.gauge.editor.reference) and not users_target(self.gauge.opponent)

    @cached_property
    def factor_interval(self) -> tuple[float, float | None] | None:
        """A 95% bootstrap interval over the pairs, or over the seeds of a lone pair.

        There is none from a single run. It has no upper end if most starts have no cost.
        """
        lone, *others = self.pairs
        drawn = [(pair.before, pair.after) for pair in self.pairs]
        drawn = drawn if others else [*zip(lone.runs_before, lone.runs_after, strict=True)]
        columns = np.array([(x.above, x.below, y.above, y.below) for x, y in drawn]).T
        sums = resampled_sums(columns)
        before, after = sums[:, 0] / sums[:, 1], sums[:, 2] / sums[:, 3]
        factors = np.divide(after, before, out=np.full(len(sums), inf), where=before > 0)
        low, high = np.quantile(factors, [0.025, 0.975], method="nearest").tolist()
        return (low, high if high < inf else None) if len(drawn) > 1 and low < inf else None

    def figures(self) -> dict[str, Any]:
        cutoff = self.gauge.cap(max(instance.n for instance in self.instances))
        return {
            "opponent": self.opponent,
            "configuration": self.configuration,
            "rival": self.rival,
            **super().figures(),
            "cutoff": cutoff if cutoff < inf else None,
            "factor_interval": self.factor_interval,
        }


@dataclass(frozen=True)
class DistanceReport(Report[Destination]):
    """Instances that were moved towards a point of a space, and their starts."""

    space: InstanceSpace

    stem = "new"

    @property
    def title(self) -> str:
        return "{}, before and after: the distance from {:.2f}, {:.2f}".format(
            self.space.name, *self.gauge.point
        )

    @property
    def charts(self) -> Mapping[str, Callable[[Axes], None]]:
        point, ways = self.gauge.point, np.array(self.positions)
        return {"map": lambda axes: draw_ways(axes, self.space.coordinates, point, ways)}

    @property
    def clearance(self) -> float:
        """How far the point is from the nearest of the space's own instances."""
        return float(self.space.mesh.clearance(np.array(self.gauge.point)))

    @property
    def nearer(self) -> int:
        """How many of the new instances are nearer than that, and not by rounding alone."""
        return sum(pair.after.cost < self.clearance - 1e-4 for pair in self.pairs)

    @cached_property
    def positions(self) -> list[tuple[tuple[float, float], tuple[float, float]]]:
        """The x and y of each start, and of what it has become."""
        position = self.gauge.position
        return [(position(pair.start), position(pair.instance)) for pair in self.pairs]

    def figures(self) -> dict[str, Any]:
        figures = super().figures()
        for row, (before, after) in zip(figures["instances"], self.positions, strict=True):
            row |= {"position_before": before, "position_after": after}
        aim = {"space": self.space.name, "point": self.gauge.point, "clearance": self.clearance}
        return aim | {"nearer": self.nearer} | figures


def _compared(before: Tally, after: Tally) -> dict[str, Any]:
    return {
        "cost_before": before.cost,
        "cost_after": after.cost,
        "factor": _factor(before, after),
        "unfinished_before": before.unfinished,
        "unfinished_after": after.unfinished,
        "failure": after.failure or before.failure,
    }


def _factor(before: Tally, after: Tally) -> float | None:
    return after.cost / before.cost if before.cost else None
