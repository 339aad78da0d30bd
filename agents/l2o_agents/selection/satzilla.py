"""SATzilla (Xu et al., 2012): presolvers, then a vote among cost-sensitive forests, or a backup.

The presolvers are a greedy schedule, where the paper searches over two of them, and the solvers
that take part are picked by what they add to the oracle, not by validating each subset.
"""

from collections.abc import Iterator, Mapping
from math import comb

import numpy as np
from pydantic import Field

from l2o_agents.selection.estimators import seeds
from l2o_agents.selection.featured import FeatureSettings
from l2o_agents.selection.predictors import Forests, Predictor, tally
from l2o_agents.selection.schedules import presolving_schedule
from l2o_agents.selection.stored import (
    prefixed,
    presolver_arrays,
    section,
    stored_indices,
    stored_presolvers,
)
from l2o_agents.selection.supervised import Supervised, pair_differences, shortlist
from l2o_envs.core.arrays import Array, Floats
from l2o_envs.core.forest import grow_forest
from l2o_envs.scenarios.table import RunTable

#: A group is cheap if, on 19 instances in 20, it costs at most this share of ``feature_budget``.
_CHEAP = 0.1


class SATzillaSettings(FeatureSettings):
    """The forests, and the shares of the cutoff that may go before the chosen solver starts.

    Attributes
    ----------
    trees
        In the forest of each pair of solvers.
    shortlist
        The most solvers to vote on: the work grows with its square.
    presolving
        The share for the presolvers together.
    feature_budget
        The backup solver runs if the cheap features foretell that all would cost more.
    """

    trees: int = Field(99, ge=1)
    shortlist: int = Field(10, ge=2)
    presolving: float = Field(0.1, ge=0, le=1)
    feature_budget: float = Field(0.1, gt=0, le=1)


