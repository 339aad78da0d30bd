"""Standard test functions, shifted and rotated as in the CEC 2005 suite (Suganthan et al., 2005).

Each is searched over the same box, has the least value 0, and is scaled to its customary range.
"""

import math
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import choose, whole_number
from l2o_envs.core.jit import kernel
from l2o_envs.core.random import Stream, normal, stream, uniform

FUNCTIONS = ("sphere", "ellipsoid", "rosenbrock", "rastrigin", "ackley", "griewank")
_SPHERE, _ELLIPSOID, _ROSENBROCK, _RASTRIGIN, _ACKLEY, _GRIEWANK = range(len(FUNCTIONS))
#: Every coordinate lies between minus this and this.
BOUND = 5.0
MAX_DIMENSION = 200


class Landscape(NamedTuple):
    """A function, by its place in ``FUNCTIONS``, of ``rotation @ (x - optimum)``."""

    function: int
    optimum: Floats
    rotation: Floats


def landscape(function: str, n: int, seed: int) -> Landscape:
    """A function in ``n`` dimensions, with a uniform rotation and an optimum inside the box."""
    place = choose("function", function, {name: place for place, name in enumerate(FUNCTIONS)})
    n, rng = whole_number("n", n, 2, MAX_DIMENSION), stream(seed)
    optimum = np.array([0.8 * BOUND * (2 * uniform(rng) - 1) for _ in range(n)])
    _draw_rotation(rng, rotation := np.empty((n, n)))
    return Landscape(place, optimum, rotation)


@kernel
def _draw_rotation(rng: Stream, rows: Floats) -> None:
    """Gram-Schmidt on normal vectors. LAPACK's last bits would depend on the processor."""
    n = len(rows)
    for row in range(n):
        for axis in range(n):
            rows[row, axis] = normal(rng)
        for earlier in range(row):
            shared = _dot(rows[row], rows[earlier])
            for axis in range(n):
                rows[row, axis] -= shared * rows[earlier, axis]
        length = math.sqrt(_dot(rows[row], rows[row]))
        for axis in range(n):
            rows[row, axis] /= length


@kernel
def evaluate(landscape: Landscape, x: Floats, z: Floats) -> float:
    """The value at ``x``. ``z`` is room for the shifted and rotated point."""
    for row in range(len(x)):
        total = 0.0
        for axis in range(len(x)):
            total += landscape.rotation[row, axis] * (x[axis] - landscape.optimum[axis])
        z[row] = total
    if landscape.function == _SPHERE:
        return _dot(z, z)
    if landscape.function == _ELLIPSOID:
        return _ellipsoid(z)
    if landscape.function == _ROSENBROCK:
        return _rosenbrock(z)
    if landscape.function == _RASTRIGIN:
        return _dot(z, z) + 10 * len(z) * (1 - _mean_wave(z, 1.0))
    if landscape.function == _ACKLEY:
        return _ackley(z, 32 / BOUND)
    return _griewank(z, 600 / BOUND)


@kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for axis in range(len(first)):
        total += first[axis] * second[axis]
    return total


@kernel
def _mean_wave(z: Floats, scale: float) -> float:
    total = 0.0
    for value in z:
        total += math.cos(2 * math.pi * scale * value)
    return total / len(z)


@kernel
def _ellipsoid(z: Floats) -> float:
    total, weight, growth = 0.0, 1.0, 1e6 ** (1 / (len(z) - 1))
    for value in z:
        total += weight * value**2
        weight *= growth
    return total


@kernel
def _rosenbrock(z: Floats) -> float:
    total = 0.0
    for axis in range(len(z) - 1):
        total += 100 * ((z[axis] + 1) ** 2 - (z[axis + 1] + 1)) ** 2 + z[axis] ** 2
    return total


@kernel
def _ackley(z: Floats, scale: float) -> float:
    radius = scale * math.sqrt(_dot(z, z) / len(z))
    return 20 * (1 - math.exp(-0.2 * radius)) + math.e - math.exp(_mean_wave(z, scale))


@kernel
def _griewank(z: Floats, scale: float) -> float:
    product = 1.0
    for axis in range(len(z)):
        product *= math.cos(scale * z[axis] / math.sqrt(axis + 1))
    return scale**2 * _dot(z, z) / 4000 + 1 - product
