"""Changes that give uniform cities structure (Bossek et al., 2019).

Each moves points of the unit square in place, and may push some out of it. ``strength`` is a
radius, a width or a probability, as its docstring says.
"""

import math

from l2o_envs.core.arrays import Floats
from l2o_envs.core.jit import kernel
from l2o_envs.core.random import Stream, exponential, normal, uniform

#: The mean distance beyond a cleared area at which its points land.
SCATTER = 0.1


@kernel
def explosion(points: Floats, rng: Stream, strength: float) -> None:
    """Clear a disc of that radius, by throwing its points outwards."""
    x, y = uniform(rng), uniform(rng)
    for point in points:
        radius = math.hypot(point[0] - x, point[1] - y)
        if 0 < radius < strength:
            _scale_about(point, x, y, (strength + SCATTER * exponential(rng)) / radius)


@kernel
def implosion(points: Floats, rng: Stream, strength: float) -> None:
    """Pull the points in a disc of that radius towards its centre."""
    x, y = uniform(rng), uniform(rng)
    for point in points:
        if math.hypot(point[0] - x, point[1] - y) < strength:
            _scale_about(point, x, y, 1.0 - min(abs(normal(rng)), strength))


@kernel
def expansion(points: Floats, rng: Stream, strength: float) -> None:
    """Clear all within that distance of a line, by pushing points away on their own side."""
    intercept = uniform(rng)
    slope = 3.0 * uniform(rng) * (1.0 if intercept < 0.5 else -1.0)
    norm = math.hypot(slope, 1.0)
    for point in points:
        offset = (point[1] - intercept - slope * point[0]) / norm
        if abs(offset) < strength:
            push = math.copysign(strength + SCATTER * exponential(rng), offset) - offset
            point[0] -= push * slope / norm
            point[1] += push / norm


@kernel
def cluster(points: Floats, rng: Stream, strength: float) -> None:
    """Move each point, with that probability, into one Gaussian cluster."""
    x, y, sigma = uniform(rng), uniform(rng), 0.001 + 0.299 * uniform(rng)
    for point in points:
        if uniform(rng) < strength:
            point[0], point[1] = x + sigma * normal(rng), y + sigma * normal(rng)


@kernel
def grid(points: Floats, rng: Stream, strength: float) -> None:
    """Arrange the points in a square of that side as a lattice, as far as they fill one."""
    left, bottom = (1.0 - strength) * uniform(rng), (1.0 - strength) * uniform(rng)
    inside = 0
    for point in points:
        inside += _in_square(point, left, bottom, strength)
    side, placed = int(math.sqrt(inside)), 0
    for point in points:
        if placed < side * side and _in_square(point, left, bottom, strength):
            point[0] = left + strength * (placed % side + 0.5) / side
            point[1] = bottom + strength * (placed // side + 0.5) / side
            placed += 1


@kernel
def _scale_about(point: Floats, x: float, y: float, factor: float) -> None:
    point[0], point[1] = x + factor * (point[0] - x), y + factor * (point[1] - y)


@kernel
def _in_square(point: Floats, left: float, bottom: float, side: float) -> bool:
    return bool(left <= point[0] <= left + side and bottom <= point[1] <= bottom + side)