class SATzilla(Supervised):
    """Tries the presolvers, buys the features, and runs the solver that wins most pairs.

    The backup solver runs instead where most features are missing, or look too costly.

    Attributes
    ----------
    presolvers
        A solver and a slice's level for each.
    cheap
        The groups that are bought first, for ``cost_warning`` to judge the others by.
    """

    settings_type = SATzillaSettings

    def learn_model(self, inputs: Floats, table: RunTable) -> None:
        self.contenders = shortlist(table.losses, self.settings.shortlist)
        self.presolvers: list[tuple[int, int]] = []
        if len(self.contenders) < 2:
            self.drop_model()
            return
        costly = self._learn_costs(inputs, table)
        troubled = costly | self._failed(table.features)
        left = np.ones(len(table), bool)
        if table.menu.cutoff and self.settings.presolving:
            afterwards = self._held_out_times(inputs, table, troubled, costly)
            self.presolvers = presolving_schedule(
                table, afterwards, budget=self.settings.presolving
            )
        for solver, level in self.presolvers:
            left &= (table.performance[:, solver] > table.menu.slices[level]).any(axis=1)
        self.backup = self._best_on(table, left & troubled)
        self.predictor = self._voters(inputs, table, left & ~troubled, self.settings.trees)

    def _learn_costs(self, inputs: Floats, table: RunTable) -> Array:
        """Learn to foretell where the features cost too much, and mark those instances."""
        menu = table.menu
        budget = self.settings.feature_budget * (menu.cutoff or np.inf)
        usual = [np.quantile(_cost(table, menu.needed([group])), 0.95) for group in self.groups]
        cheap = np.array(self.groups)[np.array(usual) <= _CHEAP * budget]
        self.cheap, self.cost_warning = menu.needed(cheap), None
        costly: Array = _cost(table, self.groups) > budget
        if costly.any() and (known := self._cheap_inputs(inputs)).size:
            forest = grow_forest(known, costly, trees=self.settings.trees, seed=self.seed)
            self.cost_warning = Predictor(Forests(forest))
        return costly

    def _cheap_inputs(self, inputs: Floats) -> Floats:
        return inputs[:, np.isin(self.needed_columns, self.menu.columns(self.cheap))]

    def _failed(self, features: Floats) -> Array:
        failed: Array = np.isnan(features[:, self.needed_columns]).mean(axis=1) > 0.5
        return failed

    def _best_on(self, table: RunTable, rows: Array) -> int:
        return int(self.untied(table.losses[rows].sum(axis=0)).argmin())

    def _voters(self, inputs: Floats, table: RunTable, rows: Array, trees: int) -> Predictor:
        """For each pair, whether the first is better. An instance weighs what is at stake."""
        differences = pair_differences(table.losses[:, self.contenders]).T
        forests = []
        for difference, seed in zip(differences, seeds(self.seed, len(differences)), strict=True):
            stakes = np.abs(difference) / np.abs(difference).max()
            weights = stakes * rows if stakes[rows].any() else stakes
            forest = grow_forest(inputs, difference < 0, weights=weights, trees=trees, seed=seed)
            forests.append(Forests(forest))
        return Predictor(*forests)

    def _held_out_times(
        self, inputs: Floats, table: RunTable, troubled: Array, costly: Array
    ) -> Floats:
        """What each run would take without presolvers, by small forests that have not seen it."""
        half = np.random.default_rng(self.seed).permutation(len(table)) % 2 == 0
        choices = np.full(len(table), self._best_on(table, troubled))
        for seen in half, ~half:
            voters = self._voters(inputs, table, seen & ~troubled, self.settings.trees // 4 + 1)
            if (unseen := ~seen & ~troubled).any():
                choices[unseen] = self.contenders[
                    self.contest(voters(inputs[unseen])).argmin(axis=1)
                ]
        spared = costly & (self.cost_warning is not None)
        costs = np.where(spared, _cost(table, self.cheap), _cost(table, self.groups))
        runs = table.performance[np.arange(len(table)), choices]
        presolved = table.presolved[:, self.groups].any(axis=1, keepdims=True)
        times: Floats = costs[:, None] + np.where(presolved, 0, runs)
        return times

    def outputs(self) -> int:
        return comb(len(self.contenders), 2)

    def contest(self, outputs: Floats) -> Floats:
        """Minus the votes. Among equals, the shares of the trees decide."""
        first_wins = outputs > 0.5
        shares = tally(outputs, 1 - outputs) / len(self.contenders)
        return -(tally(first_wins, ~first_wins) + shares)

    def losses(self, features: Floats) -> Floats:
        losses = super().losses(features)
        if self.has_model:
            failed = self._failed(features)
            losses[failed, self.backup] = losses[failed].min(axis=1) - 1
        return losses

    def decide(self) -> Iterator[int]:
        if self.has_model:
            yield from (self.menu.try_for(*presolver) for presolver in self.presolvers)
            if self.cost_warning is not None:
                yield from map(self.menu.buy, self.cheap)
                known = self._cheap_inputs(self.scaling(self.seen_features))
                if not self.seen["bought"][self.groups].all() and self.cost_warning(known) > 0.5:
                    yield self.backup
        yield from super().decide()

    def model_state(self) -> dict[str, Array]:
        warning = prefixed("warning", self.cost_warning.state()) if self.cost_warning else {}
        own = {"backup": np.array([self.backup]), "cheap": np.array(self.cheap, int)}
        return super().model_state() | warning | presolver_arrays(self.presolvers) | own

    def restore_model(self, state: Mapping[str, Array], width: int) -> None:
        super().restore_model(state, width)
        menu, self.cost_warning = self.menu, None
        self.presolvers = stored_presolvers(state, menu)
        self.backup = stored_indices(state, "backup", 1, below=len(menu.solvers)).item()
        self.cheap = stored_indices(state, "cheap", None, below=len(menu.groups)).tolist()
        if warning := section("warning", state):
            known = self._cheap_inputs(np.zeros((1, width)))
            self.cost_warning = Predictor.restored(warning, known.size, 1)


def _cost(table: RunTable, groups: list[int]) -> Floats:
    costs: Floats = table.feature_costs[:, groups].sum(axis=1)
    return costs
