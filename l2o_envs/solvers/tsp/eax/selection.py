"""Which child replaces its parent: the one that gains most for the diversity that it costs."""

import math
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Ints, Records
from l2o_envs.core.clock import Clock, charge
from l2o_envs.core.jit import inline, kernel
from l2o_envs.solvers.tsp.eax.member import Member, Patch
from l2o_envs.solvers.tsp.eax.population import frequency
from l2o_envs.solvers.tsp.tour import linked

RULES = ("entropy", "distance", "greedy")
_ENTROPY, _DISTANCE, _GREEDY = range(3)
#: A gain this small beside the edges that make it up may be rounding.
_ROUNDING = 1e-13
#: The cost of a child that loses no diversity, which puts it before all that lose some.
_FREE = 1e-9
#: Entropy is counted in whole units of this, so that the last bits of ``log`` decide nothing.
_ENTROPY_UNIT = 2.0**-24


class Selection(NamedTuple):
    """A rule, and the entropy of an edge by its frequency."""

    rule: int
    accept_ties: bool
    entropies: Ints


def new_selection(rule: str, accept_ties: bool, size: int) -> Selection:
    """The selection for a population of some size."""
    shares = np.arange(1, size + 1) / size
    entropies = np.append(0, np.rint(-shares * np.log(shares) / _ENTROPY_UNIT))
    return Selection(RULES.index(rule), accept_ties, entropies.astype(np.int64))


@kernel
def merit(
    selection: Selection, edges: Records, child: Member, parent: Patch, b: Member, clock: Clock
) -> float:
    """Rate a child: above 0 if it is shorter than its parent, and minus infinity if unwanted.

    A child of the same length that adds entropy may get a finite merit below 0.
    """
    gain, scale, exact, entropy, distance = 0.0, 0.0, True, 0, 0
    for entry in range(parent.size[0]):
        city = parent.cities[entry]
        for side in range(2):
            for other, length, change in (
                (parent.links[entry, side], parent.lengths[entry, side], -1),
                (child.links[city, side], child.lengths[city, side], 1),
            ):
                shared = linked(parent.links, entry, other) & linked(child.links, city, other)
                if (city < other) & (not shared):
                    count = frequency(edges, city, other)
                    entropy += selection.entropies[count + change] - selection.entropies[count]
                    distance -= change * linked(b.links, city, other)
                    gain, exact = _add(gain, -change * length, exact)
                    scale += length
    charge(clock, 30 * parent.size[0])
    if gain <= _ROUNDING * scale:
        # A tie by rounding may be a loss, which would be won back and lost again for ever.
        welcome = selection.accept_ties and exact and gain >= 0 and entropy > 0
        return -1 / entropy if welcome else -math.inf
    if selection.rule == _GREEDY:
        return gain
    return gain / max(-(entropy if selection.rule == _ENTROPY else distance), _FREE)


@inline
def _add(total: float, term: float, exact: bool) -> tuple[float, bool]:
    """The new total, and whether rounding has still lost nothing."""
    result = total + term
    return result, exact & (result - total == term) & (result - term == total)
