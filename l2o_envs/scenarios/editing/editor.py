"""What a problem supplies so that its instances can be evolved."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from l2o_envs.core.agents import Solver
from l2o_envs.core.arrays import Floats
from l2o_envs.core.edit import Edit, Stroke
from l2o_envs.core.errors import choose
from l2o_envs.core.problem import Instance, Problem
lazy from l2o_envs.scenarios.editing import editor_of

#: Features are scaled to about 1, and cut off here.
FEATURE_BOUND = 10.0


class Reference(NamedTuple):
    """The best objective known for an instance, and the ticks that finding it took."""

    objective: float
    work: float
    proven: bool = False


@dataclass(frozen=True)
class Editor[InstanceT: Instance]:
    """A problem's mutators, and what is needed to look at their results and to hand them on.

    Attributes
    ----------
    mutators
        Each returns a new instance of the same size, given a stroke and a seed.
    size
        The n at which to start, unless another is given.
    adopt
        Puts an instance into the form that mutators return and its file stores exactly.
    describe
        An instance's features: at least those that are named and exist, or with ``None`` all.
    feature_names
        Those of about size 1 that tell kinds of instances apart, in a millisecond or so.
    view
        A row of numbers from 0 to 1 for each of the n items: what an agent sees.
    reference
        Searches for the optimum, quickly or else thoroughly. A decision problem has none.
    cutoff
        For a size, the ticks after which a solver's race to the reference is given up.
    family
        The distribution at which to start, if not the problem's first.
    provers
        The kinds of exact, deterministic solvers by name. Their work is that up to their proof.
    """

    problem: Problem[InstanceT]
    mutators: Mapping[str, Callable[[InstanceT, Stroke, int], InstanceT]]
    size: int
    adopt: Callable[[InstanceT], InstanceT]
    feature_names: tuple[str, ...]
    describe: Callable[[InstanceT, Collection[str] | None], Mapping[str, float]]
    view: Callable[[InstanceT], Floats]
    reference: Callable[[InstanceT, bool], Reference] | None
    cutoff: Callable[[int], float]
    family: str | None = None
    provers: Mapping[str, type[Solver]] = field(default_factory=dict)

    def apply(self, instance: InstanceT, edit: Edit) -> InstanceT:
        """The instance after an edit."""
        return choose("mutator", edit.mutator, self.mutators)(instance, edit.stroke, edit.seed)

    def features(self, instance: InstanceT) -> Floats:
        """The named features. They are rounded, because their last bits differ between machines."""
        described = self.describe(instance, self.feature_names)
        values = np.nan_to_num([described[name] for name in self.feature_names])
        return np.asarray(np.clip(values, -FEATURE_BOUND, FEATURE_BOUND).round(5))

    def __reduce__(self) -> tuple[Any, ...]:
        return editor_of, (self.problem.name,)
