"""A binary heap of vertices by key, and among equal keys by age."""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.jit import inline, kernel


class Heap(NamedTuple):
    """The vertices in heap order, and for each vertex its place or -1, its key and its stamp."""

    vertices: Ints
    size: Ints
    places: Ints
    keys: Floats
    stamps: Ints


def new_heap(n: int) -> Heap:
    """An empty heap for the vertices below n."""
    vertices, size, stamps = (np.zeros(length, np.int64) for length in (n, 1, n))
    return Heap(vertices, size, np.full(n, -1), np.zeros(n), stamps)


@kernel
def put(heap: Heap, vertex: int, key: float) -> None:
    """Add a vertex, or change its key."""
    place, heap.keys[vertex] = heap.places[vertex], key
    if place < 0:
        place = heap.size[0]
        heap.size[0] += 1
    while place and _before(heap, vertex, heap.vertices[(place - 1) // 2]):
        _seat(heap, heap.vertices[(place - 1) // 2], place)
        place = (place - 1) // 2
    _sink(heap, vertex, place)


@kernel
def pop(heap: Heap) -> int:
    """Take the first vertex out."""
    first: int = heap.vertices[0]
    heap.size[0] -= 1
    _sink(heap, heap.vertices[heap.size[0]], 0)
    heap.places[first] = -1
    return first


@kernel
def _sink(heap: Heap, vertex: int, place: int) -> None:
    vertices, size = heap.vertices, heap.size[0]
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and _before(heap, vertices[child + 1], vertices[child])
        if not _before(heap, vertices[child], vertex):
            break
        _seat(heap, vertices[child], place)
        place = child
    _seat(heap, vertex, place)


@inline
def _before(heap: Heap, first: int, second: int) -> bool:
    key, other = heap.keys[first], heap.keys[second]
    return bool((key < other) | ((key == other) & (heap.stamps[first] < heap.stamps[second])))


@inline
def _seat(heap: Heap, vertex: int, place: int) -> None:
    heap.vertices[place], heap.places[vertex] = vertex, place
