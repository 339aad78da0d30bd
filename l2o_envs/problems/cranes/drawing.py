"""The chart of a schedule."""

from typing import TYPE_CHECKING

import numpy as np
lazy from matplotlib.collections import PolyCollection

from l2o_envs.core.arrays import Ints
from l2o_envs.problems.cranes.instance import CraneInstance
from l2o_envs.problems.cranes.schedule import start_times

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_schedule(axes: Axes, instance: CraneInstance, assigned: Ints) -> None:
    """Draw each bay over the time of its work, in its crane's colour, and the lower bound.

    Cranes that do not cross are bands that do not cross. Bays without a crane yet are grey.
    """
    given, starts = len(assigned), np.zeros(instance.n)
    starts[:given] = start_times(instance, assigned)
    ends, bays = starts + instance.times, np.arange(instance.n)
    corners = [(bays - 0.5, starts), (bays + 0.5, starts), (bays + 0.5, ends), (bays - 0.5, ends)]
    colors = [f"C{crane % 10}" for crane in assigned] + ["#d1d5db"] * (instance.n - given)
    boxes = list(np.transpose(corners, (2, 0, 1)))
    axes.add_collection(PolyCollection(boxes, color=colors, linewidth=0.6))
    axes.axhline(instance.bound, color="#111827", linestyle="--", linewidth=0.8)
    top = 1.03 * max(ends.max(), instance.bound, 1)
    axes.set(xlim=(-0.5, instance.n - 0.5), ylim=(0, top), xlabel="bay", ylabel="time")
    axes.locator_params(integer=True)
