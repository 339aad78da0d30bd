"""Making a column of any unit and shape roughly standard normal."""

from typing import Self

import numpy as np
from pydantic import PositiveFloat
lazy from scipy import special, stats

from l2o_envs.core.arrays import Floats
from l2o_envs.core.settings import Settings

#: Values are cut off so many interquartile ranges from the median.
_CLIP = 5.0
#: No result is farther from 0, also for a value far beyond those that were fitted.
_BOUND = 6.0
_POWERS = np.linspace(-2, 4, 25)


class Scale(Settings):
    """Clipping, a power transform, and a z-score. A missing value becomes the median.

    The transform is Box and Cox's as Yeo and Johnson (2000) extend it to all numbers, because a
    new instance may lie below all that were fitted. It is applied to ``(value - median) / spread``,
    so the column's unit does not matter.
    """

    median: float
    spread: PositiveFloat
    power: float = 1.0
    mean: float = 0.0
    deviation: PositiveFloat = 1.0

    @classmethod
    def fit(cls, column: Floats) -> Self | None:
        """``None`` for a column that is constant where it is known."""
        known = column[np.isfinite(column)]
        low, median, high = np.quantile(known if known.size else 0, [0.25, 0.5, 0.75])
        distances, rounding = abs(known - median), 1e-12 * abs(median)
        if not (distances > rounding).any():
            return None
        # Where most values are alike, the others would all be outliers.
        spread = high - low if high - low > rounding else np.median(distances[distances > rounding])
        centred = cls(median=median, spread=spread)(known)
        power = _POWERS[np.argmax([stats.yeojohnson_llf(power, centred) for power in _POWERS])]
        shaped = cls(median=median, spread=spread, power=power)(column, bound=np.inf)
        return cls(
            median=median, spread=spread, power=power, mean=shaped.mean(), deviation=shaped.std()
        )

    @property
    def parameters(self) -> tuple[float, ...]:
        """As ``rescaled`` takes them."""
        return self.median, self.spread, self.power, self.mean, self.deviation

    def __call__(self, values: Floats, bound: float = _BOUND) -> Floats:
        return rescaled(values, np.array(self.parameters), bound)


def rescaled(values: Floats, parameters: Floats, bound: float = _BOUND) -> Floats:
    """Values on one scale, or with a row of parameters for each of their columns."""
    median, spread, power, mean, deviation = parameters.T
    centred = np.where(np.isnan(values), 0, ((values - median) / spread).clip(-_CLIP, _CLIP))
    shaped = np.sign(centred) * special.boxcox1p(
        abs(centred), np.where(centred < 0, 2 - power, power)
    )
    return np.asarray(((shaped - mean) / deviation).clip(-bound, bound))


def standardised(table: Floats) -> Floats:
    """The columns that vary, each on its own scale."""
    scaled = [scale(column) for column in table.T if (scale := Scale.fit(column))]
    return np.reshape(scaled, (len(scaled), len(table))).T
