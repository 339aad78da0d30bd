"""The map of a run towards a point: the space's instances, and the way that each start went."""

from typing import TYPE_CHECKING

from l2o_envs.core.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GREY, _BLUE, _RED = "#b6bcc6", "#2563eb", "#dc2626"


def draw_ways(axes: Axes, members: Floats, point: tuple[float, float], ways: Floats) -> None:
    """Draw ways, each of which is a start's x and y and then those of its result."""
    axes.plot(*members.T, ".", color=_GREY, markersize=3, label="the space's instances")
    axes.plot(*ways.T, color=_BLUE, linewidth=0.7)
    axes.plot(*ways[:, 0].T, "o", color=_BLUE, markersize=5, fillstyle="none", label="starts")
    axes.plot(*ways[:, 1].T, "o", color=_RED, markersize=5, label="new instances")
    axes.plot(*point, "k+", markersize=11, label="the point")
    axes.set(xlabel="x", ylabel="y")
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend(fontsize=8, frameon=False)
