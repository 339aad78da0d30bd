"""The best tour so far, and what it takes to beat it."""

import numpy as np

from l2o_envs.core.arrays import Floats, Ints

#: A tour counts as shorter only if it saves more than this share of the length.
TOLERANCE = 1e-9
#: LP tolerances are absolute, so costs are scaled to give the first tour this length.
_SCALED_LENGTH = 1e5
#: Up to this length whole distances stay as they are, because bounds can then be rounded up.
_LONGEST_WHOLE = 1e8


class Incumbent:
    """A tour of positive length, with ``costs``: the distances times ``scale``, fit for an LP."""

    def __init__(self, distances: Floats, tour: Ints) -> None:
        length = _length(distances, tour)
        self.whole = length <= _LONGEST_WHOLE and np.array_equal(distances, distances.round())
        self.scale = 1.0 if self.whole else _SCALED_LENGTH / length
        # An edge that is longer than a whole tour is useless, by however much.
        self.costs = np.minimum(distances, 2 * length) * self.scale
        self.tour, self.cost = tour, _length(self.costs, tour)

    @property
    def cutoff(self) -> float:
        """A lower bound above this leaves no room for a better tour."""
        return self.cost - 0.9 if self.whole else self.cost * (1 - TOLERANCE / 4)

    def offer(self, tour: Ints | None) -> None:
        """Keep a tour if it is better."""
        if tour is not None and (cost := _length(self.costs, tour)) < self.cost:
            self.tour, self.cost = tour, cost


def _length(distances: Floats, tour: Ints) -> float:
    return float(distances[tour, np.roll(tour, 1)].sum())
