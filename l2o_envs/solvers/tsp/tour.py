"""A tour that changes by 2-opt flips, knows its length, and can take flips back."""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Ints, Records
from l2o_envs.core.clock import Clock, charge
from l2o_envs.core.jit import inline, kernel
from l2o_envs.problems.tsp.metrics import Geometry, distance
from l2o_envs.solvers.tsp.distances import distance_ticks
from l2o_envs.solvers.tsp.ring import Ring, arrange, new_ring, position, reverse

_FLIP = np.dtype(
    [(city, "i8") for city in "abcd"] + [(was, "f8") for was in ("ab", "cd", "length", "rounding")]
)
_STATE = np.dtype([("length", "f8"), ("rounding", "f8"), ("flips", "i8")])
JOURNAL_ROOM = 4096


class Tour(NamedTuple):
    """A tour, in forms that a reversal changes little."""

    geometry: Geometry
    ring: Ring
    links: Ints  #: each city's two neighbours, in no order
    lengths: Floats  #: of the edges to those
    journal: Records  #: the flips that can be undone
    state: Records


def new_tour(geometry: Geometry) -> Tour:
    """Room for a tour, to be filled by ``load``."""
    n = len(geometry.coordinates)
    links, lengths = np.empty((n, 2), np.int64), np.empty((n, 2))
    journal, state = np.empty(JOURNAL_ROOM, _FLIP), np.zeros(1, _STATE)
    return Tour(geometry, new_ring(n), links, lengths, journal, state)


@kernel
def load(tour: Tour, cities: Ints, clock: Clock) -> None:
    """Start again from the cities in this order."""
    state, previous = tour.state[0], cities[len(cities) - 1]
    state.length, state.rounding, state.flips = 0.0, 0.0, 0
    for place in range(len(cities)):
        city = tour.ring.cities[place] = cities[place]
        edge = distance(tour.geometry, previous, city)
        tour.links[city, 0], tour.links[previous, 1] = previous, city
        tour.lengths[city, 0] = tour.lengths[previous, 1] = edge
        _lengthen(tour.state, edge)
        previous = city
    arrange(tour.ring)
    charge(clock, len(cities) * (5 + distance_ticks(tour.geometry)))


@kernel
def store(tour: Tour, cities: Ints, clock: Clock) -> None:
    """Write the cities in their order."""
    for city in range(len(cities)):
        cities[position(tour.ring, city)] = city
    charge(clock, len(cities))


@inline
def length(state: Records) -> float:
    """The length of the tour with this ``state``, which does not drift however often it changes."""
    return max(float(state[0].length + state[0].rounding), 0.0)


@inline
def linked(links: Ints, a: int, b: int) -> bool:
    """Whether an edge is in the tour."""
    return bool((links[a, 0] == b) | (links[a, 1] == b))


@inline
def side_ahead(tour: Tour, city: int) -> int:
    """Which of a city's two links is its successor."""
    step = position(tour.ring, tour.links[city, 1]) - position(tour.ring, city)
    return int((step == 1) | (step == 1 - len(tour.links)))


@inline
def successor(tour: Tour, city: int) -> int:
    """The next city in the ring's direction."""
    return int(tour.links[city, side_ahead(tour, city)])


@kernel
def flip(tour: Tour, a: int, b: int, c: int, d: int) -> int:
    """Turn the tour a b ... c d into a c ... b d, and return the ticks that it took."""
    if b == c or a == d:
        return 2
    state = tour.state[0]
    entry = tour.journal[state.flips]
    entry.length, entry.rounding = state.length, state.rounding
    state.flips += 1
    entry.a, entry.b, entry.c, entry.d = a, b, c, d
    entry.ab = tour.lengths[a, int(tour.links[a, 1] == b)]
    entry.cd = tour.lengths[c, int(tour.links[c, 1] == d)]
    ac, bd = distance(tour.geometry, a, c), distance(tour.geometry, b, d)
    for edge in -entry.ab, -entry.cd, ac, bd:
        _lengthen(tour.state, edge)
    state.length, state.rounding = _exact_sum(state.length, state.rounding)
    return 2 * distance_ticks(tour.geometry) + _exchange(tour, a, b, c, d, ac, bd)


@kernel
def undo(tour: Tour, kept: int) -> int:
    """Take back all but the first flips of the journal, and return the ticks that it took."""
    ticks = 0
    for index in range(tour.state[0].flips - 1, kept - 1, -1):
        entry = tour.journal[index]
        ticks += _exchange(tour, entry.a, entry.c, entry.b, entry.d, entry.ab, entry.cd)
        tour.state[0].length, tour.state[0].rounding = entry.length, entry.rounding
    tour.state[0].flips = kept
    return ticks


@inline
def _exchange(tour: Tour, a: int, b: int, c: int, d: int, ac: float, bd: float) -> int:
    _relink(tour.links, tour.lengths, a, b, c, ac)
    _relink(tour.links, tour.lengths, d, c, b, bd)
    _relink(tour.links, tour.lengths, b, a, d, bd)
    _relink(tour.links, tour.lengths, c, d, a, ac)
    # Of the two paths between the edges, reverse the one that does not pass the ring's end.
    step = position(tour.ring, b) - position(tour.ring, a)
    if step != 1 and step != 1 - len(tour.links):
        a, b, c, d = b, a, d, c
    if position(tour.ring, a) > position(tour.ring, c):
        b, c, d = d, a, b
    return 25 + reverse(tour.ring, b, c, d)


@inline
def _relink(links: Ints, lengths: Floats, city: int, old: int, new: int, edge: float) -> None:
    side = int(links[city, 1] == old)
    links[city, side], lengths[city, side] = new, edge


@inline
def _lengthen(state: Records, edge: float) -> None:
    state[0].length, lost = _exact_sum(state[0].length, edge)
    state[0].rounding += lost


@inline
def _exact_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and what rounding lost (Knuth's two-sum)."""
    total = a + b
    added = total - a
    return total, (a - (total - added)) + (b - added)
