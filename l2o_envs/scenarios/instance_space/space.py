"""An instance space: what is stored of it, and all that follows from that."""

from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from l2o_envs.core.arrays import Array, Floats
from l2o_envs.core.errors import blame
from l2o_envs.core.files import read_bytes
from l2o_envs.core.problem import PathLike
from l2o_envs.core.settings import Settings, StoredFormat, plain_errors
from l2o_envs.scenarios.instance_space.footprints import Footprint, trace
from l2o_envs.scenarios.instance_space.mesh import Gap, Mesh
from l2o_envs.scenarios.instance_space.projection import Projection
from l2o_envs.scenarios.instance_space.recommending import Recommender

SPACE_FILE = "space.json"
FEWEST_INSTANCES = 10


class Judging(Settings):
    """When a solver counts as good on an instance, and a region as its own.

    Attributes
    ----------
    within
        It is good if it finishes, and is at most this share worse than the best.
    threshold
        If given, it is good if its score is at least as good as this, whatever the others do.
    purity
        The least share of good instances in each part of a footprint.
    cutoff, maximize, unit
        Those of the scenario. Without a cutoff, scores are qualities.
    """

    within: float = Field(ge=0)
    threshold: float | None = None
    purity: float = Field(0.75, ge=0.5, le=1)
    cutoff: float | None = Field(None, gt=0)
    maximize: bool = False
    unit: str = ""

    def losses(self, scores: Floats) -> Floats:
        """Scores turned so that lower is better."""
        return -scores if self.maximize else scores

    def good(self, scores: Floats, within: float | None = None) -> Array:
        """By instance and solver, by these rules or else within another share of the best."""
        losses = self.losses(scores)
        best = np.sort(losses)[:, :1]
        limit = best + (self.within if within is None else within) * abs(best)
        if self.threshold is not None and within is None:
            limit = self.losses(np.array(self.threshold))
        return np.asarray((losses <= limit) & (scores <= (self.cutoff or np.inf)))


class Member(Settings):
    """An instance: the projection's features, ``None`` where missing, and each solver's score."""

    name: str
    features: tuple[float | None, ...]
    scores: tuple[float, ...]


class InstanceSpace(StoredFormat):
    """Instances in a plane.

    Attributes
    ----------
    problem
        The problem whose features these are, if they are ours. Instances can then be placed by
        their files, and generated towards a point.
    """

    name: str
    problem: str | None
    solvers: tuple[str, ...]
    judging: Judging
    projection: Projection
    members: tuple[Member, ...] = Field(min_length=FEWEST_INSTANCES, repr=False, fail_fast=True)

    @model_validator(mode="after")
    def _check(self) -> Self:
        widths = len(self.projection.features), len(self.solvers)
        for member in self.members:
            if (len(member.features), len(member.scores)) != widths:
                raise ValueError(f"{member.name} needs {widths[0]} features and {widths[1]} scores")
        if np.linalg.matrix_rank(self.coordinates - self.coordinates[0], 1e-4) < 2:
            raise ValueError("the instances lie on one line")
        return self

    @classmethod
    def load(cls, source: PathLike) -> Self:
        """Read a ``space.json``, or that of a folder."""
        path = Path(source, SPACE_FILE) if Path(source).is_dir() else Path(source)
        with blame(path):
            return cls.from_json(read_bytes(path))

    def judged(self, **rules: float | None) -> Self:
        """The same plane under other values of ``within``, ``threshold`` or ``purity``."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        with plain_errors():
            return type(self)(**fields | {"judging": self.judging.model_dump() | rules})

    @cached_property
    def names(self) -> list[str]:
        """Those of the instances."""
        return [member.name for member in self.members]

    @cached_property
    def features(self) -> Floats:
        """By instance, those of the projection. NaN is a missing value."""
        return np.array([member.features for member in self.members], float)

    @cached_property
    def scores(self) -> Floats:
        """By instance and solver: PAR10 or the quality."""
        return np.array([member.scores for member in self.members], float)

    @cached_property
    def coordinates(self) -> Floats:
        """Each instance's x and y."""
        return self.projection(self.features)

    @cached_property
    def good(self) -> Array:
        """By instance and solver."""
        return self.judging.good(self.scores)

    @cached_property
    def mesh(self) -> Mesh:
        """The triangles between the instances."""
        return Mesh(self.coordinates)

    @property
    def gaps(self) -> list[Gap]:
        """The widest empty discs among the instances."""
        return self.mesh.gaps

    @cached_property
    def footprints(self) -> dict[str, Footprint]:
        """Where each solver is good."""
        return self._footprints(self.good)

    @cached_property
    def best_footprints(self) -> dict[str, Footprint]:
        """Where each solver is the best, alone or with others."""
        return self._footprints(self.judging.good(self.scores, within=0))

    @cached_property
    def recommender(self) -> Recommender:
        """What ``recommend`` asks. It needs a solver."""
        return Recommender(self.mesh, self.judging.losses(self.scores))

    def recommend(self, points: Floats) -> list[str]:
        """The solver to take at each point. Without solvers, the names are empty."""
        rows = np.reshape(points, (-1, 2))
        if not (self.solvers and len(rows)):
            return [""] * len(rows)
        return [self.solvers[choice] for choice in self.recommender(rows)]

    @property
    def winners(self) -> list[str]:
        """The best solver on each instance. The name is empty where none is known to finish."""
        if not self.solvers:
            return [""] * len(self.members)
        best = self.recommender.best(self.judging.losses(self.scores))
        solved = self.judging.good(self.scores, within=0).any(axis=1)
        return [self.solvers[x] if flag else "" for x, flag in zip(best, solved, strict=True)]

    def _footprints(self, good: Array) -> dict[str, Footprint]:
        return dict(zip(self.solvers, trace(self.mesh, good, self.judging.purity), strict=True))
