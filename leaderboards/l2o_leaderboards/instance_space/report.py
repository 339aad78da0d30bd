"""What an instance space shows, in figures and in files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from l2o_envs.core.problem import PathLike
from l2o_envs.core.spelling import csv_text
from l2o_envs.scenarios.instance_space.footprints import Footprint
from l2o_envs.scenarios.instance_space.pilot import distance_correlation, explained
from l2o_envs.scenarios.instance_space.placing import Placed
from l2o_envs.scenarios.instance_space.space import SPACE_FILE, InstanceSpace
from l2o_leaderboards.site.folder import replace_files
lazy from l2o_leaderboards.instance_space.page import report_page

PAGE, COORDINATES = "report.html", "coordinates.csv"


class Position(NamedTuple):
    """Where an instance lies.

    Attributes
    ----------
    source
        The space's name, or that of the set with which the instance was placed.
    clearance, covered
        How far the nearest other instance of the space is, and whether it lies among such.
    best
        The solver with the best score, if one is known to finish.
    """

    instance: str
    source: str
    x: float
    y: float
    clearance: float
    covered: bool
    recommended: str
    best: str = ""


@dataclass(frozen=True, eq=False)
class SpaceReport:
    """A space, and new instances in it."""

    space: InstanceSpace
    placed: Sequence[Placed] = ()

    @cached_property
    def new_positions(self) -> list[Position]:
        """Those of the placed instances."""
        mesh = self.space.mesh
        return [
            Position(name, source, *point, *rest)
            for source, names, points in self.placed
            for name, point, *rest in zip(
                names,
                points.tolist(),
                mesh.clearance(points).tolist(),
                mesh.covers(points).tolist(),
                self.space.recommend(points),
                strict=True,
            )
        ]

    def positions(self) -> Iterator[Position]:
        """Those of the space's own instances, and then the new ones."""
        space, points = self.space, self.space.coordinates
        clearances, choices = space.mesh.own_clearance.tolist(), space.recommend(points)
        rows = zip(space.names, points.tolist(), clearances, choices, space.winners, strict=True)
        for name, (x, y), clearance, recommended, winner in rows:
            yield Position(name, space.name, x, y, clearance, True, recommended, winner)
        yield from self.new_positions

    @cached_property
    def figures(self) -> dict[str, Any]:
        """All but the coordinates of the space's own instances, as ``--json`` prints it."""
        space = self.space
        scaled = space.projection.scaled(space.features)
        shares = explained(space.coordinates, scaled).tolist()
        return {
            "name": space.name,
            "problem": space.problem,
            "instances": len(space.members),
            "judging": space.judging.model_dump(),
            "distance_correlation": distance_correlation(scaled, space.coordinates),
            "features": [
                {"name": x.name, "x": x.weights[0], "y": x.weights[1], "explained": share}
                for x, share in zip(space.projection.loadings, shares, strict=True)
            ],
            **(self._solver_figures() if space.solvers else {"solvers": []}),
            "gaps": [gap._asdict() for gap in space.gaps],
            "placed": [position._asdict() for position in self.new_positions],
        }

    def write(self, folder: PathLike) -> None:
        """Write the page, the coordinates and the space. They replace an earlier report's."""
        texts = {
            PAGE: report_page(self),
            COORDINATES: csv_text(Position._fields, self.positions()),
            SPACE_FILE: self.space.model_dump_json(),
        }
        replace_files(Path(folder), {name: x.encode(errors="replace") for name, x in texts.items()})

    def _solver_figures(self) -> dict[str, Any]:
        space, rows = self.space, np.arange(len(self.space.members))
        losses, choices = space.judging.losses(space.scores), space.recommender.left_out()
        solvers = [
            {
                "name": (name := space.solvers[solver]),
                "score": float(space.scores[:, solver].mean()),
                "good": float(space.good[:, solver].mean()),
                "recommended": float(np.mean(choices == solver)),
                "footprint": _measures(space.footprints[name]),
                "best_footprint": _measures(space.best_footprints[name]),
            }
            for solver in space.recommender.ranking.tolist()
        ]
        return {
            "solvers": solvers,
            "sbs": solvers[0]["score"],
            "recommended_score": float(space.scores[rows, choices].mean()),
            "vbs": float(space.scores[rows, losses.argmin(axis=1)].mean()),
        }


def _measures(footprint: Footprint) -> dict[str, float]:
    return {key: value for key, value in footprint._asdict().items() if key != "triangles"}
