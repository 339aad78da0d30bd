"""What a distance costs on the work clock, and a table of them where that is cheaper."""

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.clock import Clock, charge, must_pause
from l2o_envs.core.jit import inline, kernel
from l2o_envs.problems.tsp.metrics import CEIL, EXPLICIT, GEO, GREAT_CIRCLE, Geometry, distance
from l2o_envs.solvers.work import Work, sliced

#: A table pays while it fits the processor's cache, and for longer if it saves trigonometry.
_TABLE_CITIES, _SPHERE_TABLE_CITIES = 200, 700


@inline
def distance_ticks(geometry: Geometry) -> int:
    """The price of one call of ``distance``."""
    if geometry.rule == EXPLICIT:
        return 1 if len(geometry.matrix) < 1000 else 4
    if geometry.rule == GEO or geometry.rule == GREAT_CIRCLE:
        return 45
    return 3 if geometry.rule <= CEIL and geometry.coordinates.shape[1] == 2 else 7


def cache_distances(geometry: Geometry, clock: Clock) -> Work[Geometry]:
    """The same distances, from a matrix if the instance is small."""
    n, on_sphere = len(geometry.coordinates), geometry.rule in (GEO, GREAT_CIRCLE)
    if geometry.rule == EXPLICIT or n > (_SPHERE_TABLE_CITIES if on_sphere else _TABLE_CITIES):
        return geometry
    matrix = np.zeros((n, n))
    yield from sliced(_tabulate, n, clock, geometry, matrix)
    matrix.flags.writeable = False  # like an instance's, so that no kernel compiles twice
    return Geometry(EXPLICIT, geometry.coordinates, matrix)


@kernel
def _tabulate(geometry: Geometry, matrix: Floats, clock: Clock, done: int) -> int:
    for a in range(done, len(matrix)):
        for b in range(a):
            matrix[a, b] = matrix[b, a] = distance(geometry, a, b)
        charge(clock, a * distance_ticks(geometry))
        if must_pause(clock):
            return a + 1
    return len(matrix)
