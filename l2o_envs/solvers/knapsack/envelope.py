"""The most that the undecided items can add to a packing, as a function of its weight.

This is their linear relaxation, which is piecewise linear. Light packings are filled up with the
undecided items after the break, and heavy ones lose those before it. A search that has its
packings sorted by weight walks along the pieces, and so has each bound in constant time.
"""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Array, Ints, Records
from l2o_envs.core.clock import NEVER
from l2o_envs.core.jit import inline, kernel
from l2o_envs.solvers.knapsack.items import Items, worth_flipping

#: A packing of weight ``limit`` just fits after whole flips that bring ``gain``. One that is
#: lighter has room for a part of ``item``, whose profit and weight give the slope.
_PIECE = np.dtype([(name, "i8") for name in ("limit", "gain", "item", "profit", "weight")])
#: Where the links to the first items after and before the break are.
_AFTER, _BEFORE = -2, -1
_END = -1


class Envelope(NamedTuple):
    """Which items are undecided, and room for the pieces, from light packings to heavy ones.

    Attributes
    ----------
    outward
        For each item, one farther from the break, with none that is undecided in between.
    centre
        The piece of the packings that fit as they are.
    """

    undecided: Array
    outward: Ints
    pieces: Records
    centre: int


def new_envelope(items: Items) -> Envelope:
    """All items are undecided."""
    n, critical = len(items.weights), items.critical
    before, after = np.arange(critical) - 1, np.arange(critical + 1, n)
    outward = np.concatenate([before, after, [_END, critical, critical - 1]])
    return Envelope(np.ones(n, bool), outward, np.empty(n + 1, _PIECE), n - critical)


@inline
def is_open(items: Items, envelope: Envelope, item: int, goal: int) -> bool:
    """Whether an item is undecided, and flipping it may lead to the goal."""
    return bool(envelope.undecided[item] and worth_flipping(items, item, goal))


@kernel
def lay_light(items: Items, envelope: Envelope, goal: int, lightest: int, reach: int) -> int:
    """Lay at most ``reach`` pieces from the centre down to a weight, and return the first."""
    place, limit, gain, item = envelope.centre, items.capacity, 0, _AFTER
    while True:
        item = _next_open(items, envelope, item, goal)
        piece = _lay(items, envelope.pieces[place], limit, gain, item)
        limit, gain = limit - piece.weight, gain + piece.profit
        if item == _END or limit < lightest or envelope.centre - place + 1 >= reach:
            return place
        place -= 1


@kernel
def lay_heavy(
    items: Items, envelope: Envelope, goal: int, heaviest: int, reach: int
) -> tuple[int, int]:
    """Likewise upwards. Return the last piece, and a weight above which nothing can come to fit."""
    place, limit, gain, item = envelope.centre, items.capacity, 0, _BEFORE
    while limit < heaviest and place - envelope.centre < reach:
        item = _next_open(items, envelope, item, goal)
        if item == _END:
            return place, limit
        place, limit, gain = place + 1, limit + items.weights[item], gain - items.profits[item]
        _lay(items, envelope.pieces[place], limit, gain, item)
    return place, NEVER


@kernel
def whole_flips(envelope: Envelope, place: int, flips: Ints) -> int:
    """List the flips that bring a piece's gain, and return their number."""
    low, high = min(place, envelope.centre), max(place, envelope.centre)
    for count in range(high - low):
        flips[count] = envelope.pieces[low + 1 + count].item
    return high - low


@inline
def _next_open(items: Items, envelope: Envelope, start: int, goal: int) -> int:
    item: int = envelope.outward[start]
    while item != _END and not is_open(items, envelope, item, goal):
        item = envelope.outward[item]
    envelope.outward[start] = item
    return item


@inline
def _lay(items: Items, piece: Records, limit: int, gain: int, item: int) -> Records:
    piece.limit, piece.gain, piece.item = limit, gain, item
    piece.profit = 0 if item == _END else items.profits[item]
    piece.weight = 1 if item == _END else items.weights[item]
    return piece
