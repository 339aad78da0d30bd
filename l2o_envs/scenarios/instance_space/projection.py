"""From an instance's features to its place in the plane."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError
from l2o_envs.core.settings import Settings
from l2o_envs.scenarios.instance_space.pilot import pilot
from l2o_envs.scenarios.instance_space.scaling import Scale, rescaled
from l2o_envs.scenarios.instance_space.sifting import sift

#: A feature must be known for this share of the instances.
_KNOWN = 0.5


class Loading(Settings):
    """A feature, its scale, and what one unit on that scale adds to each coordinate."""

    name: str
    scale: Scale
    weights: tuple[float, float]


class Projection(Settings):
    """The chosen features, the most telling first."""

    loadings: tuple[Loading, ...] = Field(min_length=2)

    @classmethod
    def fit(cls, columns: Mapping[str, Floats], targets: Floats, trend: Floats, most: int) -> Self:
        """Choose at most so many features to explain standardised targets, and project them."""
        scales = [
            (name, scale)
            for name, values in columns.items()
            if np.isfinite(values).mean() >= _KNOWN and (scale := Scale.fit(values))
        ]
        scaled = np.transpose([scale(columns[name]) for name, scale in scales])
        if len(scales) < 2 or len(chosen := sift(scaled, targets, most)) < 2:
            raise InputError(
                "a plane needs two features that vary, are known for half of the instances, and "
                "are no copies of each other"
            )
        rows = pilot(scaled[:, chosen], targets, trend).tolist()
        return cls(
            loadings=tuple(
                Loading(name=scales[place][0], scale=scales[place][1], weights=row)
                for place, row in zip(chosen, rows, strict=True)
            )
        )

    @cached_property
    def features(self) -> tuple[str, ...]:
        """Their names."""
        return tuple(loading.name for loading in self.loadings)

    @property
    def digest(self) -> str:
        """A hash of all that decides where an instance lies."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    def scaled(self, rows: Floats) -> Floats:
        """Rows of the chosen features, standardised."""
        return rescaled(rows, np.array([loading.scale.parameters for loading in self.loadings]))

    def __call__(self, rows: Floats) -> Floats:
        """The coordinates of rows of the chosen features, in which NaN is a missing value."""
        return self.scaled(rows) @ [loading.weights for loading in self.loadings]
