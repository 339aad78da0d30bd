"""The distributions from which irace draws a parent's children (López-Ibáñez et al., 2016)."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri

from l2o_envs.core.arrays import Floats
from l2o_envs.scenarios.tuning.space import Space


class Model(NamedTuple):
    """A configuration and the distribution around it, which its children inherit.

    Attributes
    ----------
    deviation
        That of the truncated normal distribution of each ordered parameter, over a range of 1.
    chances
        A row for each categorical parameter: the chance of each choice, padded with zeros.
    """

    point: Floats
    deviation: float
    chances: Floats

    @classmethod
    def around(cls, space: Space, point: Floats, deviation: float) -> Self:
        """The model in which all choices are alike."""
        levels = space.levels[~space.ordered, None]
        return cls(point, deviation, (np.arange(levels.max(initial=1)) < levels) / levels)

    def narrowed(self, space: Space, count: int, progress: float) -> Self:
        """Shrink the volume by the number of children, and shift chance to the point's choices."""
        own = np.floor(self.point * space.levels.clip(max=2**30))[~space.ordered, None]
        chances = (1 - progress) * self.chances + progress * (
            np.arange(self.chances.shape[1]) == own
        )
        # The ceiling, and a floor to match, keep the other choices within reach.
        chances = np.clip(chances, 1e-3 * (self.chances > 0), 0.2 ** (1 / len(space)))
        deviation = self.deviation * count ** (-1 / len(space))
        return self._replace(deviation=deviation, chances=_normalised(chances))

    def restarted(self, space: Space, count: int, widest: float) -> Self:
        """The soft restart: undo two narrowings, and even the chances out a little."""
        growth = count ** (1 / len(space))
        lift = 0.1 * self.chances.max(axis=1, keepdims=True) * (self.chances > 0)
        deviation = min(self.deviation * growth**2, widest / growth)
        return self._replace(deviation=deviation, chances=_normalised(0.9 * self.chances + lift))

    def draw(self, space: Space, rng: np.random.Generator, count: int) -> Floats:
        """Points that are neither snapped nor sure to be allowed."""
        shares = rng.random((count, len(space)))
        deviation = max(self.deviation, 1e-9)
        low, high = ndtr(-self.point / deviation), ndtr((1 - self.point) / deviation)
        points: Floats = self.point + deviation * ndtri(low + shares * (high - low))
        for column, chances in zip(np.flatnonzero(~space.ordered), self.chances, strict=True):
            choices = chances.cumsum().searchsorted(shares[:, column])
            points[:, column] = (choices + 0.5) / space.levels[column]
        return points


def _normalised(chances: Floats) -> Floats:
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))
