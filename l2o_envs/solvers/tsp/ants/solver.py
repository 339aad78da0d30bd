"""Ant colony optimisation: ants build tours at random, drawn to the edges of earlier good ones.

The variants are Ant System (Dorigo, Maniezzo and Colorni, 1996), MAX-MIN Ant System (Stuetzle
and Hoos, 2000) and Ant Colony System (Dorigo and Gambardella, 1997). Unlike in the papers,
only candidate edges carry pheromone, the ants of an iteration walk one after another, local
search may be ``focused``, and every variant may restart, after iterations without progress.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from l2o_envs.core.clock import NEVER, Clock
from l2o_envs.core.random import Stream
from l2o_envs.solvers.anytime import Progress
from l2o_envs.solvers.parameters import categorical, numeric, preset
from l2o_envs.solvers.tsp.ants.colony import STATE, VARIANTS, Colony, Rules, forage, restart
from l2o_envs.solvers.tsp.ants.trails import new_trails
from l2o_envs.solvers.tsp.ants.walk import new_ant
from l2o_envs.solvers.tsp.local_search import OR_OPT, TWO_OPT, new_local_search
from l2o_envs.solvers.tsp.preparation import CandidateSolver, Preparation
from l2o_envs.solvers.work import CALL_TICKS, Work, spend

_ANT_SYSTEM, _MAX_MIN, _COLONY_SYSTEM = ({"variant": [variant]} for variant in VARIANTS)


class AntColony(CandidateSolver):
    """All three variants in one configuration space. The defaults are MAX-MIN Ant System's."""

    variant: Literal["ant-system", "max-min", "colony-system"] = categorical(
        "max-min", "The rules by which pheromone changes."
    )
    ants: int = numeric(5, 1, 100, "Tours in an iteration.", log=True)
    alpha: float = numeric(
        1.0, 0.0, 3.0, "The exponent of pheromone.", when={"variant": VARIANTS[:2]}
    )
    beta: float = numeric(3.0, 0.0, 10.0, "The exponent of an edge's inverse length.")
    evaporation: float = numeric(
        0.2, 0.01, 1.0, "The share of pheromone that an iteration replaces (rho).", log=True
    )
    elitism: float = numeric(
        2.0, 0.0, 5.0, "Elitist ants for each ant: they retrace the best tour.", when=_ANT_SYSTEM
    )
    floor: float = numeric(
        0.5, 0.01, 4.0, "n times the least pheromone over the most.", log=True, when=_MAX_MIN
    )
    ramp: int = numeric(
        300,
        1,
        3000,
        "Iterations over which depositing passes from each iteration's best tour to the best yet.",
        log=True,
        when=_MAX_MIN,
    )
    exploitation: float = numeric(
        0.6, 0.0, 1.0, "The chance that a step takes the heaviest edge (q0).", when=_COLONY_SYSTEM
    )
    local_evaporation: float = numeric(
        0.1,
        0.001,
        1.0,
        "The share of an edge's pheromone that a passing ant resets (xi).",
        log=True,
        when=_COLONY_SYSTEM,
    )
    local_search: Literal["none", "2-opt", "3-opt"] = categorical(
        "3-opt", "The moves that improve each ant's tour. 3-opt includes Or-opt."
    )
    focused: bool = categorical(
        True,
        "Whether moves start only from edges that are not in the best tour.",
        when={"local_search": ["2-opt", "3-opt"]},
    )
    restarts: bool = categorical(True, "Whether a stalled colony levels its trails.")
    patience: int = numeric(
        200,
        5,
        3000,
        "Iterations without a better tour before a restart.",
        log=True,
        when={"restarts": [True]},
    )

    def improve(self, prepared: Preparation, rng: Stream, clock: Clock) -> Iterator[Progress]:
        colony = yield from self.new_colony(prepared, rng, clock)
        while True:
            restart(colony, clock)
            yield from spend(clock, 3 * CALL_TICKS)
            while not forage(colony, clock):
                yield None

    def new_colony(self, prepared: Preparation, rng: Stream, clock: Clock) -> Work[Colony]:
        """A colony to ``restart``. It writes its best tours straight into ``prepared.best``."""
        best, candidates = prepared.best, prepared.candidates
        exploiting = self.variant == "colony-system"
        alpha, exploitation = (1.0, self.exploitation) if exploiting else (self.alpha, 0.0)
        trails = yield from new_trails(candidates, alpha, self.beta, clock)
        shape = TWO_OPT if self.local_search == "2-opt" else OR_OPT
        return Colony(
            self._rules(best.length),
            trails,
            new_ant(rng, prepared.tree, trails, exploitation),
            new_local_search(prepared.geometry, candidates, shape),
            leader=np.empty_like(best.cities),
            elite=np.empty_like(best.cities),
            best=best.cities,
            state=np.zeros(1, STATE),
        )

    def _rules(self, first_length: float) -> Rules:
        return Rules(
            VARIANTS.index(self.variant),
            self.ants,
            self.evaporation,
            self.elitism,
            self.floor,
            self.ramp,
            self.local_evaporation,
            patience=self.patience if self.restarts else NEVER,
            improving=self.local_search != "none",
            focused=self.focused,
            first_length=first_length,
        )


@preset(variant="ant-system", ants=10, evaporation=0.3, patience=100)
class AntSystem(AntColony):
    """Every ant deposits pheromone, and elitist ants add more on the best tour."""


class MaxMinAntSystem(AntColony):
    """One good tour deposits pheromone, which stays between two limits."""


@preset(variant="colony-system", ants=10, evaporation=0.1, patience=100)
class AntColonySystem(AntColony):
    """Ants mostly take the heaviest edge and wear it down. Only the best tour deposits."""
