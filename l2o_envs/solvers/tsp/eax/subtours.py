"""Making a child: an E-set turns parent A into subtours, and 2-opt exchanges merge them.

The removed edges cut A's order into segments, so the subtours are traced segment by segment.
The smallest is then joined to another by the cheapest exchange on the candidate lists.
"""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Array, Floats, Ints, Records
from l2o_envs.core.clock import Clock, charge
from l2o_envs.core.jit import inline, kernel
from l2o_envs.problems.tsp.metrics import Geometry, distance
from l2o_envs.solvers.tsp.candidates import Candidates
from l2o_envs.solvers.tsp.distances import distance_ticks
from l2o_envs.solvers.tsp.eax.cycles import Cycles
from l2o_envs.solvers.tsp.eax.member import Member, Patch, relink

#: Positions ``first`` to ``last`` of A; ``first`` is negative in the segment that wraps round.
#: ``next`` chains the segments of a subtour into a ring.
_SEGMENT = np.dtype([(name, "i4") for name in ("first", "last", "subtour", "next")])
_SUBTOUR = np.dtype([("size", "i4"), ("segment", "i4")])
#: Edges (a, b) inside a subtour and (c, d) outside it give way to (a, c) and (b, d).
_EXCHANGE = np.dtype([(name, "i8") for name in "abcd"] + [("cost", "f8")])


class Subtours(NamedTuple):
    """Room to trace subtours, and the means to merge them."""

    geometry: Geometry
    neighbors: Ints
    gaps: Floats  #: the distances to those
    reach: int  #: how far from its ends a segment is searched for an exchange
    cuts: Ints
    segments: Records
    segment_of: Ints  #: valid for the cities at the ends of segments
    rings: Records
    inside: Array  #: by city, whether it is in the subtour being merged
    exchange: Records


def new_subtours(geometry: Geometry, candidates: Candidates, reach: int) -> Subtours:
    """Room for the subtours of any E-set."""
    n = len(candidates.cities)
    return Subtours(
        geometry,
        candidates.cities.astype(np.int32),
        candidates.lengths,
        reach,
        cuts=np.empty(n, np.int64),
        segments=np.empty(n, _SEGMENT),
        segment_of=np.empty(n, np.int32),
        rings=np.empty(n, _SUBTOUR),
        inside=np.zeros(n, np.bool_),
        exchange=np.empty(1, _EXCHANGE),
    )


@kernel
def apply_e_set(
    subtours: Subtours, a: Member, patch: Patch, cycles: Cycles, e_set: Ints, clock: Clock
) -> int:
    """Put an E-set's edges of B in place of its edges of A, and return how many those are."""
    count = patch.size[0] = 0
    for cycle in e_set:
        span = cycles.spans[cycle]
        before = cycles.steps[span.stop - 1]
        for step in range(span.start, span.stop, 2):
            tail, head = cycles.steps[step].city, cycles.steps[step + 1]
            after = cycles.steps[step + 2 if step + 2 < span.stop else span.start].city
            relink(a, patch, tail, head.city, before.city, before.length)
            relink(a, patch, head.city, tail, after, head.length)
            subtours.cuts[count] = edge_place(a, tail, head.city)
            before, count = head, count + 1
    sort(subtours.cuts[:count], clock)
    charge(clock, 8 * count)
    return count


@kernel
def merge_subtours(
    subtours: Subtours, a: Member, patch: Patch, cuts: int, gain: float, hope: float, clock: Clock
) -> bool:
    """Make one tour of the subtours, or give up once it is unlikely to be as short as A.

    ``gain`` is by how much they are shorter than A, and ``hope`` what later exchanges may add.
    """
    count = _trace(subtours, a, cuts)
    charge(clock, 7 * cuts)
    exchange, rings = subtours.exchange[0], subtours.rings
    for left in range(count - 1, 0, -1):
        smallest = 0
        for ring in range(count):
            smallest = ring if rings[ring].size < rings[smallest].size else smallest
        charge(clock, count)
        # Just above the gain, so that a child as long as its parent is still made.
        exchange.a, exchange.cost = -1, np.nextafter(gain + (hope if left > 1 else 0.0), np.inf)
        _find_exchange(subtours, a, smallest, clock)
        if exchange.a < 0:
            return False
        gain -= exchange.cost
        for city, old, new in (
            (exchange.a, exchange.b, exchange.c),
            (exchange.b, exchange.a, exchange.d),
            (exchange.c, exchange.d, exchange.a),
            (exchange.d, exchange.c, exchange.b),
        ):
            relink(a, patch, city, old, new, distance(subtours.geometry, city, new))
        if left > 1:
            segment = _segment_at(subtours.cuts[:cuts], a.position[exchange.c])
            _unite(subtours, smallest, subtours.segments[segment].subtour)
        charge(clock, 40 + 4 * distance_ticks(subtours.geometry))
    return gain >= 0


@inline
def edge_place(member: Member, one: int, other: int) -> int:
    """The position from which an edge of the tour leads on."""
    here, there = member.position[one], member.position[other]
    return int(min(here, there) if abs(here - there) == 1 else max(here, there))


