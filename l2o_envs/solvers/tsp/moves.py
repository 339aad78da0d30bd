"""A table of the sequential k-opt moves: which of them give a tour, and by which flips.

A move has the ends t0, t1, t2, ...: it removes the edges (t0, t1), (t2, t3), ... and adds
(t1, t2), (t3, t4), ... and one back to t0. Whether that gives a tour depends only on the order
of the removed edges along the tour from t1, and on their directions. A move's code holds both,
so one look-up replaces the case analysis of Helsgaun (2000).
"""

from collections.abc import Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Ints
from l2o_envs.core.jit import inline

MAX_MOVE_SIZE = 5
#: The code of the move that has removed only (t0, t1).
FIRST_CODE = 1

#: The numbers of the ends in tour order, from 1 to 0. Each pair bounds an unchanged path.
_Ends = tuple[int, ...]


class Moves(NamedTuple):
    """By code: how many flips make the move (0 if it gives no tour), and each one's four ends."""

    flip_counts: Ints
    flips: Ints


@inline
def extend_code(code: int, rank: int, forward: int) -> int:
    """The code after removing one more edge, which lies beyond ``rank`` of the earlier ones."""
    return 8 * code + 2 * rank + forward


@cache
def move_table() -> Moves:
    """All moves that exchange up to ``MAX_MOVE_SIZE`` edges."""
    codes = 2 * 8 ** (MAX_MOVE_SIZE - 1)
    moves = Moves(np.zeros(codes, np.int8), np.zeros((codes, MAX_MOVE_SIZE, 4), np.int8))
    for code, ends in _extensions(FIRST_CODE, (1, 0)):
        goal = _reconnected(ends)
        if len(goal) < len(ends):
            continue
        for low, high in _shortest_reversals(len(ends))[tuple(map(ends.index, goal))]:
            flip = ends[low - 1], ends[low], ends[high - 1], ends[high]
            moves.flips[code, moves.flip_counts[code]] = flip
            moves.flip_counts[code] += 1
            ends = _reversed(ends, low, high)
    return moves


def _extensions(code: int, ends: _Ends) -> Iterator[tuple[int, _Ends]]:
    count = len(ends)
    for rank in range(count // 2 if count < 2 * MAX_MOVE_SIZE else 0):
        for forward, edge in enumerate([(count + 1, count), (count, count + 1)]):
            longer = ends[: 2 * rank + 1] + edge + ends[2 * rank + 1 :]
            move = extend_code.py_func(code, rank, forward), longer  # type: ignore[attr-defined]
            yield move
            yield from _extensions(*move)


def _reconnected(ends: _Ends) -> _Ends:
    """The ends in their order after the move: only some of them, if it closes a cycle early."""
    order: list[int] = []
    end = len(ends) - 1  # the last edge added leads from t0 to here
    while not order or order[-1] != 0:
        order += end, ends[ends.index(end) ^ 1]
        end = order[-1] + (1 if order[-1] % 2 else -1)
    return tuple(order)


@cache
def _shortest_reversals(count: int) -> dict[_Ends, list[tuple[int, int]]]:
    """By breadth-first search, the way to each arrangement of all paths but the last."""
    queue = [tuple(range(count))]
    ways: dict[_Ends, list[tuple[int, int]]] = {queue[0]: []}
    for order in queue:
        for low, high in combinations(range(0, count, 2), 2):
            if (reached := _reversed(order, low, high)) not in ways:
                ways[reached] = [*ways[order], (low, high)]
                queue.append(reached)
    return ways


def _reversed(ends: _Ends, low: int, high: int) -> _Ends:
    return ends[:low] + ends[low:high][::-1] + ends[high:]
