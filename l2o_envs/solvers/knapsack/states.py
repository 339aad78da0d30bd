"""The list of a dynamic programme: packings by rising weight, each more profitable than the last.

Deciding an item merges the list with a copy in which that item is flipped, and drops what is
dominated or cannot beat the best packing. A state's ``trail`` has a bit for each of the latest
items that added states, and above those the place of its earlier trail in the history.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from l2o_envs.core.arrays import Ints, Records
from l2o_envs.core.jit import inline, kernel
from l2o_envs.solvers.knapsack.envelope import (
    Envelope,
    is_open,
    lay_heavy,
    lay_light,
    whole_flips,
)
from l2o_envs.solvers.knapsack.items import Items, flip
from l2o_envs.solvers.knapsack.products import at_least

STATE = np.dtype([(name, "i8") for name in ("weight", "profit", "trail")])
#: The number of states; how many items have added states, and how many trails are in
#: the history; the profit to beat, and the number of flips of the last packing that beat it.
TALLY = np.dtype([(name, "i8") for name in ("size", "steps", "stored", "best", "found")])
TRAIL_BITS = 32
_DECIDE_TICKS, _MERGE_TICKS, _BOUND_TICKS, _PIECE_TICKS = 100, 7, 4, 20
_ONE = np.uint64(1)


class States(NamedTuple):
    """The list and room to merge it, the item of each step, and the flips of the best packing."""

    tally: Records
    current: Records
    merged: Records
    history: Ints
    stepped: Ints
    flips: Ints


@kernel
def decide(items: Items, envelope: Envelope, states: States, item: int, reach: int) -> int:
    """Merge in an item's flip, bounding by ``reach`` pieces on either side. Return the ticks."""
    tally, bit = states.tally[0], 1 << states.tally[0].steps % TRAIL_BITS
    heavier, richer = flip(items, item)
    envelope.undecided[item], states.stepped[tally.steps] = False, item
    count = _merge(states.current[: tally.size], heavier, richer, bit, states.merged)
    ticks = _DECIDE_TICKS + _MERGE_TICKS * tally.size + _BOUND_TICKS * count

    goal, merged = tally.best + 1, states.merged
    first = lay_light(items, envelope, goal, merged[0].weight, reach)
    last, wall = lay_heavy(items, envelope, goal, merged[count - 1].weight, reach)
    ticks += _PIECE_TICKS * (last - first)
    best_place, best_trail, trails, done, tally.size = -1, 0, 0, 0, 0
    for place in range(first, last + 1):
        piece = envelope.pieces[place]
        end = _heaviest(merged, done, count, piece.limit) + 1
        if end > done and merged[end - 1].profit + piece.gain > tally.best:
            tally.best = merged[end - 1].profit + piece.gain
            best_place, best_trail = place, merged[end - 1].trail
        if place == last:
            end = _heaviest(merged, end, count, wall) + 1
        trails, done = trails | _keep_promising(merged[done:end], piece, states), end

    if best_place >= 0:
        tally.found = whole_flips(envelope, best_place, states.flips)
        ticks += follow(states, best_trail)
    if trails & bit:
        tally.steps += 1
        if tally.steps % TRAIL_BITS == 0:
            _store_trails(states)
    return int(ticks)


@kernel
def _merge(current: Records, heavier: int, richer: int, bit: int, merged: Records) -> int:
    """Unsigned places spare the test for negative ones, which would lengthen the loop by half."""
    size, kept, count, top = uint64(len(current)), uint64(0), uint64(0), -1
    for flipped in current:
        weight, profit = flipped.weight + heavier, flipped.profit + richer
        while kept < size and current[kept].weight + (current[kept].profit < profit) <= weight:
            if current[kept].profit > top:
                merged[count], top = current[kept], current[kept].profit
                count += _ONE
            kept += _ONE
        if profit > top:
            state, top = merged[count], profit
            state.weight, state.profit, state.trail = weight, profit, flipped.trail | bit
            count += _ONE
    for state in current[kept:]:
        if state.profit > top:
            merged[count] = state
            count += _ONE
    return int(int64(count))


@kernel
def _keep_promising(merged: Records, piece: Records, states: States) -> int:
    """Append the states whose bound on a piece beats the best. Return their trails' union."""
    tally, trails = states.tally[0], 0
    limit, needed, profit, weight = (
        piece.limit,
        tally.best + 1 - piece.gain,
        piece.profit,
        piece.weight,
    )
    size = uint64(tally.size)
    for state in merged:
        if at_least(limit - state.weight, profit, needed - state.profit, weight):
            states.current[size], trails = state, trails | state.trail
            size += _ONE
    tally.size = size
    return trails


@kernel
def follow(states: States, trail: int) -> int:
    """Add the flips along a trail to those of the best packing. Return the ticks."""
    tally = states.tally[0]
    for start in range(tally.steps - tally.steps % TRAIL_BITS, -1, -TRAIL_BITS):
        for offset in range(TRAIL_BITS):
            if trail >> offset & 1:
                states.flips[tally.found] = states.stepped[start + offset]
                tally.found += 1
        trail = states.history[trail >> TRAIL_BITS]
    return int(tally.steps + tally.found)


@kernel
def pair(items: Items, envelope: Envelope, states: States) -> int:
    """Try each undecided item's flip on the heaviest state that it suits. Return the ticks."""
    tally, ticks = states.tally[0], len(items.weights)
    current, best_item, best_trail = states.current, -1, 0
    for item in range(len(items.weights)):
        if is_open(items, envelope, item, tally.best + 1):
            heavier, richer = flip(items, item)
            place = _heaviest(current, 0, tally.size, items.capacity - heavier)
            ticks += 100
            if place >= 0 and current[place].profit + richer > tally.best:
                tally.best = current[place].profit + richer
                best_item, best_trail = item, current[place].trail
    if best_item >= 0:
        states.flips[0], tally.found = best_item, 1
        ticks += follow(states, best_trail)
    return ticks


@kernel
def close_dominated(items: Items, envelope: Envelope, futile: int) -> int:
    """After a flip that added no state, rule out those that are no lighter and no richer."""
    heavier, richer = flip(items, futile)
    for item in range(len(items.weights)):
        weight, profit = flip(items, item)
        envelope.undecided[item] &= (weight < heavier) | (profit > richer)
    return len(items.weights)


@inline
def _store_trails(states: States) -> None:
    tally = states.tally[0]
    for state in states.current[: tally.size]:
        states.history[tally.stored], state.trail = state.trail, tally.stored << TRAIL_BITS
        tally.stored += 1


@inline
def _heaviest(states: Records, start: int, end: int, limit: int) -> int:
    """The last place in a range whose state weighs at most the limit, or the one before it."""
    low, stride = start - 1, 1
    while low + stride < end and states[low + stride].weight <= limit:
        low, stride = low + stride, 2 * stride
    while stride := stride // 2:
        if low + stride < end and states[low + stride].weight <= limit:
            low += stride
    return low