@kernel
def sort(keys: Ints, clock: Clock) -> None:
    """Shell's sort, which needs no room, and is insertion sort on the usual handful of keys."""
    gap, moves = len(keys), 0
    while gap > 1:
        gap = (gap // 3) | 1 if gap > 16 else 1
        for index in range(gap, len(keys)):
            key, place = keys[index], index
            while place >= gap and keys[place - gap] > key:
                keys[place] = keys[place - gap]
                place -= gap
            keys[place] = key
        moves += len(keys)
    charge(clock, 7 * moves)


@inline
def _trace(subtours: Subtours, a: Member, cuts: int) -> int:
    """Group the segments into subtours, and count those."""
    segments, count = subtours.segments, 0
    last = subtours.cuts[cuts - 1] - len(a.order)
    for index in range(cuts):
        segment = segments[index]
        segment.first, segment.last, segment.subtour = last + 1, subtours.cuts[index], -1
        last = segment.last
        subtours.segment_of[a.order[segment.first]] = subtours.segment_of[a.order[last]] = index
    for start in range(cuts):
        if segments[start].subtour >= 0:
            continue
        ring, segment = subtours.rings[count], segments[start]
        ring.size, ring.segment, city = 0, start, a.order[segment.first]
        previous = a.links[city, 0]
        while segment.subtour < 0:
            if segment.first < segment.last:
                forward = city == a.order[segment.first]
                previous = a.order[segment.last - 1 if forward else segment.first + 1]
                city = a.order[segment.last if forward else segment.first]
            previous, city = city, a.links[city, 0] + a.links[city, 1] - previous
            segment.subtour, segment.next = count, subtours.segment_of[city]
            ring.size += segment.last - segment.first + 1
            segment = segments[segment.next]
        count += 1
    return count


@kernel
def _find_exchange(subtours: Subtours, a: Member, ring: int, clock: Clock) -> None:
    """Look for an exchange out of a subtour that costs less than ``subtours.exchange``."""
    start, order, n = subtours.rings[ring].segment, a.order, len(a.order)
    _mark(subtours, order, start, True)
    index, searched, tried = start, 0, 0
    while True:
        segment = subtours.segments[index]
        # A's own edges lead out of the subtour even where no candidate leaves a cluster.
        for end, beyond in (segment.first, segment.first - 1), (segment.last, segment.last + 1 - n):
            city, other = order[end], order[beyond]
            if not subtours.inside[other]:
                _try_exchanges(subtours, a, city, other, distance(subtours.geometry, city, other))
                tried += 1
        place = segment.first
        while place <= segment.last:
            tried += _try_neighbors(subtours, a, order[place])
            place, searched = place + 1, searched + 1
            if place == segment.first + subtours.reach:
                place = max(place, segment.last + 1 - subtours.reach)
        index = segment.next
        if index == start:
            break
    _mark(subtours, order, start, False)
    charge(clock, subtours.rings[ring].size + searched * subtours.neighbors.shape[1] * 9 // 8)
    charge(clock, tried * (20 + 4 * distance_ticks(subtours.geometry)))


@inline
def _try_neighbors(subtours: Subtours, a: Member, city: int) -> int:
    """Try the candidates of a city that may be the shorter new edge of a cheaper exchange."""
    tried, limit = 0, subtours.exchange[0].cost + max(a.lengths[city, 0], a.lengths[city, 1])
    for index in range(subtours.neighbors.shape[1]):
        other, gap = subtours.neighbors[city, index], subtours.gaps[city, index]
        excess = 2 * gap - max(a.lengths[other, 0], a.lengths[other, 1])
        if (excess < limit) & (not subtours.inside[other]):
            _try_exchanges(subtours, a, city, other, gap)
            tried += 1
    return tried


@inline
def _try_exchanges(subtours: Subtours, a: Member, city: int, other: int, gap: float) -> None:
    best = subtours.exchange[0]
    for side in range(2):
        for other_side in range(2):
            b, d = a.links[city, side], a.links[other, other_side]
            cost = gap - a.lengths[city, side] - a.lengths[other, other_side]
            cost += distance(subtours.geometry, b, d)
            if cost < best.cost:
                best.a, best.b, best.c, best.d, best.cost = city, b, other, d, cost


@inline
def _mark(subtours: Subtours, order: Ints, start: int, inside: bool) -> None:
    index = start
    while True:
        segment = subtours.segments[index]
        for place in range(segment.first, segment.last + 1):
            subtours.inside[order[place]] = inside
        index = segment.next
        if index == start:
            break


@inline
def _segment_at(cuts: Ints, place: int) -> int:
    """The segment that holds a position, by bisection."""
    low, high = 0, len(cuts)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if cuts[middle] < place else (low, middle)
    return low if low < len(cuts) else 0


@inline
def _unite(subtours: Subtours, small: int, large: int) -> None:
    """Relabel the segments of one subtour, and splice their ring into another's."""
    segments, rings = subtours.segments, subtours.rings
    segment, other = segments[rings[small].segment], segments[rings[large].segment]
    while segment.subtour == small:
        segment.subtour = large
        segment = segments[segment.next]
    segment.next, other.next = other.next, segment.next
    rings[large].size += rings[small].size
    rings[small].size = len(segments)  # never the smallest again
