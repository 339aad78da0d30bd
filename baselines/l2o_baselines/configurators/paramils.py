"""ParamILS: iterated local search that changes one parameter at a time (Hutter et al., 2009)."""

import math
from itertools import islice
from typing import Literal

from l2o_baselines.configurators.configurator import Configurator
from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.configurators.paramils_focus import Focus
from l2o_baselines.configurators.paramils_grid import Grid
from l2o_baselines.search import Search
from l2o_envs.core.arrays import Floats
from l2o_envs.solvers.parameters import categorical, numeric

#: After this many local searches in a row that need no run, the grid has been used up.
_PATIENCE = 50


class ParamILS(Configurator):
    """FocusedILS with adaptive capping, on a grid that contains the default.

    Departures from the paper: ``width`` neighbours are compared side by side, and the best that
    wins is taken. A tie is no win. A winner gets ``bonus`` runs for each comparison, where the
    paper gives one. A parameter that becomes active again has its default.
    """

    values: int = numeric(5, 2, 33, "Values of a number, besides its default.", log=True)
    samples: int = numeric(10, 0, 100, "Random configurations tried before the first search.")
    perturbation: int = numeric(3, 1, 20, "Random moves between local searches.", log=True)
    restart: float = numeric(0.01, 0.0, 1.0, "The chance of a restart after each.")
    bonus: float = numeric(1.0, 0.01, 2.0, "A winner's runs for each comparison.", log=True)
    capping: Literal["aggressive", "trajectory-preserving", "none"] = categorical(
        "aggressive", "Whether runs stop when they have lost, and also far behind the incumbent."
    )
    multiplier: float = numeric(
        2.0, 1.0, 10.0, "How far, as a factor.", log=True, when={"capping": ["aggressive"]}
    )
    width: int = numeric(4, 1, 256, "Neighbours that run side by side.", log=True)

    def search(self, ledger: Ledger) -> Search[None]:
        grid = Grid(ledger.space, self.values, ledger.rng)
        multiplier = self.multiplier if self.capping == "aggressive" else math.inf
        focus = Focus(ledger, self.bonus, self.capping != "none", multiplier)
        start = yield from focus.best_of(list(grid.sample(self.samples)), ledger.incumbent)
        optimum = yield from self._descend(
            grid, focus, ledger.incumbent if start is None else start
        )
        idle = 0
        while idle < _PATIENCE:
            before, point = ledger.runs, optimum
            for _ in range(self.perturbation):
                point = next(grid.neighbors(point, set()), point)
            point = yield from self._descend(grid, focus, point)
            if (yield from focus.best_of([point], optimum)) is not None:
                optimum = point
            idle = 0 if ledger.runs > before else idle + 1
            if idle or ledger.rng.random() < self.restart:
                optimum = next(iter(grid.sample(1)), optimum)

    def _descend(self, grid: Grid, focus: Focus, point: Floats) -> Search[Floats]:
        """Move to a better neighbour until there is none. No configuration is tried twice."""
        seen: set[bytes] = set()
        neighbors = grid.neighbors(point, seen)
        while batch := list(islice(neighbors, self.width)):
            if (winner := (yield from focus.best_of(batch, point))) is not None:
                point, neighbors = winner, grid.neighbors(winner, seen)
        return point
