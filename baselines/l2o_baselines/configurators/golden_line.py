"""What Golden Parameter Search knows of one parameter: the values that race, and their costs."""

import math
from collections.abc import Collection, Iterable
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from l2o_envs.core.arrays import Floats
from l2o_envs.scenarios.tuning.space import Space

GOLDEN = (1 + math.sqrt(5)) / 2
#: An ordered parameter with no more values than this races them all.
_FEW = 5
#: Up to this many pairs, the permutation test tries all signs.
_EXACT = 10
#: Results with less weight than this are forgotten.
_STALE = 0.05


def permutation_test(differences: Floats) -> float:
    """The chance that random signs give as low a sum. For many pairs it is the normal limit."""
    if len(differences) <= _EXACT:
        sums = _signs(len(differences)) @ differences
        return float(np.mean(sums <= sums[0] + 1e-12 * np.abs(differences).max(initial=0)))
    spread = np.linalg.norm(differences)
    return float(ndtr(differences.sum() / spread)) if spread else 1.0


@cache
def _signs(count: int) -> Floats:
    return np.array(list(product([1.0, -1.0], repeat=count)))


def bracket(values: Iterable[float], best: float) -> list[float]:
    """Fill up to four values, by cutting the widest gap in the golden ratio, nearer the best."""
    points = sorted({min(max(value, 0.0), 1.0) for value in values})
    while 1 < len(points) < 4:
        gap = max(pairwise(points), key=lambda gap: gap[1] - gap[0])
        near, far = sorted(gap, key=lambda end: abs(end - best))
        points = sorted([*points, near + (far - near) / GOLDEN**2])
    return points


def moved(values: list[float], best: float, beaten: Collection[float]) -> list[float]:
    """The next bracket around one valley: wider if the best is at an end, else narrower."""
    if best == values[0] > 0 or best == values[-1] < 1:
        inner, far = (values[1], values[-1]) if best == values[0] else (values[-2], values[0])
        return bracket([far, inner, best, best + (best - far) / GOLDEN], best)
    low = max((value for value in beaten if value < best), default=values[0])
    high = min((value for value in beaten if value > best), default=values[-1])
    kept = [value for value in values if low <= value <= high]
    if len(kept) > 3 and all(end in beaten or end == best for end in (low, high)):
        kept.remove(max(kept, key=lambda value: abs(value - best)))
    return bracket(kept, best)


class Heat(NamedTuple):
    """Some values' costs on the same tasks, with all other parameters as in ``context``."""

    context: Floats
    costs: dict[float, Floats]
    weight: float = 1.0


class Line:
    """One parameter's race. Its values are coordinates.

    Attributes
    ----------
    heats
        By their first task.
    credit
        The bandit's liking for this parameter.
    """

    def __init__(self, space: Space, column: int, reach: float) -> None:
        self.space, self.column = space, column
        self.bracketed = bool(space.ordered[column] and space.levels[column] > _FEW)
        self.next_task, self.credit = 0, 4
        self.start(space.default[column], reach)

    def start(self, best: float, reach: float) -> None:
        """Forget all results, and race every choice or a bracket around a value."""
        self.heats: dict[int, Heat] = {}
        if self.bracketed:
            self.values = bracket([best - reach, best, best + reach], best)
        else:
            count = 8 * _FEW if self.space.ordered[self.column] else self.space.levels[self.column]
            self.values = np.linspace(0, 1, int(count)).tolist()

    def weigh(self, incumbent: Floats, decay: float) -> None:
        """A heat counts for less, the further the other parameters have moved since."""
        for task, heat in list(self.heats.items()):
            steps = np.where(
                self.space.ordered, heat.context - incumbent, heat.context != incumbent
            )
            steps[self.column] = 0
            self.heats[task] = heat._replace(weight=decay ** math.sqrt(steps @ steps))
            if self.heats[task].weight < _STALE:
                del self.heats[task]

    def lead(self, value: float, rival: float, significance: float, least: float) -> float:
        """By how much a value costs less than a rival in the mean, or 0 if that is not shown.

        It takes runs with a weight of ``least``. Where they are too few to reach the significance,
        winning them all is enough.
        """
        shared = [heat for heat in self.heats.values() if {value, rival} <= heat.costs.keys()]
        weight = sum(heat.weight * len(heat.costs[value]) for heat in shared)
        if weight < least:
            return 0.0
        differences = np.concatenate([h.weight * (h.costs[value] - h.costs[rival]) for h in shared])
        lead = -float(differences.sum()) / weight
        level = max(significance, 0.5 ** len(differences))
        return lead if lead > 0 and permutation_test(differences) <= level else 0.0
