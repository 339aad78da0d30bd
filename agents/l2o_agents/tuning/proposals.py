"""The moves of a learned search, and the configurations that five of them propose."""

from collections import deque
from enum import IntEnum

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.scenarios.tuning.space import Space

#: A call of the space costs about as much for this many points as for one.
_STOCK = 32
_MATES = 8


class Move(IntEnum):
    """The first five propose a challenger, and the last three deal with one."""

    NUDGE = 0
    JUMP = 1
    CROSS = 2
    REVERT = 3
    SAMPLE = 4
    INTENSIFY = 5
    RACE = 6
    PROMOTE = 7
    DROP = 8


PROPOSALS = tuple(Move)[: Move.INTENSIFY]


class Proposals:
    """Variations of a centre, drawn in batches.

    Attributes
    ----------
    mates
        The latest configurations that did well, to cross with.
    """

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self.space, self.rng, self.centre = space, rng, space.default
        self.mates: deque[Floats] = deque(maxlen=_MATES)
        self._stock: dict[Move, list[Floats]] = {}

    def move_to(self, centre: Floats) -> None:
        """Vary another configuration from now on."""
        self.mates.append(self.centre)
        self.centre, self._stock = centre, {}

    def add_mate(self, point: Floats) -> None:
        """Remember a configuration that did well."""
        self.mates.append(point)
        self._stock.pop(Move.CROSS, None)

    def take(self, move: Move, count: int) -> list[Floats]:
        """Up to so many different points: snapped, allowed, and other than the centre."""
        if not self._stock.get(move):
            points = self._draw(move)
            points = points[self.space.allowed(points) & (points != self.centre).any(axis=1)]
            self._stock[move] = list({point.tobytes(): point for point in points}.values())
        taken, self._stock[move] = self._stock[move][:count], self._stock[move][count:]
        return taken

    def _draw(self, move: Move) -> Floats:
        space, rng, shape = self.space, self.rng, (_STOCK, len(self.space))
        share: float | Floats
        match move:
            case Move.NUDGE:
                return space.mutate(np.broadcast_to(self.centre, shape), rng)
            case Move.JUMP:
                steps = self.centre + rng.normal(0, 0.25, shape)
                others = np.where(space.ordered, steps, rng.random(shape))
                # From two parameters to half of them, evenly on a log scale.
                share = 0.5 * min(4 / len(space), 1) ** rng.random((_STOCK, 1))
            case Move.CROSS:
                others, share = rng.choice(np.array(self.mates), _STOCK), 0.5
            case Move.REVERT:
                others, share = space.default, 0.3
            case _:
                others, share = rng.random(shape), 1.0
        return space.snap(np.where(rng.random(shape) < share, others, self.centre))
