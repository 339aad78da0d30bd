"""Fitting a selector to all folds but one and playing that one, fold after fold."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from l2o_agents.models import Model
from l2o_agents.selection.inputs import check_same_choices
from l2o_agents.selection.selector import Selector
from l2o_envs.core.arrays import Observation
from l2o_envs.core.errors import InputError
from l2o_envs.core.problem import PathLike
from l2o_envs.scenarios.attempt import Trial, replayed
from l2o_envs.scenarios.catalog import load_scenario
from l2o_envs.scenarios.table import RunTable
from l2o_leaderboards.agents import identify, load_agent
from l2o_leaderboards.evaluation import evaluate
from l2o_leaderboards.playing import as_solver
from l2o_leaderboards.selection.benchmarks import fold_cases, selection_benchmark
from l2o_leaderboards.selection.report import Report, report_on


class Oracle:
    """Looks up the best solver in the table that it plays: a bound, and never an entrant."""

    def __init__(self, table: RunTable) -> None:
        self.choices = dict(zip(table.names, table.oracle.tolist(), strict=True))

    def reset(self, info: Mapping[str, Any]) -> None:
        self.choice: int = self.choices[getattr(info["instance"], "name", info["instance"])]

    def __call__(self, observation: Observation, /) -> int:
        return self.choice


@dataclass
class _Progress:
    """Counts episodes, and while a selector is fitted to a fold a share of that fold's."""

    watch: Callable[[int, int], object]
    fold_sizes: list[int]
    done: int = 0

    def fitting(self, share: float) -> None:
        self.watch(self.done + int(share * self.fold_sizes[0]), self.done + sum(self.fold_sizes))

    def played(self, done: int, total: int) -> None:
        self.done, self.fold_sizes = done, self.fold_sizes[1:]
        self.watch(done, total)


def cross_validate(
    agent: Any,
    scenario: RunTable | PathLike,
    *,
    watch: Callable[[int, int], object] = lambda done, total: None,
    **options: Any,
) -> Report:
    """Judge a selector, any other policy, or ``"oracle"`` on every instance of a scenario.

    The options are ``evaluate``'s ``settings``, ``seed``, ``jobs`` and ``watch``. A stored selector
    is fitted anew for each fold, with its settings.
    """
    table = load_scenario(scenario)
    cases = fold_cases(table)
    if isinstance(agent, str) and agent == "oracle":
        agent, options = Oracle(table), options | {"name": "oracle (a bound)"}
    settings = options.get("settings") or {}
    made = load_agent(agent, "selection", **settings) if isinstance(agent, str) else agent
    benchmark = selection_benchmark(table.name, "", test=lambda _: cases)
    as_solver(made, "selection", benchmark.environment)
    trained = hasattr(made, "observation_space") or isinstance(made, Model)
    if trained and not hasattr(made, "fit"):
        raise InputError("a trained model without fit(table) would play its own training instances")
    sizes = np.unique(table.folds, return_counts=True)[1] * table.repetitions
    progress = _Progress(watch, sizes.tolist())
    if isinstance(made, Selector):
        _check_made_for(made, table)
        if isinstance(agent, str):
            options |= {"settings": None}
        agent = copy(made)
        agent.watch = progress.fitting
    result = evaluate(agent, benchmark, watch=progress.played, **options)
    attempts = [
        replayed(cast(Trial, case.instance), episode.solution)
        for case, episode in zip(cases, result.episodes, strict=True)
    ]
    return report_on(table, result.label, attempts, result.seconds or 0.0)


def _check_made_for(selector: Selector, table: RunTable) -> None:
    """Nothing of a stored selector for other solvers or features could be judged."""
    if selector.loaded_as:
        try:
            check_same_choices(selector.menu, table.menu)
        except InputError as error:
            method, _ = identify(copy(selector).set_params())
            raise InputError(
                f"{selector.loaded_as[0]} is made for another scenario than {table.name}: {error}. "
                f"To fit its method to this one, name the agent {method}"
            ) from None
