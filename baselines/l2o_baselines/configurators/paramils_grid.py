"""A space cut down to a few values of each parameter, and its one-exchange neighbourhood."""

from collections.abc import Iterator

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.scenarios.tuning.space import Space

#: Points are snapped this many at a time, since a search seldom looks at all the neighbours.
_CHUNK = 32


class Grid:
    """Every choice, and for an ordered parameter its default and ``values`` evenly spaced ones."""

    def __init__(self, space: Space, values: int, rng: np.random.Generator) -> None:
        self.space, self.rng = space, rng
        sizes = np.where(space.ordered, np.minimum(space.levels, values), space.levels).astype(int)
        axes = [np.linspace(0, 1, size) for size in sizes]
        for column in np.flatnonzero(space.ordered):
            axes[column] = np.append(axes[column], space.default[column])
        self._sizes = np.array(list(map(len, axes)))
        self._columns = np.repeat(range(len(space)), self._sizes)
        self._coordinates = np.concatenate(axes)

    def sample(self, count: int) -> Floats:
        """Up to ``count`` distinct allowed points."""
        starts = self._sizes.cumsum() - self._sizes
        places = starts + self.rng.integers(self._sizes, size=(count + _CHUNK, len(self.space)))
        points = list(self._unseen(self._coordinates[places], set()))
        return np.reshape(points[:count], (-1, len(self.space)))

    def neighbors(self, point: Floats, seen: set[bytes]) -> Iterator[Floats]:
        """The allowed points that differ in one active parameter, in a random order.

        Those in ``seen`` are passed over, and each that is given is added to it.
        """
        seen.add(point.tobytes())
        moves = self.rng.permutation(np.flatnonzero(self.space.active(point)[self._columns]))
        for start in range(0, len(moves), _CHUNK):
            chunk = moves[start : start + _CHUNK]
            points = np.tile(point, (len(chunk), 1))
            points[range(len(chunk)), self._columns[chunk]] = self._coordinates[chunk]
            yield from self._unseen(points, seen)

    def _unseen(self, points: Floats, seen: set[bytes]) -> Iterator[Floats]:
        for point in self.space.snap(points[self.space.allowed(points)]):
            if point.tobytes() not in seen:
                seen.add(point.tobytes())
                yield point.copy()
