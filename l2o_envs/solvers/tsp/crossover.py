"""Generalised partition crossover (Whitley, Hains and Howe, 2009; Tinos et al., 2020).

Without their common edges, two tours fall into components. Where both pair a component's
entries and exits alike, either one's paths through it fit into the other. So both take the
shorter paths, which can free the components around it for the next round.
"""

from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Ints, Records
from l2o_envs.core.clock import Clock, charge
from l2o_envs.core.jit import inline, kernel
from l2o_envs.problems.tsp.metrics import Geometry, distance
from l2o_envs.solvers.tsp.construction import follow_links
from l2o_envs.solvers.tsp.distances import distance_ticks
from l2o_envs.solvers.tsp.tour import linked
from l2o_envs.solvers.work import CALL_TICKS, Work, spend

_ROUNDS = 8
_COMMON = -1
_COMPONENT = np.dtype([("excess", "f8"), ("fits", "?")], align=True)


class _Parent(NamedTuple):
    cities: Ints
    links: Ints
    mates: Ints  #: for a city where the tour enters or leaves a component, the path's other end


def partition_crossover(geometry: Geometry, one: Ints, other: Ints, clock: Clock) -> Work[Ints]:
    """A tour of the parents' edges that is no longer than either."""
    n = len(one)
    first, second = (
        _Parent(cities.copy(), np.empty((n, 2), np.int64), np.empty(n, np.int64))
        for cities in (one, other)
    )
    labels, stack, components = (
        np.empty(n, np.int64),
        np.empty(n, np.int64),
        np.empty(n, _COMPONENT),
    )
    for _ in range(_ROUNDS):
        changed, excess = _exchange(geometry, first, second, labels, stack, components, clock)
        yield from spend(clock, CALL_TICKS)
        if not changed:
            break
    return second.cities if excess > 0 else first.cities


@kernel
def _exchange(
    geometry: Geometry,
    first: _Parent,
    second: _Parent,
    labels: Ints,
    stack: Ints,
    components: Records,
    clock: Clock,
) -> tuple[bool, float]:
    """One round. Returns whether it changed a tour, and how much longer the first one is."""
    for parent in first, second:
        previous = parent.cities[len(labels) - 1]
        for city in parent.cities:
            parent.links[city, 0], parent.links[previous, 1] = previous, city
            labels[city], parent.mates[city], previous = _COMMON, -1, city
    for city in range(len(labels)):
        if labels[city] == _COMMON and _differs(first.links, second.links, city):
            components[city].fits = True
            components[city].excess = _flood(geometry, first, second, city, labels, stack, clock)
    for parent in first, second:
        _pair_ends(parent, labels)
    for city, label in enumerate(labels):
        if label != _COMMON and first.mates[city] != second.mates[city]:
            components[label].fits = False
    changed, excess = False, 0.0
    for city, label in enumerate(labels):
        if label != _COMMON and components[label].fits:
            longer, shorter = (first, second) if components[label].excess > 0 else (second, first)
            for side in range(2):
                longer.links[city, side] = shorter.links[city, side]
            changed = True
        elif label == city:
            excess += components[label].excess
    for parent in first, second:
        follow_links(parent.links, 0, parent.cities)
    charge(clock, 26 * len(labels))
    return changed, excess


@inline
def _differs(one: Ints, other: Ints, city: int) -> bool:
    return not (linked(one, city, other[city, 0]) and linked(one, city, other[city, 1]))


@kernel
def _flood(
    geometry: Geometry,
    first: _Parent,
    second: _Parent,
    label: int,
    labels: Ints,
    stack: Ints,
    clock: Clock,
) -> float:
    """Label the component of a city with that city, and weigh the parents' edges in it."""
    labels[label], stack[0], top, excess = label, label, 1, 0.0
    while top:
        top -= 1
        city = stack[top]
        for own, others, sign in (
            (first.links, second.links, 0.5),
            (second.links, first.links, -0.5),
        ):
            for neighbor in own[city, 0], own[city, 1]:
                if not linked(others, city, neighbor):
                    excess += sign * distance(geometry, city, neighbor)
                    charge(clock, 12 + distance_ticks(geometry))
                    if labels[neighbor] == _COMMON:
                        labels[neighbor], stack[top] = label, neighbor
                        top += 1
    return excess


@kernel
def _pair_ends(parent: _Parent, labels: Ints) -> None:
    """Go round twice, since the path at the tour's start is seen whole only the second time."""
    entry = last = -1
    for _ in range(2):
        for city in parent.cities:
            if labels[city] == _COMMON:
                continue
            if last >= 0 and labels[city] != labels[last]:
                if entry >= 0:
                    parent.mates[entry], parent.mates[last] = last, entry
                entry = city
            last = city
