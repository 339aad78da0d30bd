"""The default selector: presolve, buy the features that pay, then follow a schedule of its own.

A forest finds the training instances that are like the new one, and the schedule minimises the
PAR10 of their runs in the time that is left. Which features to buy, and the slices to try before
paying for them, are settled on training instances that the trees did not see.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import Literal

import numpy as np
from pydantic import Field

from l2o_agents.selection.featured import FeatureSettings, Scaling, most_telling
from l2o_agents.selection.planning import best_schedule, log_times
from l2o_agents.selection.schedules import presolving_schedule
from l2o_agents.selection.selector import Selector
from l2o_agents.selection.similarity import Similarity
from l2o_agents.selection.stored import (
    presolver_arrays,
    stored_floats,
    stored_indices,
    stored_presolvers,
)
from l2o_envs.core.arrays import Array, Floats, Ints, Observation
from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.attempt import Attempt, Trial
from l2o_envs.scenarios.menu import Menu, squash
from l2o_envs.scenarios.scenario import PENALTY
from l2o_envs.scenarios.table import RunTable

#: The most instances on which sets of feature groups are compared.
JUDGED = 2000


class AutoSettings(FeatureSettings):
    """How much work goes into a fit and a decision.

    Attributes
    ----------
    groups
        ``"select"`` compares ever cheaper sets of them, on instances that the trees did not see.
    samples
        The runs that are drawn to plan one instance's schedule.
    """

    groups: Literal["default", "all", "select"] | tuple[str, ...] = "select"
    trees: int = Field(180, ge=30, le=10_000)
    samples: int = Field(1024, ge=16, le=100_000)


class Auto(Selector):
    """Plans a schedule for each instance, from the runs of those that a forest finds alike.

    Attributes
    ----------
    presolvers
        The slices that come first, as (solver, level).
    groups
        Those that it then buys, by their place in the menu.
    scheduling
        False if it commits at once: solvers are judged by quality, or the single best one did
        clearly better on the held-out instances.
    """

    settings_type = AutoSettings

    def learn(self, table: RunTable) -> None:
        cutoff, results = table.menu.cutoff, table.penalised
        # Large qualities that differ little would be all the same in float32.
        self._remember(results / cutoff if cutoff else results - results[:, :1, :1])
        rows = np.linspace(0, len(table) - 1, min(len(table), JUDGED)).astype(int)
        named = self.settings.named_groups(table.menu)
        options = _group_options(table) if named is None else [named]
        losses = self._learn_with(table, options[0], rows)
        for done, groups in enumerate(options[1:], 1):
            self.watch(done / len(options))
            rival = copy(self)
            if _beats(cheaper := rival._learn_with(table, groups, rows), losses, errors=0.5):
                losses = cheaper
                vars(self).update(vars(rival))
        if _beats(table.losses[rows, table.single_best], losses, errors=1):
            self._learn_model(table, [], scheduling=False)

    def _remember(self, results: Floats) -> None:
        """Keep the penalised results, as shares of the cutoff or as differences of quality."""
        self.results = results.astype(np.float32)
        self._losses = self.menu.losses(self.results.mean(axis=2, dtype=float))
        self._times = np.where(self.results < PENALTY, self.results, np.inf)
        self._solvable = np.isfinite(self._times).any(axis=(1, 2))

    def _learn_model(self, table: RunTable, groups: list[int], *, scheduling: bool) -> Array:
        """Fit to some groups. Return, by instance, which trees did not see it."""
        features = squash(table.features)
        self.groups, self.scaling = groups, Scaling.of(features, table.menu.columns(groups))
        if (keep := self.settings.keep) and keep < len(self.needed_columns):
            kept = self.needed_columns[most_telling(self.scaling(features), table, keep, self.seed)]
            self.groups, self.scaling = table.menu.groups_with(kept), Scaling.of(features, kept)
        self.presolvers: list[tuple[int, int]] = []
        self.scheduling = scheduling
        self.similarity, unseen = Similarity.grown(
            self.scaling(features), _targets(table), self.settings.trees, self.seed
        )
        return unseen

    def _learn_with(self, table: RunTable, groups: list[int], rows: Ints) -> Floats:
        """Fit with presolvers, and return the losses on some instances, each one held out."""
        menu = table.menu
        unseen = self._learn_model(table, groups, scheduling=menu.cutoff is not None)
        judged, buying, plans = table.subset(rows), list(map(menu.buy, self.groups)), []
        for row in rows.tolist():
            leaves = self.similarity.leaves[row, unseen[row]]
            weights = self.similarity.weights(leaves, row if len(table) > 1 else -1)
            seen = Attempt(Trial(table, row)).follow(buying).observation()
            plans.append(buying + self._plan(menu, weights, seen, self.settings.samples // 4))
        objectives = _objectives(judged, plans)
        if menu.cutoff:
            # Whatever else a presolver could gain, the instance's own schedule gains better.
            price = float(table.feature_costs[:, self.groups].sum(axis=1).mean()) / menu.cutoff
            self.presolvers = presolving_schedule(judged, objectives, budget=min(2 * price, 0.1))
        if first := [menu.try_for(*each) for each in self.presolvers]:
            objectives = _objectives(judged, [first + plan for plan in plans])
        return menu.losses(objectives.mean(axis=1))

    def _plan(self, menu: Menu, weights: Floats, seen: Observation, samples: int) -> list[int]:
        """The remaining actions, given the training instances' weights."""
        if self.scheduling and menu.cutoff and self.menu.cutoff:
            times = self._times
            if menu.cutoff != self.menu.cutoff:
                times = times * (self.menu.cutoff / menu.cutoff)
            spent, hopeful = 1 - seen["remaining"].item(), weights * self._solvable
            if schedule := best_schedule(times, hopeful, seen["tried"], spent, samples):
                slices, last = schedule
                return [*(menu.try_for(*each) for each in slices), last]
        return [int(self._expected(weights).argmin())]

    def _expected(self, weights: Floats) -> Floats:
        expected: Floats = (weights[:, None] * self._losses).sum(axis=0)
        return expected

    def _weights(self, features: Floats) -> Iterator[Floats]:
        return map(self.similarity.weights, self.similarity.forest.leaves(self.scaling(features)))

    @property
    def needed_columns(self) -> Ints:
        return self.scaling.columns

    def losses(self, features: Floats) -> Floats:
        expected = [self._expected(weights) for weights in self._weights(features)]
        return np.reshape(expected, (-1, len(self.menu.solvers))) * (self.menu.cutoff or 1)

    def decide(self) -> Iterator[int]:
        menu = self.offered
        if not self.seen["bought"][self.groups].all():
            yield from (menu.try_for(*each) for each in self.presolvers)
            yield from map(menu.buy, self.groups)
        (weights,) = self._weights(self.seen_features)
        yield from self._plan(menu, weights, self.seen, self.settings.samples)

    def state(self) -> dict[str, Array]:
        return {
            "results": self.results,
            "groups": np.array(self.groups, int),
            **presolver_arrays(self.presolvers),
            "scheduling": np.array([self.scheduling], int),
            **self.scaling._asdict(),
            **self.similarity.arrays(),
        }

    def restore(self, state: Mapping[str, Array]) -> None:
        menu = self.menu
        results = stored_floats(state, "results", None, len(menu.solvers), None)
        if not results.size:
            raise InputError("results must have at least one run")
        self._remember(results)
        self.groups = stored_indices(state, "groups", None, below=len(menu.groups)).tolist()
        self.presolvers = stored_presolvers(state, menu)
        self.scheduling = bool(stored_indices(state, "scheduling", 1, below=2).item())
        self.scaling = Scaling.restored(state, len(menu.features))
        self.similarity = Similarity.restored(state, len(results), len(self.needed_columns))


