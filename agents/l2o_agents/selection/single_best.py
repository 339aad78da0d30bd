"""The single best solver, which every selector has to beat."""

from collections.abc import Iterator, Mapping

import numpy as np

from l2o_agents.selection.selector import Selector
from l2o_agents.selection.stored import stored_floats
from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.scenarios.table import RunTable


class SingleBest(Selector):
    """Buys nothing, and runs the solver with the best mean on the training instances."""

    def learn(self, table: RunTable) -> None:
        self.mean_losses: Floats = table.losses.mean(axis=0)

    @property
    def needed_columns(self) -> Ints:
        return np.arange(0)

    def losses(self, features: Floats) -> Floats:
        return np.tile(self.mean_losses, (len(features), 1))

    def decide(self) -> Iterator[int]:
        yield int(self.mean_losses.argmin())

    def state(self) -> dict[str, Array]:
        return {"mean_losses": self.mean_losses}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.mean_losses = stored_floats(state, "mean_losses", len(self.menu.solvers))
