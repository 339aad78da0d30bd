"""Iterated local search with double-bridge kicks (Martin, Otto and Felten, 1991).

A kick cuts four edges that lie close together (Applegate, Cook and Rohe, 2003), so repairing
it takes a time that hardly depends on n. If the tour ends up longer, the journal undoes it all.
"""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Ints, Records
from l2o_envs.core.clock import Clock, charge, must_pause, report
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.random import Stream, below
from l2o_envs.solvers.tsp.local_search import (
    MAX_DEPTH,
    LocalSearch,
    dequeue,
    enqueue_flipped,
    improve_next,
)
from l2o_envs.solvers.tsp.moves import MAX_MOVE_SIZE
from l2o_envs.solvers.tsp.ring import position
from l2o_envs.solvers.tsp.tour import JOURNAL_ROOM, flip, length, successor, undo

_KICKS = ("walk", "segment", "random")
_WALK, _SEGMENT, _RANDOM = range(3)
_STATE = np.dtype(
    [(name, "i8") for name in ("kind", "reach", "bridges", "focused", "failures")]
    + [("length", "f8")]
)


class Kicker(NamedTuple):
    """How to kick, and how the kicks have fared. ``state.length`` is that of the tour kept."""

    rng: Stream
    neighbors: Ints
    cities: Ints
    state: Records


def new_kicker(
    rng: Stream, neighbors: Ints, kind: str, reach: int, bridges: int, focused: bool
) -> Kicker:
    """A kicker whose repairs, if ``focused``, start no chain from an edge of the tour kept."""
    state = np.array([(_KICKS.index(kind), reach, bridges, focused, 0, np.inf)], _STATE)
    return Kicker(rng, neighbors, np.empty(4, np.int64), state)


@kernel
def settle(search: LocalSearch, kicker: Kicker, clock: Clock) -> bool:
    """Descend from a tour just begun, reporting each improvement. False means a pause."""
    tour, state = search.tour, kicker.state[0]
    while True:
        tour.state[0].flips, state.length, state.failures = 0, length(tour.state), 0
        report(clock, state.length)
        if not search.state[0].waiting:
            break
        if must_pause(clock):
            return False
        improve_next(search, clock)
    _remember_all(search, kicker)
    return True


@kernel
def iterate(search: LocalSearch, kicker: Kicker, patience: int, clock: Clock) -> bool:
    """Kick and repair until ``patience`` kicks in a row have failed. False means a pause."""
    tour, state = search.tour, kicker.state[0]
    while state.failures < patience:
        if must_pause(clock):
            return False
        if not search.state[0].waiting:
            start = below(kicker.rng, len(tour.links))
            for _ in range(state.bridges):
                _double_bridge(search, kicker, start, clock)
        elif improve_next(search, clock):
            # Back at the old length, the repair has all but surely just undone the kick.
            full = tour.state[0].flips > JOURNAL_ROOM - MAX_DEPTH * MAX_MOVE_SIZE
            while search.state[0].waiting and (full or length(tour.state) == state.length):
                dequeue(search)
        if not search.state[0].waiting:
            _keep_or_undo(search, kicker, clock)
    return True


@kernel
def shake(search: LocalSearch, kicker: Kicker, count: int, clock: Clock, done: int) -> int:
    """Kick a tour just begun many times, with no repair."""
    if done == 0:
        _remember_all(search, kicker)
    for step in range(done, count):
        _double_bridge(search, kicker, below(kicker.rng, len(search.queue)), clock)
        search.tour.state[0].flips = 0
        if must_pause(clock):
            return step + 1
    return count


@inline
def _keep_or_undo(search: LocalSearch, kicker: Kicker, clock: Clock) -> None:
    tour, state = search.tour, kicker.state[0]
    reached = length(tour.state)
    state.failures = 0 if reached < state.length else state.failures + 1
    if reached > state.length:
        charge(clock, undo(tour, 0))
        return
    for index in range(tour.state[0].flips if state.focused else 0):
        entry = tour.journal[index]
        for city in entry.a, entry.b, entry.c, entry.d:
            _remember(search, city)
    state.length, tour.state[0].flips = reached, 0
    report(clock, reached)


@kernel
def _remember_all(search: LocalSearch, kicker: Kicker) -> None:
    for city in range(len(search.settled) if kicker.state[0].focused else 0):
        _remember(search, city)


@inline
def _remember(search: LocalSearch, city: int) -> None:
    for side in range(2):
        search.settled[city, side] = search.tour.links[city, side]


@kernel
def _double_bridge(search: LocalSearch, kicker: Kicker, start: int, clock: Clock) -> None:
    """Turn the paths A B C D into A D C B, unless two of the four cuts coincide."""
    tour, cities, since = search.tour, kicker.cities, search.tour.state[0].flips
    for count in range(4):
        city = _wander(search, kicker, start, clock) if count else start
        start = city if kicker.state[0].kind == _SEGMENT else start
        place = count
        while place and position(tour.ring, cities[place - 1]) > position(tour.ring, city):
            cities[place] = cities[place - 1]
            place -= 1
        cities[place] = city
    a, b, c, d = cities[0], cities[1], cities[2], cities[3]
    charge(clock, 120)
    if a == b or b == c or c == d:
        return
    after_a, after_b = successor(search.tour, a), successor(search.tour, b)
    after_c, after_d = successor(search.tour, c), successor(search.tour, d)
    charge(clock, flip(tour, a, after_a, c, after_c))
    charge(clock, flip(tour, after_b, b, d, after_d))
    charge(clock, flip(tour, a, c, after_c, after_a))
    enqueue_flipped(search, since)


@inline
def _wander(search: LocalSearch, kicker: Kicker, city: int, clock: Clock) -> int:
    kind, reach = kicker.state[0].kind, kicker.state[0].reach
    if kind == _RANDOM:
        return below(kicker.rng, len(search.queue))
    if kind == _WALK:
        for _ in range(reach):
            city = kicker.neighbors[city, below(kicker.rng, kicker.neighbors.shape[1])]
        charge(clock, 3 * reach)
        return city
    links, following = search.tour.links, successor(search.tour, city)
    steps = 1 + below(kicker.rng, reach)
    for _ in range(steps):
        city, following = following, links[following, 0] + links[following, 1] - city
    charge(clock, 2 * steps)
    return city
