import numpy as np
import pytest

from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.problems.tsp.metrics import METRICS


@pytest.fixture(params=[*METRICS, "equal", "collinear", "lattice"])
def varied_instance(request):
    """64 cities under each metric, and in layouts full of ties."""
    rng, kind = np.random.default_rng(5), request.param
    if kind == "equal":
        return TSPInstance(np.ones((64, 2)))
    if kind == "collinear":
        return TSPInstance(rng.integers(40, size=(64, 1)) * [1.0, 2.0])
    if kind == "lattice":
        return TSPInstance(rng.permutation(np.indices((8, 8)).reshape(2, -1).T))
    if kind == "EXPLICIT":
        matrix = rng.random((64, 64))
        return TSPInstance(matrix=matrix + matrix.T)
    reach = (80, 179) if kind in ("GEO", "GREAT_CIRCLE") else 250
    return TSPInstance(rng.uniform(-1, 1, (64, METRICS[kind][1][-1])) * reach, metric=kind)
