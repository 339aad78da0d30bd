"""A generation: each member in turn is parent A, and its best child takes its place."""

import math
from typing import NamedTuple

from l2o_envs.core.arrays import Ints
from l2o_envs.core.clock import Clock, charge, must_pause
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.random import Stream, shuffle
from l2o_envs.solvers.tsp.eax.cycles import Cycles, find_cycles
from l2o_envs.solvers.tsp.eax.e_sets import (
    BLOCK2,
    MULTIPLE,
    SINGLE,
    ESets,
    Tabu,
    choose_at_random,
    choose_block,
    find_borders,
)
from l2o_envs.solvers.tsp.eax.member import Patch, toggle
from l2o_envs.solvers.tsp.eax.population import Population, adopt, member_at
from l2o_envs.solvers.tsp.eax.selection import Selection, merit
from l2o_envs.solvers.tsp.eax.subtours import Subtours, apply_e_set, merge_subtours

#: A pair has no more children after this much work, so that none keeps the clock waiting.
_PAIR_TICKS = 30_000_000


class Stage(NamedTuple):
    """How children are made and judged."""

    strategy: int
    children: int
    cycles: int  #: in an E-set of the strategy ``MULTIPLE``
    optimism: float  #: what merging is hoped to gain, as a share of the longest edge from B
    tabu: Tabu
    selection: Selection
    threshold: float  #: the merit that a shorter child must reach


class Nursery(NamedTuple):
    """The room in which children are made."""

    rng: Stream
    cycles: Cycles
    e_sets: ESets
    subtours: Subtours
    patches: tuple[Patch, Patch]
    tour: Ints


@kernel
def breed(
    population: Population, turns: Ints, stage: Stage, nursery: Nursery, clock: Clock, done: int
) -> int:
    """Shuffle the members' turns, and mate each with the next."""
    if done == 0:
        shuffle(nursery.rng, turns)
    for turn in range(done, len(turns)):
        index = turns[turn]
        winner = _mate(population, index, turns[turn + 1 - len(turns)], stage, nursery, clock)
        if winner >= 0:
            adopt(population, index, nursery.patches[winner], nursery.tour, clock)
        if must_pause(clock):
            return turn + 1
    return len(turns)


@kernel
def _mate(
    population: Population, index: int, mate: int, stage: Stage, nursery: Nursery, clock: Clock
) -> int:
    """Return which patch holds the best child of two members, or -1 if none is wanted."""
    a, b = member_at(population, index), member_at(population, mate)
    rng, cycles, e_sets, subtours, patches, _ = nursery
    deadline = clock.meter[0].ticks + _PAIR_TICKS
    wanted = stage.children if stage.strategy == SINGLE else len(cycles.spans)
    count, complete = find_cycles(cycles, a, b, wanted, rng, clock)
    if complete and count == 1:  # the only child would be B
        count = 0
    if stage.strategy == BLOCK2 and count:
        find_borders(e_sets, cycles, count, a, clock)
    winner, highest = -1, -math.inf
    charge(clock, 150)
    for child in range(min(stage.children, count)):
        if clock.meter[0].ticks > deadline:
            break
        e_set = e_sets.chosen[: _choose_e_set(stage, nursery, count, child, clock)]
        gain = hope = 0.0
        for cycle in e_set:
            gain += cycles.spans[cycle].gain
            hope = max(hope, stage.optimism * cycles.spans[cycle].longest)
        if gain + hope < 0 or (complete and len(e_set) == count):  # the latter would be B
            continue
        spare = int(winner == 0)
        patch = patches[spare]
        cuts = apply_e_set(subtours, a, patch, cycles, e_set, clock)
        if merge_subtours(subtours, a, patch, cuts, gain, hope, clock):
            rating = merit(stage.selection, population.edges, a, patch, b, clock)
            if rating > highest:
                winner, highest = spare, rating
        toggle(a, patch, clock)
        charge(clock, 110)
    population.merits[index] = highest
    return -1 if 0 < highest < stage.threshold else winner


@inline
def _choose_e_set(stage: Stage, nursery: Nursery, count: int, child: int, clock: Clock) -> int:
    rng, e_sets = nursery.rng, nursery.e_sets
    if stage.strategy == SINGLE:
        e_sets.chosen[0] = child
        return 1
    if stage.strategy == BLOCK2:
        return choose_block(e_sets, nursery.cycles, count, child, stage.tabu, rng, clock)
    share = min(stage.cycles / count, 0.5) if stage.strategy == MULTIPLE else 0.5
    return choose_at_random(e_sets, count, share, rng, clock)
