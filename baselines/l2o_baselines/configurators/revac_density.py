"""REVAC's estimate of where each parameter's good values lie (Nannen and Eiben, 2007)."""

import numpy as np
from scipy.special import xlogy

from l2o_envs.core.arrays import Floats
from l2o_envs.scenarios.tuning.space import Space

#: The entropy of an ordered parameter is taken over this many equal parts of its range.
_BINS = 32


class Density:
    """A distribution for each parameter by itself, smoothed over some parents' values.

    An ordered parameter takes a random parent's value, and is then drawn uniformly between the
    values that lie ``reach`` places below and above it, mirrored at the ends of the range. Choices
    have no neighbours, so a categorical parameter takes a random parent's choice, as if there were
    ``reach`` more parents who choose uniformly.
    """

    def __init__(self, space: Space, parents: Floats, reach: int) -> None:
        self.space, self.values, count = space, np.sort(parents, axis=0), len(parents)
        reach = min(reach, count)
        mirrored = np.vstack([-self.values[::-1], self.values, 2 - self.values[::-1]])
        self.low = mirrored[count - reach : 2 * count - reach]
        self.high = mirrored[count + reach : 2 * count + reach]
        self.blur = reach / (count + reach)

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """Points that are neither snapped nor sure to be allowed."""
        shape = count, len(self.space)
        chosen = rng.integers(len(self.values), size=shape), np.arange(len(self.space))
        numbers = 1 - np.abs(1 - np.abs(rng.uniform(self.low[chosen], self.high[chosen])))
        choices = np.where(rng.random(shape) < self.blur, rng.random(shape), self.values[chosen])
        return np.where(self.space.ordered, numbers, choices)

    def relevance(self) -> dict[str, float]:
        """Each parameter's share of all the entropy that has been lost since a uniform start."""
        masses = map(self._masses, range(len(self.space)))
        lost = np.array([xlogy(mass, mass * len(mass)).sum() for mass in masses]).clip(min=0)
        return dict(zip(self.space.names, (lost / (lost.sum() or 1)).tolist(), strict=True))

    def _masses(self, column: int) -> Floats:
        """The chance of each choice, or of each part of the range."""
        bins = self.space.levels[column]
        if not self.space.ordered[column]:
            counts = np.histogram(self.values[:, column], int(bins), (0, 1))[0]
            return np.asarray((1 - self.blur) * counts / counts.sum() + self.blur / bins)
        bins = int(min(bins, _BINS))
        low, high = self.low[:, [column]], self.high[:, [column]]
        edges = np.linspace(-1, 2, 3 * bins + 1)
        below = np.clip((edges - low) / np.maximum(high - low, 1e-12), 0, 1).mean(axis=0)
        left, inside, right = np.diff(below).reshape(3, bins)
        return np.asarray(left[::-1] + inside + right[::-1])
