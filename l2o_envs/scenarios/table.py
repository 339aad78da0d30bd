"""A selection scenario whose runs and features were recorded."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.errors import InputError, whole_number
from l2o_envs.core.problem import Instance
from l2o_envs.scenarios.menu import Menu
from l2o_envs.scenarios.scenario import PENALTY, Outcome, Run
from l2o_envs.scenarios.selection import LiveScenario, Measurement, SelectionScenario


@dataclass(frozen=True, eq=False, repr=False)
class RunTable(SelectionScenario):
    """Every solver's result on every instance, and the instances' features.

    Attributes
    ----------
    performance
        By instance, solver and repetition: the runtime, infinite where the run did not finish
        within the cutoff, or else the quality.
    features
        By instance, in the order of ``menu.features``. NaN is a missing value.
    feature_costs, presolved
        By instance and group.
    folds
        Each instance's fold in cross-validation, from 1.
    origin
        The live scenario that the table was recorded from, if it is one of ours.
    uncapped
        Whether the qualities are runtimes that came without a cutoff.
    """

    name: str
    menu: Menu
    names: Sequence[str]
    performance: Floats
    features: Floats
    feature_costs: Floats
    presolved: Array
    folds: Ints
    origin: type[LiveScenario] | None = None
    uncapped: bool = False

    def __post_init__(self) -> None:
        menu, count = self.menu, len(self.names)
        shapes = {
            "performance": (count, len(menu.solvers), *self.performance.shape[2:3]),
            "features": (count, len(menu.features)),
            "feature_costs": (count, len(menu.groups)),
            "presolved": (count, len(menu.groups)),
            "folds": (count,),
        }
        for field, shape in shapes.items():
            if (given := getattr(self, field).shape) != shape:
                raise InputError(f"{field} must have shape {shape}, not {given}")
        if self.performance.ndim != 3 or not self.performance.size:
            raise InputError("performance needs at least one instance, solver and repetition")
        values = self.performance
        sound = np.isfinite(values) if menu.cutoff is None else values >= 0
        if not sound.all():
            instance, solver, repetition = np.argwhere(~sound)[0]
            raise InputError(
                f"{menu.solvers[solver]} on {self.names[instance]}: "
                f"{values[instance, solver, repetition]} is no result"
            )
        if menu.cutoff is not None:
            vars(self)["performance"] = np.where(values <= menu.cutoff, values, np.inf)
        vars(self)["repetitions"] = values.shape[2]

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"RunTable({self.name!r}, {len(self)} instances, {len(self.menu.solvers)} solvers)"

    def run(self, run: Run) -> Outcome:
        value = self.performance.item(run.instance, run.solver, run.seed)  # type: ignore[arg-type]
        if self.menu.cutoff is None:
            return Outcome(value, 0.0)
        return Outcome(value, value).under(min(run.cap, self.menu.cutoff))

    def measure(self, instance: int, group: int) -> Measurement:
        values = self.features[instance, self.menu.spans[group]]
        cell = instance, group
        return Measurement(values, self.feature_costs.item(cell), self.presolved.item(cell))

    def instance(self, index: int) -> Instance | None:
        return self.origin.recorded_instance(self.names[index]) if self.origin else None

    def digest(self, index: int) -> str:
        parts = self.performance, self.features, self.feature_costs, self.presolved
        row = np.concatenate([part[index].ravel() for part in parts] + [[self.menu.cutoff or 0]])
        return hashlib.sha256(np.nan_to_num(row).astype("<f8").tobytes()).hexdigest()

    @cached_property
    def fingerprint(self) -> str:
        """One hash for all the instances."""
        digests = "".join(map(self.digest, range(len(self))))
        return hashlib.sha256(digests.encode()).hexdigest()

    @cached_property
    def penalised(self) -> Floats:
        """``performance``, with ten times the cutoff for a run that did not finish."""
        if self.menu.cutoff is None:
            return self.performance
        return np.minimum(self.performance, PENALTY * self.menu.cutoff)

    @cached_property
    def scores(self) -> Floats:
        """By instance and solver: PAR10 or the quality, averaged over the repetitions."""
        scores: Floats = self.penalised.mean(axis=2)
        return scores

    @property
    def losses(self) -> Floats:
        """``scores``, turned so that lower is better."""
        return self.menu.losses(self.scores)

    @cached_property
    def single_best(self) -> int:
        """The solver with the best mean score."""
        return int(self.losses.mean(axis=0).argmin())

    @cached_property
    def oracle(self) -> Ints:
        """The best solver on each instance."""
        choices: Ints = self.losses.argmin(axis=1)
        return choices

    @property
    def sbs(self) -> float:
        """The score of the single best solver."""
        return float(self.scores[:, self.single_best].mean())

    @property
    def vbs(self) -> float:
        """The score of the virtual best solver, which takes the oracle's choices for free."""
        return float(self.scores[np.arange(len(self)), self.oracle].mean())

    def oracle_on_other_seeds(self) -> Floats | None:
        """By instance and repetition: the score of the solver that is best on the other ones.

        The oracle's own score is partly luck. This is what knowing the instance is really worth.
        """
        if self.repetitions == 1:
            return None
        losses = self.menu.losses(self.penalised)
        choices = (losses.sum(axis=2, keepdims=True) - losses).argmin(axis=1, keepdims=True)
        return np.take_along_axis(self.penalised, choices, axis=1)[:, 0]

    def subset(self, rows: ArrayLike) -> Self:
        """A copy with only some instances, given by their numbers or by a mask."""
        chosen = np.arange(len(self))[np.asarray(rows)]
        arrays = "performance", "features", "feature_costs", "presolved", "folds"
        parts = {field: getattr(self, field)[chosen] for field in arrays}
        return replace(self, names=[self.names[row] for row in chosen], **parts)

    def with_cutoff(self, cutoff: float) -> Self:
        """A copy in which runs are given up earlier."""
        if self.menu.cutoff is None:
            raise InputError(f"{self.name} judges solvers by quality, so it has no cutoff")
        if not 0 < cutoff <= self.menu.cutoff:
            raise InputError(
                f"the cutoff must be above 0 and at most the recorded {self.menu.cutoff:g}, "
                f"not {cutoff:g}"
            )
        return replace(self, menu=self.menu.with_cutoff(cutoff))

    def in_fold(self, fold: int | None) -> Array:
        """A mask of a fold's instances. ``None`` is the last fold."""
        last = int(self.folds.max())
        mask: Array = self.folds == whole_number("fold", last if fold is None else fold, 1, last)
        if mask.all() or not mask.any():
            raise InputError(f"fold {fold or last} has {'all' if mask.any() else 'no'} instances")
        return mask

    def training(self, fold: int | None = None) -> Self:
        """The instances outside a fold: all that an agent may learn from before playing it."""
        return self.subset(~self.in_fold(fold))
