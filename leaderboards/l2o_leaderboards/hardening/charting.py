"""The map of a run towards a point: the space's instances, and the way that each start went."""

from typing import TYPE_CHECKING

import numpy as np

from l2o_envs.core.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_ways(axes: Axes, members: Floats, point: tuple[float, float], ways: Floats) -> None:
    """Draw ways, each of which is a start's x and y and then those of its result."""
    axes.scatter(*members.T, s=6, color="#b6bcc6", linewidths=0, label="the space's instances")
    axes.plot(*ways.T, color="#2563eb", linewidth=0.7)
    axes.scatter(*ways[:, 0].T, s=22, facecolors="none", edgecolors="#2563eb", label="starts")
    axes.scatter(*ways[:, 1].T, s=22, color="#dc2626", zorder=3, label="new instances")
    axes.scatter(
        *np.array([point]).T, s=120, marker="+", color="black", zorder=4, label="the point"
    )
    axes.set(xlabel="x", ylabel="y")
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend(fontsize=8, frameon=False)
