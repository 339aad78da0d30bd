"""How often each edge has been penalised.

Any edge can enter a tour, a candidate or not, and a forgotten penalty can trap the search in a
cycle. So the counts are in a hash table, with linear probing, that grows as needed.
"""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Ints, Records
from l2o_envs.core.clock import Clock, charge, must_pause
from l2o_envs.core.jit import inline, kernel
from l2o_envs.solvers.work import Work, sliced

#: ``edge`` is zero in an empty entry.
_ENTRY = np.dtype([("edge", "i8"), ("count", "i8")])


class Penalties(NamedTuple):
    """A table whose size is a power of two."""

    entries: Records
    used: Ints


def new_penalties(n: int) -> Penalties:
    """No penalties, and room for an edge or two at each of n cities."""
    return Penalties(np.zeros(4 << n.bit_length(), _ENTRY), np.zeros(1, np.int64))


def enlarged(penalties: Penalties, clock: Clock) -> Work[Penalties]:
    """The same counts, with twice the room."""
    larger = Penalties(np.zeros(2 * len(penalties.entries), _ENTRY), penalties.used)
    yield from sliced(_move, len(penalties.entries), clock, penalties.entries, larger.entries)
    return larger


@inline
def crowded(penalties: Penalties) -> bool:
    """Whether the table must be ``enlarged`` before the next penalty."""
    return bool(3 * penalties.used[0] > len(penalties.entries))


@inline
def penalty(penalties: Penalties, a: int, b: int) -> int:
    """How often an edge has been penalised."""
    return int(penalties.entries[_slot(penalties.entries, _edge(a, b))].count)


@inline
def penalize(penalties: Penalties, a: int, b: int) -> None:
    """Penalise an edge once more."""
    entry = penalties.entries[_slot(penalties.entries, _edge(a, b))]
    penalties.used[0] += entry.edge == 0
    entry.edge = _edge(a, b)
    entry.count += 1


@inline
def _edge(a: int, b: int) -> int:
    return (min(a, b) << 32) | max(a, b)


@inline
def _slot(entries: Records, edge: int) -> int:
    """The edge's place, or else the empty one that it would take."""
    mask = len(entries) - 1
    slot = np.int64((np.uint64(edge) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)) & mask
    while (entries[slot].edge != edge) & (entries[slot].edge != 0):
        slot = (slot + 1) & mask
    return int(slot)


@kernel
def _move(old: Records, new: Records, clock: Clock, done: int) -> int:
    for index in range(done, len(old)):
        if old[index].edge:
            new[_slot(new, old[index].edge)] = old[index]
        charge(clock, 24)
        if must_pause(clock):
            return index + 1
    return len(old)
