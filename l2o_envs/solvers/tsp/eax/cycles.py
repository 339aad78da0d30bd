"""AB-cycles: closed walks that take an edge of parent A and one of parent B in turn.

At every city, A has as many edges that B lacks as B has edges that A lacks. So a random
alternating walk on those edges is never stuck, and splits them all into such cycles.
"""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Array, Ints, Records
from l2o_envs.core.clock import Clock, charge
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.random import Stream, below, word
from l2o_envs.solvers.tsp.eax.member import Member

#: A city, and the length of the edge by which the walk leaves it.
_STEP = np.dtype([("city", "i8"), ("length", "f8")])
#: A range of steps, how much longer its edges of A are than those of B, and the longest of B.
_CYCLE = np.dtype([("start", "i8"), ("stop", "i8"), ("gain", "f8"), ("longest", "f8")])


class Cycles(NamedTuple):
    """The cycles found. Here and in the walk, even steps follow A and odd ones B."""

    spans: Records
    steps: Records
    walk: Records
    visits: Ints  #: by city and parity, its last place in the walk, which may be out of date
    unused: Array  #: by city, a bit for each of its two edges in A and then in B
    starts: Ints


def new_cycles(n: int) -> Cycles:
    """Room for the cycles of any two tours."""
    return Cycles(
        spans=np.empty(n // 2, _CYCLE),
        steps=np.empty(2 * n, _STEP),
        walk=np.empty(2 * n + 1, _STEP),
        visits=np.tile(np.arange(2, dtype=np.int32), (n, 1)),
        unused=np.empty(n, np.uint8),
        starts=np.empty(n, np.int32),
    )


@kernel
def find_cycles(
    cycles: Cycles, a: Member, b: Member, wanted: int, rng: Stream, clock: Clock
) -> tuple[int, bool]:
    """Find up to ``wanted`` cycles. Returns their number, and whether there are no others."""
    walk, starts = cycles.walk, cycles.starts
    waiting = _mark_differences(cycles, a.links, b.links)
    count = place = steps = 0
    charge(clock, len(starts) // 2)
    while waiting:
        if place == 0:
            pick = below(rng, waiting)
            walk[0].city = starts[pick]
            if not cycles.unused[starts[pick]]:
                waiting -= 1
                starts[pick] = starts[waiting]
                charge(clock, 4)
                continue
            cycles.visits[starts[pick], 0] = 0
        if count == wanted:
            break
        city = _step(cycles, b, place, rng) if place % 2 else _step(cycles, a, place, rng)
        place, steps = place + 1, steps + 1
        earlier = cycles.visits[city, place % 2]
        if (earlier < place) & (walk[earlier].city == city):
            _close(cycles, count, earlier, place)
            count, place = count + 1, earlier
        else:
            walk[place].city, cycles.visits[city, place % 2] = city, place
    charge(clock, 19 * steps + 20 * count)
    return count, waiting == 0


@kernel
def _mark_differences(cycles: Cycles, a: Ints, b: Ints) -> int:
    """Mark the edges that only one parent has, and list and count the cities with any."""
    unused, count = cycles.unused, 0
    ours, theirs = a.flat, b.flat  # with a stride that the compiler knows, it vectorises this
    for city in range(len(unused)):
        a0, a1, b0, b1 = ours[2 * city], ours[2 * city + 1], theirs[2 * city], theirs[2 * city + 1]
        in_a = ((a0 != b0) & (a0 != b1)) | ((a1 != b0) & (a1 != b1)) << 1
        in_b = ((b0 != a0) & (b0 != a1)) | ((b1 != a0) & (b1 != a1)) << 1
        unused[city] = in_a | in_b << 2
    for city in range(len(unused)):
        cycles.starts[count] = city
        count += unused[city] != 0
    return count


@inline
def _step(cycles: Cycles, parent: Member, place: int, rng: Stream) -> int:
    """Use up a random edge of a parent at the end of the walk, and return where it leads."""
    city, shift = cycles.walk[place].city, 2 * (place % 2)
    bits = cycles.unused[city] >> shift
    side = (bits >> 1) & (~bits | np.int64(word(rng))) & 1
    other, cycles.walk[place].length = parent.links[city, side], parent.lengths[city, side]
    cycles.unused[city] ^= 1 << (shift + side)
    cycles.unused[other] ^= 1 << (shift + int(parent.links[other, 1] == city))
    return int(other)


@inline
def _close(cycles: Cycles, index: int, first: int, stop: int) -> None:
    """Store the end of the walk as a cycle that starts with an edge of A."""
    span, walk = cycles.spans[index], cycles.walk
    span.start = span.stop = cycles.spans[index - 1].stop if index else 0
    span.gain = span.longest = 0.0
    for place in range(first + first % 2, stop, 2):
        removed, added = walk[place], walk[place + 1 if place + 1 < stop else first]
        cycles.steps[span.stop], cycles.steps[span.stop + 1] = removed, added
        span.stop += 2
        span.gain += removed.length - added.length
        span.longest = max(span.longest, added.length)
