"""The picture of a packing."""

from typing import TYPE_CHECKING

import numpy as np

from l2o_envs.core.arrays import Ints
from l2o_envs.problems.knapsack.instance import KnapsackInstance

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PACKED, _FITTING, _TOO_HEAVY = "#2563eb", "#111827", "#cbd5e1"


def draw_packing(axes: Axes, instance: KnapsackInstance, packing: Ints) -> None:
    """Draw each item at its weight and profit, above a bar that shows how full the knapsack is.

    Packed items are blue, those that still fit black, and the others grey.
    """
    packed = np.isin(np.arange(instance.n), packing)
    load = int(instance.weights[packed].sum())
    fits = instance.weights <= instance.capacity - load
    x, y = (amounts / amounts.max(initial=1) for amounts in (instance.weights, instance.profits))
    size = 7 * min(1.0, max(0.15, 12 / instance.n**0.5))
    groups = (~packed & ~fits, _TOO_HEAVY), (~packed & fits, _FITTING), (packed, _PACKED)
    for chosen, color in groups:
        axes.plot(x[chosen], y[chosen], "o", color=color, markersize=size, markeredgewidth=0)
    axes.plot([0, 0, 1], [1, 0, 0], color="#64748b", linewidth=0.8, zorder=1)
    axes.text(1, -0.02, "weight", ha="right", va="top")
    axes.text(-0.02, 1, "profit", ha="right", va="top", rotation=90)
    axes.barh(-0.11, [1, load / max(1, instance.capacity)], 0.05, color=[_TOO_HEAVY, _PACKED])
    filled = f"{instance.in_units(load):,} of {instance.in_units(instance.capacity):,} filled"
    axes.text(0.5, -0.15, filled, ha="center", va="top")
    axes.set(xlim=(-0.08, 1.04), ylim=(-0.21, 1.04))
    axes.set_axis_off()
