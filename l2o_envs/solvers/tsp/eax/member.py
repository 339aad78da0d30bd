"""A tour of the population, and the patches that turn it into a child and back.

A child is made in its parent's own links, while the parent's order and positions stay as they
are. So making, judging and dropping it take time in proportion to the edges that change.
"""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.clock import Clock, charge
from l2o_envs.core.jit import inline, kernel
from l2o_envs.solvers.tsp.tour import linked


class Member(NamedTuple):
    """A tour, as a sequence and as a graph."""

    order: Ints
    position: Ints
    links: Ints  #: each city's two neighbours, in no order
    lengths: Floats  #: of the edges to those


class Patch(NamedTuple):
    """Other links for a few cities: a child's or, while the child is in, the parent's."""

    cities: Ints
    links: Ints
    lengths: Floats
    size: Ints
    saved: Array  #: by city, while a child is being made


def new_patch(n: int) -> Patch:
    """An empty patch with room for every city."""
    cities, links = np.empty(n, np.int32), np.empty((n, 2), np.int32)
    return Patch(cities, links, np.empty((n, 2)), np.zeros(1, np.int64), np.zeros(n, np.bool_))


@inline
def relink(member: Member, patch: Patch, city: int, old: int, new: int, length: float) -> None:
    """Replace one neighbour of a city, whose first links the patch keeps."""
    if not patch.saved[city]:
        entry = patch.size[0]
        patch.cities[entry], patch.saved[city], patch.size[0] = city, True, entry + 1
        for side in range(2):
            patch.links[entry, side] = member.links[city, side]
            patch.lengths[entry, side] = member.lengths[city, side]
    side = int(member.links[city, 1] == old)
    member.links[city, side], member.lengths[city, side] = new, length


@kernel
def toggle(member: Member, patch: Patch, clock: Clock) -> None:
    """Exchange the links in a patch with the tour's: the child goes out, or comes in."""
    links, lengths = member.links, member.lengths
    for entry in range(patch.size[0]):
        city = patch.cities[entry]
        patch.saved[city] = False
        for side in range(2):
            here, there = (city, side), (entry, side)
            links[here], patch.links[there] = patch.links[there], links[here]
            lengths[here], patch.lengths[there] = patch.lengths[there], lengths[here]
    charge(clock, 4 * patch.size[0])


@kernel
def reorder(member: Member, tour: Ints, clock: Clock) -> None:
    """Bring the order and positions into line with the links, by way of ``tour``."""
    order, position, links, _ = member
    n, count, previous, city = len(order), 0, links[0, 1], 0
    while count < n:
        tour[count] = city
        count += 1
        previous, city = city, links[city, 0] + links[city, 1] - previous
        step = position[city] - position[previous]
        if abs(step) == 1:
            # Along an unchanged path, the next city is known without waiting for the links.
            place = position[city] + step
            while count < n and 0 <= place < n and linked(links, city, order[place]):
                tour[count] = city
                previous, city, place, count = city, order[place], place + step, count + 1
    for place in range(n):
        order[place], position[tour[place]] = tour[place], place
    charge(clock, 5 * n // 2)
