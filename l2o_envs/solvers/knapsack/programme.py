"""A dynamic programme that decides the items in a given order, a short turn at a time."""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Array, Ints, Records
from l2o_envs.core.clock import Clock
from l2o_envs.core.jit import kernel
from l2o_envs.solvers.knapsack.envelope import Envelope, is_open, new_envelope
from l2o_envs.solvers.knapsack.items import Items, packing_of
from l2o_envs.solvers.knapsack.solver import Incumbent
from l2o_envs.solvers.knapsack.states import (
    STATE,
    TALLY,
    States,
    close_dominated,
    decide,
    pair,
)
from l2o_envs.solvers.work import CALL_TICKS

#: The place in the order, and the number of states at the last pairing.
_PROGRESS = np.dtype([("place", "i8"), ("paired", "i8")])
_FIRST_ROOM = 4096
#: Turns do not depend on the driver's pauses, so that programmes always share the same finds.
_SHORTEST_TURN, _LONGEST_TURN = 200_000, 5_000_000
#: A trail has room for so many places in the history.
_MOST_TRAILS = 2**31
#: Weights that agree in so many leading bits count as alike.
_ALIKE_BITS = 10


class _Plan(NamedTuple):
    order: Ints
    strong: bool
    progress: Records


def core_first(items: Items) -> Ints:
    """The order of an expanding core: from the break item outwards, on either side in turn."""
    return np.argsort(abs(np.arange(len(items.weights)) - items.critical + 0.25), kind="stable")


def heavy_first(items: Items) -> Ints:
    """By falling weight, and as in a core where weights are alike."""
    order = core_first(items)
    fractions, exponents = np.frexp(items.weights[order])
    rounded = np.ldexp(np.rint(np.ldexp(fractions, _ALIKE_BITS)), exponents)
    return order[np.argsort(-rounded, kind="stable")]


class Programme:
    """The search for a packing of some items that beats an incumbent.

    Parameters
    ----------
    strong
        Whether to bound by all undecided items, and not by the next two alone; to pair the states
        with undecided items; and to skip the flips that a futile one dominates.

    Attributes
    ----------
    ticks
        The work so far.
    starved
        Whether it gave up for want of memory.
    """

    def __init__(self, items: Items, order: Ints, *, strong: bool) -> None:
        self.items, self.envelope = items, new_envelope(items)
        self.plan = _Plan(order, strong, np.zeros(1, _PROGRESS))
        steps = np.empty((2, len(order) + 1), np.int64)
        lists, history = np.empty((2, _FIRST_ROOM), STATE), np.empty(_FIRST_ROOM, np.int64)
        lists[0, 0] = items.weight, items.profit, 0
        self.states = States(np.zeros(1, TALLY), lists[0], lists[1], history, steps[0], steps[1])
        self.tally = self.states.tally[0]
        self.tally["size"], self.tally["best"] = 1, items.profit
        self.ticks, self.starved = 0, False

    @property
    def size(self) -> int:
        """The number of states."""
        return int(self.tally["size"])

    @property
    def bytes(self) -> int:
        """The memory of the states and their history."""
        return int(2 * self.states.current.nbytes + self.states.history.nbytes)

    @property
    def optimum(self) -> int | None:
        """Once the search is complete, a profit that no packing of these items exceeds."""
        return None if self.size else int(self.tally["best"])

    def take_turn(self, best: Incumbent, spare_bytes: float, clock: Clock) -> None:
        """Search a little, and offer what is found."""
        self.starved = not self._make_room(spare_bytes)
        if self.starved:
            return
        self.tally["best"] = known = max(self.tally["best"], best.profit)
        allowed = min(_SHORTEST_TURN + self.ticks // 8, _LONGEST_TURN)
        ticks = _run(self.items, self.envelope, self.states, self.plan, allowed) + 2 * CALL_TICKS
        self.ticks += ticks
        clock.meter["ticks"] += ticks
        if self.tally["best"] > known:
            best.offer(packing_of(self.items, self.states.flips[: self.tally["found"]]))

    def _make_room(self, spare_bytes: float) -> bool:
        states, size, stored = self.states, self.size, int(self.tally["stored"])
        room, trails = len(states.current), len(states.history)
        room = room if 2 * size <= room else 3 * size
        trails = trails if stored + 2 * size <= trails else 3 * (stored + 2 * size) // 2
        needed = 2 * room * STATE.itemsize + 8 * trails
        if needed - self.bytes > spare_bytes or trails > _MOST_TRAILS:
            return False
        self.states = states._replace(
            current=_enlarged(states.current, size, room),
            merged=_enlarged(states.merged, 0, room),
            history=_enlarged(states.history, stored, trails),
        )
        return True


def _enlarged(array: Array, used: int, room: int) -> Array:
    if room == len(array):
        return array
    larger = np.empty(room, array.dtype)
    larger[:used] = array[:used]
    return larger


@kernel
def _run(items: Items, envelope: Envelope, states: States, plan: _Plan, allowed: int) -> int:
    tally, progress, ticks, n = states.tally[0], plan.progress[0], 0, len(plan.order)
    while tally.size and ticks < allowed and _has_room(states):
        if progress.place == n:
            tally.size = 0
            break
        item, steps = plan.order[progress.place], tally.steps
        progress.place, ticks = progress.place + 1, ticks + 3
        if not is_open(items, envelope, item, tally.best + 1):
            continue
        ticks += decide(items, envelope, states, item, tally.size if plan.strong else 1)
        if plan.strong and tally.steps == steps and 32 * tally.size > n:
            ticks += close_dominated(items, envelope, item)
        if plan.strong and tally.size > max(2 * progress.paired, n // 4, 100):
            ticks += pair(items, envelope, states)
            progress.paired = tally.size
    return ticks


@kernel
def _has_room(states: States) -> bool:
    tally = states.tally[0]
    return bool(2 * tally.size <= min(len(states.current), len(states.history) - tally.stored))
