"""E-sets: the AB-cycles that one child takes over from parent B.

Going along A, each change between an edge that the E-set removes and one that other cycles
would remove is a border. An E-set with few borders leaves few subtours, so ``block2`` looks for
one by tabu search, around a large cycle.
"""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Ints, Records
from l2o_envs.core.clock import Clock, charge
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.random import Stream, below
from l2o_envs.solvers.tsp.eax.cycles import Cycles
from l2o_envs.solvers.tsp.eax.member import Member
from l2o_envs.solvers.tsp.eax.subtours import edge_place, sort

STRATEGIES = ("single", "multiple", "random", "block2")
SINGLE, MULTIPLE, RANDOM, BLOCK2 = range(4)
#: A cycle's borders with all other cycles and with those in the E-set, and its tabu state.
_BLOCK = np.dtype([(name, "i4") for name in ("borders", "inner", "taken", "tabu_until")])


class Tabu(NamedTuple):
    """The most moves for which a cycle stays tabu, and the moves in vain that end a search."""

    tenure: int
    patience: int


class ESets(NamedTuple):
    """The E-set at hand, which is the start of ``chosen``, and what is needed to choose it."""

    chosen: Ints
    by_size: Ints
    blocks: Records
    keys: Ints  #: room to sort in
    adjacent: Ints  #: by step, the cycles before and after each removed edge along A


def new_e_sets(n: int) -> ESets:
    """Room for the E-sets of any two tours."""
    chosen, by_size = np.empty((2, n // 2), np.int64)
    blocks, keys = np.empty(n // 2, _BLOCK), np.empty(n, np.int64)
    return ESets(chosen, by_size, blocks, keys, adjacent=np.empty(2 * n, np.int32))


@kernel
def choose_at_random(e_sets: ESets, count: int, share: float, rng: Stream, clock: Clock) -> int:
    """Take a share of the cycles, one at least, and return how many those are."""
    size, wanted = 0, max(int(share * count + 0.5), 1)
    for cycle in range(count):
        e_sets.chosen[size] = cycle
        size += below(rng, count - cycle) < wanted - size
        if size == wanted:
            break
    charge(clock, 3 * count)
    return size


@kernel
def find_borders(e_sets: ESets, cycles: Cycles, count: int, a: Member, clock: Clock) -> None:
    """Prepare ``choose_block`` for a full set of cycles."""
    keys, steps = e_sets.keys, cycles.steps
    edges = cycles.spans[count - 1].stop // 2
    for edge in range(edges):
        keys[edge] = edge_place(a, steps[2 * edge].city, steps[2 * edge + 1].city) * edges + edge
    sort(keys[:edges], clock)
    for cycle in range(count):
        span, e_sets.blocks[cycle].borders = cycles.spans[cycle], 0
        e_sets.adjacent[span.start : span.stop] = cycle
        e_sets.by_size[cycle] = (span.start - span.stop) * count + cycle
    # Each edge's entries name its own cycle until this pass along A reaches it.
    last = keys[edges - 1] % edges
    before = e_sets.adjacent[2 * last]
    for index in range(edges):
        edge = keys[index] % edges
        cycle = e_sets.adjacent[2 * edge]
        e_sets.adjacent[2 * last + 1], e_sets.adjacent[2 * edge] = cycle, before
        e_sets.blocks[cycle].borders += cycle != before
        e_sets.blocks[before].borders += cycle != before
        last, before = edge, cycle
    sort(e_sets.by_size[:count], clock)
    for rank in range(count):
        e_sets.by_size[rank] %= count
    charge(clock, 12 * edges)


@kernel
def choose_block(
    e_sets: ESets, cycles: Cycles, count: int, rank: int, tabu: Tabu, rng: Stream, clock: Clock
) -> int:
    """Choose an E-set with the cycle of a rank by size and few borders, and return its size."""
    blocks, centre = e_sets.blocks[:count], e_sets.by_size[rank]
    for block in blocks:
        block.inner = block.taken = block.tabu_until = 0
    borders = _switch(e_sets, cycles, centre, clock)
    smaller, beside_centre = e_sets.by_size[rank + 1 : count], e_sets.keys
    for cycle in smaller:
        beside_centre[cycle] = blocks[cycle].inner
    for cycle in smaller:
        if beside_centre[cycle] and below(rng, 2):
            borders += _switch(e_sets, cycles, cycle, clock)
    fewest, size, move, last_move = borders, _list_taken(e_sets, count), 0, tabu.patience
    while move < last_move:
        move += 1
        cycle = _best_switch(blocks, centre, move, fewest - borders)
        if cycle >= 0:
            borders += _switch(e_sets, cycles, cycle, clock)
            blocks[cycle].tabu_until = move + 1 + below(rng, tabu.tenure)
        if borders < fewest:
            fewest, size, last_move = borders, _list_taken(e_sets, count), move + tabu.patience
    charge(clock, (move + 4) * count + 17 * move)
    return size


@inline
def _best_switch(blocks: Records, centre: int, move: int, record: int) -> int:
    """The cycle to take or drop next, or -1. A tabu one must change the borders by a record."""
    count, none = len(blocks), 1 << 62
    best = none
    for cycle in range(count):
        block = blocks[cycle]
        change = _change(block)
        allowed = (block.tabu_until < move) | (change < record)
        allowed &= ((block.taken | block.inner) != 0) & (cycle != centre)
        best = min(best, (change << 32) + cycle if allowed else none)
    return -1 if best == none else best & 0xFFFFFFFF


@inline
def _change(block: Records) -> int:
    """How many more borders the E-set has if a cycle comes or goes."""
    return int((1 - 2 * block.taken) * (block.borders - 2 * block.inner))


@inline
def _switch(e_sets: ESets, cycles: Cycles, cycle: int, clock: Clock) -> int:
    block, span = e_sets.blocks[cycle], cycles.spans[cycle]
    change = _change(block)
    block.taken = 1 - block.taken
    for other in e_sets.adjacent[span.start : span.stop]:
        e_sets.blocks[other].inner += (2 * block.taken - 1) * (other != cycle)
    charge(clock, span.stop - span.start)
    return change


@inline
def _list_taken(e_sets: ESets, count: int) -> int:
    size = 0
    for cycle in range(count):
        e_sets.chosen[size] = cycle
        size += e_sets.blocks[cycle].taken
    return size
