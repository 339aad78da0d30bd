"""The feasibility pump (Fischetti, Glover and Lodi, 2005), and the objective pump.

Each projection minimises the distance from the last point's rounding. A rounding that repeats the
one before is perturbed, and one that closes a longer cycle is shaken up by a restart. General
integers and the random threshold follow Bertacco, Fischetti and Lodi (2007).
"""

import math
from collections import deque
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, PrivateAttr

from l2o_envs.core.arrays import Floats, Observation
from l2o_envs.core.errors import AgentNotResetError
from l2o_envs.core.settings import Settings
from l2o_envs.envs.feasibility_pump import Brief
from l2o_envs.problems.mip.instance import TOLERANCE, MIPInstance
from l2o_envs.solvers.mip.projection import Domains, unit_costs

#: The objective pump takes equal roundings for a cycle only if the costs' shares are this close.
_SAME_SHARE = 0.005


class Pump(Settings):
    """The classic pump. The defaults are the paper's.

    Attributes
    ----------
    flips
        A perturbation moves about so many integers, those farthest from their LP values.
    restart
        A restart moves an integer that is whole in the LP with this probability, and a fractional
        one with that plus its distance.
    memory
        A rounding is compared with so many earlier ones.
    patience
        So many projections after the last restart comes another.
    random_threshold
        Whether each rounding draws the fraction above which it rounds up.
    """

    environment: ClassVar[str] = "l2o/FeasibilityPump-v0"

    flips: int = Field(20, ge=1)
    restart: float = Field(0.2, ge=0, le=0.5)
    memory: int = Field(3, ge=1)
    patience: int = Field(100, ge=1)
    random_threshold: bool = False

    _episode: _Episode | None = PrivateAttr(None)

    def reset(self, info: Mapping[str, Any]) -> None:
        """Begin an episode, with ``info["seed"]`` for the pump's own randomness."""
        rng = np.random.default_rng(info.get("seed", 0))
        self._episode = _Episode(self, info["instance"].program, info["brief"], rng)

    def __call__(self, observation: Observation, /) -> Floats:
        if self._episode is None:
            raise AgentNotResetError
        return self._episode.act(observation["point"])

    def rounding(self, program: MIPInstance, rng: np.random.Generator) -> Rounding:
        """How a program's points are rounded."""
        return Rounding(Domains.of(program), rng if self.random_threshold else None)

    def cost_share(self, projection: int) -> float:
        """The weight of the program's own costs in a projection, the first being number 1."""
        return 0.0


class ObjectivePump(Pump):
    """Blends the costs into the distance, ever less (Achterberg and Berthold, 2007).

    It finds better solutions, and takes longer to find any.

    Attributes
    ----------
    decay
        The factor by which the costs' share falls with each projection.
    """

    decay: float = Field(0.9, ge=0, lt=1)

    def cost_share(self, projection: int) -> float:
        return self.decay**projection


class Rounding:
    """To the nearest, or with a generator by a threshold that is most likely near one half."""

    def __init__(self, domains: Domains, rng: np.random.Generator | None) -> None:
        self.domains, self._rng = domains, rng

    def __call__(self, point: Floats) -> Floats:
        return self.domains.rounded(point + self.shift())

    def shift(self) -> float:
        """What to add to all values before they go to the nearest."""
        draw = 0.5 if self._rng is None else self._rng.random()
        return math.copysign(2 * (draw - 0.5) ** 2, draw - 0.5) * (1 - 4 * TOLERANCE)


class _Episode:
    def __init__(
        self, pump: Pump, program: MIPInstance, brief: Brief, rng: np.random.Generator
    ) -> None:
        self.pump, self.brief, self.rng = pump, brief, rng
        self.round, self.integer = pump.rounding(program, rng), program.integer
        costs = unit_costs(program)
        # As long as the distance's own gradient, so that the share alone decides the blend.
        self.costs = costs * math.sqrt(self.integer.sum()) / (np.linalg.norm(costs) or 1.0)
        self.recent = deque[tuple[bytes, float]](maxlen=pump.memory)
        self.projections = self.last_restart = 0

    def act(self, padded: Floats) -> Floats:
        self.projections += 1
        point = padded[: len(self.integer)]
        share = self.pump.cost_share(self.projections) if self.costs.any() else 0.0
        targets = self.round(point)
        if any(self.repeats(targets, share)[-1:]):
            targets = self.moved(point, targets, self.farthest(point, targets))
        overdue = self.projections - self.last_restart > self.pump.patience
        if overdue or any(self.repeats(targets, share)):
            luck = self.rng.random(len(point)) - 0.5 + self.pump.restart
            chosen = np.abs(point - targets) + np.maximum(luck, 0) > 0.5
            targets, self.last_restart = self.moved(point, targets, chosen), self.projections
        self.recent.append((targets[self.integer].tobytes(), share))
        return self.brief.towards(point, targets, 1 - share, share * self.costs)

    def repeats(self, targets: Floats, share: float) -> list[bool]:
        """Which of the recent projections had the same objective."""
        key = targets[self.integer].tobytes()
        return [key == old and then - share < _SAME_SHARE for old, then in self.recent]

    def farthest(self, point: Floats, targets: Floats) -> Any:
        """The integers to perturb."""
        distances, flips = np.abs(point - targets) * self.integer, self.pump.flips
        apart = self.rng.permutation(np.flatnonzero(distances > TOLERANCE))
        count = self.rng.integers((flips + 1) // 2, 3 * flips // 2 + 1)
        return apart[np.argsort(-distances[apart], kind="stable")[:count]]

    def moved(self, point: Floats, targets: Floats, chosen: Any) -> Floats:
        """The targets with some at their next best values."""
        domains, moved = self.brief.domains, targets.copy()
        moved[chosen] += domains.directions(point, targets)[chosen]
        return domains.rounded(moved)
