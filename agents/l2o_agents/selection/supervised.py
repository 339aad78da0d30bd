"""The three plain ways to make selection a supervised problem (Kotthoff, 2014)."""

from collections.abc import Mapping
from math import comb
from typing import Literal

import numpy as np
from pydantic import Field

from l2o_agents.selection.estimators import EstimatorSettings, classifier, regressors
from l2o_agents.selection.featured import FeatureSelector, log_losses
from l2o_agents.selection.predictors import Predictor, tally
from l2o_agents.selection.stored import stored_indices
from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.table import RunTable


class Supervised(FeatureSelector):
    """Lets a predictor decide among some of the solvers.

    Attributes
    ----------
    contenders
        Those solvers. All others rank behind them.
    """

    contenders: Ints
    predictor: Predictor

    def outputs(self) -> int:
        """How many outputs the predictor has."""
        return len(self.contenders)

    def contest(self, outputs: Floats) -> Floats:
        """From the predictor's outputs, a number for each contender, lowest best."""
        return outputs

    def model_losses(self, inputs: Floats) -> Floats:
        own = self.contest(self.predictor(inputs))
        behind = np.abs(own).max(axis=1, keepdims=True) + 1
        losses: Floats = np.tile(behind, len(self.menu.solvers))
        losses[:, self.contenders] = own
        return losses

    def model_state(self) -> dict[str, Array]:
        return {"contenders": self.contenders, **self.predictor.state()}

    def restore_model(self, state: Mapping[str, Array], width: int) -> None:
        self.contenders = stored_indices(state, "contenders", None, below=len(self.menu.solvers))
        if len(self.contenders) < 2:
            raise InputError("contenders must hold at least two solvers")
        self.predictor = Predictor.restored(state, width, self.outputs())


class RegressionSettings(EstimatorSettings):
    """``target`` is PAR10's logarithm, or PAR10 itself. Qualities are always taken as they are."""

    target: Literal["log", "plain"] = "log"


class Regression(Supervised):
    """Predicts each solver's cost, and runs the cheapest."""

    settings_type = RegressionSettings

    def learn_model(self, inputs: Floats, table: RunTable) -> None:
        self.contenders = np.arange(len(self.menu.solvers))
        self.predictor = regressors(
            self.settings, inputs, _targets(self.settings, table), self.seed
        )


class Classification(Supervised):
    """Predicts the best solver. An instance weighs what a random choice would lose on it."""

    settings_type = EstimatorSettings

    def learn_model(self, inputs: Floats, table: RunTable) -> None:
        regrets = table.losses - table.losses.min(axis=1, keepdims=True)
        weights = regrets.mean(axis=1)
        matters = weights > 0
        best = self.untied(regrets[matters]).argmin(axis=1)
        self.contenders, labels = np.unique(best, return_inverse=True)
        if len(self.contenders) < 2:
            self.drop_model()
            return
        rows = inputs[matters], labels, weights[matters]
        self.predictor = classifier(self.settings, *rows, self.seed)

    def contest(self, outputs: Floats) -> Floats:
        return -outputs


class PairwiseSettings(RegressionSettings):
    """``shortlist`` is the most solvers to compare: the work grows with its square."""

    shortlist: int = Field(8, ge=2)


class PairwiseRegression(Supervised):
    """Predicts how much each two solvers differ, and runs the one with the best sum."""

    settings_type = PairwiseSettings

    def learn_model(self, inputs: Floats, table: RunTable) -> None:
        self.contenders = shortlist(table.losses, self.settings.shortlist)
        if len(self.contenders) < 2:
            self.drop_model()
            return
        differences = pair_differences(_targets(self.settings, table)[:, self.contenders])
        self.predictor = regressors(self.settings, inputs, differences, self.seed)

    def outputs(self) -> int:
        return comb(len(self.contenders), 2)

    def contest(self, outputs: Floats) -> Floats:
        return tally(outputs, -outputs)


def shortlist(losses: Floats, most: int) -> Ints:
    """Solvers added one at a time, each the one that helps the oracle most, while any helps."""
    chosen: list[int] = []
    oracle = np.full((len(losses), 1), np.inf)
    while len(chosen) < most and (losses < oracle).any():
        totals = np.minimum(losses, oracle).sum(axis=0)
        chosen.append(int(np.where((losses < oracle).any(axis=0), totals, np.inf).argmin()))
        oracle = np.minimum(oracle, losses[:, chosen[-1:]])
    return np.array(chosen)


def pair_differences(losses: Floats) -> Floats:
    """For each pair of columns, in the order that ``tally`` takes: the first less the second."""
    first, second = np.triu_indices(losses.shape[1], 1)
    return losses[:, first] - losses[:, second]


def _targets(settings: RegressionSettings, table: RunTable) -> Floats:
    """Losses on the scale that SVMs and networks expect. One scale for all keeps their order."""
    losses = log_losses(table) if settings.target == "log" else table.losses
    targets: Floats = (losses - losses.mean()) / (losses.std() or 1)
    return targets
