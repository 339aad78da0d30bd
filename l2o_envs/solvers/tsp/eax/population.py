"""The tours that breed, and how many of them have each edge."""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Ints, Records
from l2o_envs.core.clock import Clock, charge
from l2o_envs.core.jit import inline, kernel
from l2o_envs.problems.tsp.metrics import Geometry, distance
from l2o_envs.solvers.tsp.distances import distance_ticks
from l2o_envs.solvers.tsp.eax.member import Member, Patch, reorder, toggle
from l2o_envs.solvers.tsp.tour import linked

_EDGE = np.dtype([("head", "i4"), ("frequency", "i4")])


class Population(NamedTuple):
    """The first four fields are those of ``Member``, with a row for each."""

    orders: Ints
    positions: Ints
    links: Ints
    lengths: Floats
    totals: Floats
    merits: Floats  #: of each member's best child, at its last turn
    #: Column i lists the edges from city i to higher ones, up to a frequency of 0. The rows
    #: past the first few are seldom touched, and so take no memory.
    edges: Records


def new_population(size: int, n: int) -> Population:
    """Room for ``size`` tours, each to be filled by ``enrol``."""
    return Population(
        orders=np.empty((size, n), np.int32),
        positions=np.empty((size, n), np.int32),
        links=np.empty((size, n, 2), np.int32),
        lengths=np.empty((size, n, 2)),
        totals=np.empty(size),
        merits=np.empty(size),
        edges=np.zeros((min(2 * size, n) + 1, n), _EDGE),
    )


@inline
def member_at(population: Population, index: int) -> Member:
    """A view of one tour."""
    orders, positions, links, lengths = population[:4]
    return Member(orders[index], positions[index], links[index], lengths[index])


@kernel
def enrol(population: Population, index: int, geometry: Geometry, tour: Ints, clock: Clock) -> None:
    """Fill an empty place with a tour."""
    member, previous, total = member_at(population, index), tour[len(tour) - 1], 0.0
    for place in range(len(tour)):
        city = member.order[place] = tour[place]
        length = distance(geometry, previous, city)
        member.position[city] = place
        member.links[city, 0], member.links[previous, 1] = previous, city
        member.lengths[city, 0] = member.lengths[previous, 1] = length
        _count(population.edges, min(previous, city), max(previous, city), 1)
        previous, total = city, total + length
    population.totals[index] = total
    charge(clock, len(tour) * (14 + distance_ticks(geometry)))


@kernel
def adopt(population: Population, index: int, child: Patch, tour: Ints, clock: Clock) -> None:
    """Put a child in its parent's place, with ``tour`` as room to work in."""
    member = member_at(population, index)
    # All removals come first, so that no column outgrows two edges for each member.
    for change in -1, 1:
        for entry in range(child.size[0]):
            city = child.cities[entry]
            for side in range(2):
                other = member.links[city, side]
                if city < other and not linked(child.links, entry, other):
                    _count(population.edges, city, other, change)
                    population.totals[index] += change * member.lengths[city, side]
        if change < 0:
            toggle(member, child, clock)
    reorder(member, tour, clock)
    charge(clock, 50 * child.size[0])


@inline
def frequency(edges: Records, low: int, high: int) -> int:
    """How many members have the edge from a city to a higher one."""
    return int(edges[_row(edges, low, high), low].frequency)


@inline
def _row(edges: Records, low: int, high: int) -> int:
    """Where an edge is in its column, or else where the column ends."""
    row = 0
    while edges[row, low].frequency and edges[row, low].head != high:
        row += 1
    return row


@kernel
def _count(edges: Records, low: int, high: int, change: int) -> None:
    edge = edges[_row(edges, low, high), low]
    if edge.frequency + change:
        edge.head, edge.frequency = high, edge.frequency + change
    else:
        last = edges[_row(edges, low, -1) - 1, low]
        edge.head, edge.frequency = last.head, last.frequency
        last.frequency = 0
