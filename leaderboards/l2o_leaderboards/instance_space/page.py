"""The report as one page that needs no other file."""

from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from scipy import stats

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.spelling import format_number
from l2o_leaderboards.instance_space.canvas import Canvas

if TYPE_CHECKING:
    from l2o_leaderboards.instance_space.report import SpaceReport

#: A map draws at most so many of the space's instances, and so many colours tell solvers apart.
_MOST_DOTS, _COLOURS = 3000, 8
_SHADES = 5


class Maps:
    """The paths that the page's maps are made of."""

    def __init__(self, report: SpaceReport) -> None:
        self.space = space = report.space
        self.canvas = Canvas(
            np.vstack([space.coordinates, *(x.coordinates for x in report.placed)])
        )
        self.drawn = np.random.default_rng(0).permutation(len(space.members))[:_MOST_DOTS]
        self.dot = round(np.clip(350 / len(self.drawn) ** 0.5, 8, 20))
        self.occupied = np.flatnonzero(space.mesh.occupied)

    def region(self, triangles: Ints) -> str:
        """Some of the mesh's triangles."""
        return self.canvas.region(self.space.mesh.outline(triangles))

    def dots(self, chosen: Array) -> str:
        """The instances that have a flag."""
        return self.canvas.dots(self.space.coordinates[self.drawn[chosen[self.drawn]]])

    def shaded(self, values: Floats) -> list[str]:
        """The instances by fifths of their rank in some values, and then those that have none."""
        ranks = stats.rankdata(values, nan_policy="omit") - 1
        shades = np.floor(_SHADES * ranks / np.isfinite(values).sum())
        return [
            *(self.dots(shades == shade) for shade in range(_SHADES)),
            self.dots(np.isnan(values)),
        ]

    def recommended(self) -> list[tuple[str, str]]:
        """The solvers with the largest regions, and then one region for all others."""
        mesh = self.space.mesh
        centres = mesh.sites[mesh.triangles[self.occupied]].mean(axis=1)
        choices = self.space.recommender(centres)
        areas = np.bincount(choices, mesh.areas[self.occupied])
        largest = np.argsort(-areas, kind="stable")[: min(_COLOURS, np.count_nonzero(areas))]
        regions = [(self.space.solvers[solver], choices == solver) for solver in largest]
        regions.append(("others", ~np.isin(choices, largest)))
        return [(name, self.region(self.occupied[flags])) for name, flags in regions if flags.any()]


def report_page(report: SpaceReport) -> str:
    """The HTML."""
    loaders = [PackageLoader(str(__package__)), PackageLoader("l2o_leaderboards.site", "static")]
    templates = Environment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(number=format_number, percent="{:.0%}".format, fixed="{:.2f}".format)
    return templates.get_template("report.html").render(
        report=report,
        space=report.space,
        figures=report.figures,
        maps=Maps(report),
        version=version("l2o-envs"),
    )
