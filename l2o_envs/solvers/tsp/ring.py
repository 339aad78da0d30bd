"""The positions of a tour's cities, under reversals that take O(sqrt n) time.

Like the two-level list of Fredman et al. (1995). An array of cities is cut into pieces, each
with a direction and an offset. A long reversal splits two pieces and turns those between them
as wholes. When the pieces run out, the array is rewritten in tour order.
"""

import math
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Ints, Records
from l2o_envs.core.jit import inline, kernel

_PLACE = np.dtype([("slot", "i4"), ("piece", "i4")])
_PIECE = np.dtype([(name, "i4") for name in ("start", "stop", "sign", "offset", "left", "right")])
#: Up to this size, one piece is the fastest.
_SINGLE_PIECE = 600


class Ring(NamedTuple):
    """A cyclic order. Piece 0 is empty, and stands before the first piece and after the last."""

    cities: Ints
    places: Records
    pieces: Records
    piece_size: int
    used: Ints


def new_ring(n: int) -> Ring:
    """Room for n cities, to be filled by ``arrange``."""
    size = n if n <= _SINGLE_PIECE else 2 * math.isqrt(n)
    pieces = np.zeros(4 * (n // size) + 4, _PIECE)
    return Ring(np.empty(n, np.int32), np.empty(n, _PLACE), pieces, size, np.zeros(1, np.int64))


@inline
def position(ring: Ring, city: int) -> int:
    """Where a city is in the tour, from 0 to n - 1."""
    place = ring.places[city]
    piece = ring.pieces[place.piece]
    return int(piece.offset + piece.sign * place.slot)


@kernel
def arrange(ring: Ring) -> None:
    """Take the array ``ring.cities`` as the order."""
    n, count = len(ring.cities), 0
    for start in range(0, n, ring.piece_size):
        count += 1
        piece = ring.pieces[count]
        piece.start, piece.stop = start, min(start + ring.piece_size, n)
        piece.sign, piece.offset = 1, 0
        _link(ring.pieces, count - 1, count)
        for slot in range(piece.start, piece.stop):
            place = ring.places[ring.cities[slot]]
            place.slot, place.piece = slot, count
    _link(ring.pieces, count, 0)
    ring.used[0] = count + 1


@inline
def reverse(ring: Ring, first: int, last: int, following: int) -> int:
    """Reverse the cities from ``first`` up to ``last``, and return the ticks that it took.

    ``following`` is the city after ``last``.
    """
    one, other = ring.places[first], ring.places[last]
    if one.piece != other.piece:
        return _reverse_pieces(ring, first, last, following)
    low, high = min(one.slot, other.slot), max(one.slot, other.slot)
    for step in range((high - low + 1) // 2):
        a, b = ring.cities[low + step], ring.cities[high - step]
        ring.cities[low + step], ring.cities[high - step] = b, a
        ring.places[a].slot, ring.places[b].slot = high - step, low + step
    return int(high - low) // 2


@kernel
def _reverse_pieces(ring: Ring, first: int, last: int, following: int) -> int:
    pieces, ticks = ring.pieces, 30
    if ring.used[0] + 2 > len(pieces):
        for city in range(len(ring.cities)):
            ring.cities[position(ring, city)] = city
        arrange(ring)
        ticks += 2 * len(ring.cities)
    ticks += _split_before(ring, first) + _split_before(ring, following)
    mirror = position(ring, first) + position(ring, last)
    head, tail = ring.places[first].piece, ring.places[last].piece
    left, right, index = pieces[head].left, pieces[tail].right, head
    while index != right:
        piece = pieces[index]
        piece.sign, piece.offset = -piece.sign, mirror - piece.offset
        piece.left, piece.right = piece.right, piece.left
        index = piece.left
        ticks += 2
    _link(pieces, left, tail)
    _link(pieces, head, right)
    return ticks


@kernel
def _split_before(ring: Ring, city: int) -> int:
    """Make a city the first of its piece, by moving the smaller part to a new one."""
    index, added = ring.places[city].piece, ring.used[0]
    old, new = ring.pieces[index], ring.pieces[added]
    cut = ring.places[city].slot + (old.sign < 0)
    if cut == old.start or cut == old.stop:
        return 0
    ring.used[0] += 1
    new.sign, new.offset = old.sign, old.offset
    lower = cut - old.start < old.stop - cut
    if lower:
        new.start, new.stop, old.start = old.start, cut, cut
    else:
        new.start, new.stop, old.stop = cut, old.stop, cut
    left, right = (old.left, index) if lower == (old.sign > 0) else (index, old.right)
    _link(ring.pieces, left, added)
    _link(ring.pieces, added, right)
    for slot in range(new.start, new.stop):
        ring.places[ring.cities[slot]].piece = added
    return 20 + int(new.stop - new.start) // 2


@inline
def _link(pieces: Records, left: int, right: int) -> None:
    pieces[left].right, pieces[right].left = right, left