def _targets(table: RunTable) -> Floats:
    """What the trees tell apart: how hard an instance is for each solver, and which does best."""
    values = table.losses
    if cutoff := table.menu.cutoff:
        values = log_times(table.penalised / cutoff).mean(axis=2).round(6)  # alike on every CPU
    elif 0 < 100 * values.min() < values.max():  # such as runtimes without a cutoff
        values = np.log(values).round(6)
    else:
        values = values - values.min()
    parts = values, values - values.mean(axis=1, keepdims=True)
    return np.hstack([part / (np.sqrt(part.var(axis=0).sum()) or 1) for part in parts])


def _group_options(table: RunTable) -> list[list[int]]:
    """Sets of the cheapest groups, from all to none, each far cheaper than the one before."""
    menu, prices = table.menu, table.feature_costs.mean(axis=0)
    chain: list[list[int]] = [[]]
    while rest := [menu.needed([*chain[-1], g]) for g in range(len(prices)) if g not in chain[-1]]:
        chain.append(min(rest, key=lambda groups: prices[groups].sum()))
    options, trifle = [chain.pop()], (table.sbs - table.vbs) / 1000
    for groups in reversed(chain[1:]):
        dearer = prices[options[-1]].sum()
        if menu.cutoff and dearer > trifle and prices[groups].sum() < dearer / 2:
            options.append(groups)
    return [*options, []] if chain else options


def _beats(losses: Floats, others: Floats, *, errors: float) -> bool:
    """Whether losses are lower than others on the same instances, by so many standard errors."""
    gains = others - losses
    return bool(gains.mean() > errors * gains.std() / np.sqrt(len(gains)))


def _objectives(table: RunTable, plans: Sequence[Sequence[int]]) -> Floats:
    """What each instance's plan comes to, by instance and repetition."""
    repetitions = range(table.repetitions)
    return np.array(
        [
            [Attempt(Trial(table, row, each)).follow(plan).objective for each in repetitions]
            for row, plan in enumerate(plans)
        ]
    )
