"""Random ships."""

from functools import partial

import numpy as np

from l2o_envs.core.arrays import Ints, Seeds
from l2o_envs.core.jit import kernel
from l2o_envs.core.problem import Distribution
from l2o_envs.core.random import below, uniform
from l2o_envs.problems.cranes.instance import CraneInstance

DEFAULT_CRANES = 4
#: The shortest and the longest time, and the shares of empty bays and of tenfold ones.
_CARGOES = {
    "uniform": (30, 300, 0.0, 0.0),
    "similar": (150, 180, 0.0, 0.0),
    "uneven": (10, 100, 0.2, 0.1),
}


def distributions(cranes: int | None = None) -> dict[str, Distribution[CraneInstance]]:
    """The generators for so many cranes: by default four, or one for every two bays if fewer."""
    return {name: partial(_ships, cargo, cranes) for name, cargo in _CARGOES.items()}


def _ships(
    cargo: tuple[int, int, float, float], cranes: int | None, n: int, seeds: Seeds
) -> list[CraneInstance]:
    times = np.empty((len(seeds), n), np.int64)
    _draw(times, seeds.reshape(-1, 1).copy(), *cargo)
    return [CraneInstance(row, cranes or min(DEFAULT_CRANES, (n + 1) // 2)) for row in times]


@kernel
def _draw(times: Ints, streams: Seeds, low: int, high: int, empty: float, heavy: float) -> None:
    for ship in range(len(times)):
        for bay in range(times.shape[1]):
            time, kind = low + below(streams[ship], high - low + 1), uniform(streams[ship])
            times[ship, bay] = 0 if kind < empty else 10 * time if kind < empty + heavy else time
