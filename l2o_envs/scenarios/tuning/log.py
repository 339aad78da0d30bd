"""What has happened in a tuning episode."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.actions import Brief
from l2o_envs.scenarios.tuning.space import Values

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Entry(NamedTuple):
    """One run, and what it counted for.

    It is ``censored`` if it was stopped at its cap, and ``capped`` if that was below the cutoff.
    """

    values: Values
    instance: int
    cost: float
    work: float
    censored: bool
    capped: bool
    outcome: Outcome

    @property
    def failed(self) -> bool:
        """Whether it ended by itself without a result."""
        return not (self.outcome.finished or self.censored)


class Standing(NamedTuple):
    """A configuration's runs that were not capped: their number and their mean cost."""

    runs: int = 0
    cost: float = 0.0


class Log:
    """An episode's runs, and the configurations that have been its incumbent.

    Attributes
    ----------
    slots, points
        For each slot, the configuration or ``None``, and its point or the default's.
    edits, edit_work
        How many instances were made, and what that took.
    promotions
        The work spent by then, the slot and the configuration, for each change of the incumbent.
    """

    def __init__(self, brief: Brief) -> None:
        self.brief, self.spent = brief, 0.0
        self.entries: list[Entry] = []
        default = brief.space.default_values
        self.slots: list[Values | None] = [default, *[None] * (brief.slots - 1)]
        self.points = np.tile(brief.space.default, (brief.slots, 1))
        self.promotions = [(0.0, 0, default)]
        self.edits, self.edit_work = 0, 0.0
        self._standings: dict[Hashable, Standing] = {}
        self._spent_by: list[float] = []

    @property
    def incumbents(self) -> list[Values]:
        """The configurations of the slots that are filled."""
        return [values for values in self.slots if values is not None]

    def add_edit(self, work: float) -> None:
        """Count a new instance."""
        self.edits += 1
        self.edit_work += work
        self.spent += work

    def add(self, entry: Entry) -> None:
        """Count a run."""
        self.entries.append(entry)
        self.spent += entry.work
        self._spent_by.append(self.spent)
        if not entry.capped:
            runs, cost = self.standing(entry.values)
            updated = Standing(runs + 1, cost + (entry.cost - cost) / (runs + 1))
            self._standings[tuple(entry.values.items())] = updated

    def promote(self, slot: int, values: Values) -> None:
        """Put a configuration into a slot of the incumbent."""
        if values != self.slots[slot]:
            self.slots[slot], self.points[slot] = values, self.brief.space.encode(values)
            self.promotions.append((self.spent, slot, values))

    def standing(self, values: Values | None) -> Standing:
        """How a configuration has done so far."""
        return self._standings.get(tuple(values.items()) if values else None, Standing())

    def draw(self, axes: Axes, sign: int = 1) -> None:
        """Each run's cost over the budget, and each incumbent's mean over all its runs."""
        spent = np.array(self._spent_by) / self.brief.budget
        costs = sign * np.array([entry.cost for entry in self.entries])
        done = np.array([entry.outcome.finished for entry in self.entries], bool)
        stopped = np.array([entry.censored for entry in self.entries], bool)
        axes.scatter(spent[done], costs[done], s=6, alpha=0.4, linewidths=0, label="run")
        if stopped.any():
            marks: dict[str, Any] = {"marker": "^", "linewidths": 0, "label": "stopped run"}
            axes.scatter(spent[stopped], costs[stopped], 8, "grey", alpha=0.4, **marks)
        if (failed := ~(done | stopped)).any():
            top, edge = np.full(failed.sum(), 0.99), axes.get_xaxis_transform()
            axes.scatter(
                spent[failed], top, 12, "C3", marker="x", transform=edge, label="failed run"
            )
        reigns = [(start, self.standing(values)) for start, _, values in self.promotions]
        line = [(start / self.brief.budget, sign * s.cost) for start, s in reigns if s.runs]
        line = [
            point
            for point in line
            if self.brief.cutoff or abs(point[1]) <= abs(costs[done]).max(initial=0)
        ]
        if line:
            line.append((self.spent / self.brief.budget, line[-1][1]))
            axes.step(
                *zip(*line, strict=True), "C1", where="post", label="incumbent's training mean"
            )
        wide = done.any() and 0 < 20 * costs[done].min() < costs[done].max()
        axes.set(xlim=(0, 1), xlabel="share of the budget", yscale="log" if wide else "linear")
        axes.legend(loc="upper right")
