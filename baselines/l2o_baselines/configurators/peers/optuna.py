"""Optuna (Akiba et al., 2019), set up as its documentation advises for a mean over instances."""

import math
from collections.abc import Mapping
from statistics import fmean
from typing import Any

lazy import optuna

from l2o_baselines.configurators.configurator import Configurator
from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.configurators.peers import quiet
from l2o_baselines.search import Search
from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import require
from l2o_envs.scenarios.tuning.space import Space, Values
from l2o_envs.solvers.parameters import categorical, numeric

#: After this many trials in a row that need no new run, a small space has been used up.
_PATIENCE = 100


class Optuna(Configurator):
    """Multivariate TPE from the default on, with a Wilcoxon pruner over a fixed set of tasks.

    Optuna knows nothing of caps. As a careful user would, we stop a trial that has taken longer
    than the best one took for all the tasks. A forbidden configuration is pruned without a run.
    """

    tasks: int = numeric(10, 1, 200, "Runs in a trial that is not pruned.", log=True)
    p_threshold: float = numeric(0.1, 0.0, 1.0, "The p-value below which a trial is pruned.")
    startup: int = numeric(10, 1, 100, "Trials before the sampler uses its model.", log=True)
    capping: bool = categorical(True, "Whether a trial ends once it has cost more than the best.")

    def model_post_init(self, _: Any, /) -> None:
        require("optuna", extra="peers")

    def search(self, ledger: Ledger) -> Search[None]:
        space, tasks = ledger.space, ledger.available(self.tasks)
        with quiet(optuna):
            sampler = optuna.samplers.TPESampler(
                n_startup_trials=self.startup,
                multivariate=True,
                group=True,
                seed=int(ledger.rng.integers(2**31)),
            )
            pruner = optuna.pruners.WilcoxonPruner(p_threshold=self.p_threshold)
            study = optuna.create_study(sampler=sampler, pruner=pruner)
            study.enqueue_trial(_suggestions(space, space.default_values))
        best, idle = math.inf, 0
        while idle < _PATIENCE:
            with quiet(optuna):
                point = _suggest(trial := study.ask(), space)
                if not space.allowed(point):
                    study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                    continue
            bound = best * tasks if self.capping and ledger.brief.cutoff else math.inf
            spent = ledger.spent
            costs = yield from _evaluate(ledger, trial, point, tasks, bound)
            idle = idle + 1 if ledger.spent == spent else 0
            with quiet(optuna):
                study.tell(trial, fmean(costs))  # the sampler learns more from this than a pruning
            if len(costs) == tasks and fmean(costs) < best:
                best = fmean(costs)
                yield from ledger.promote(point)


def _evaluate(
    ledger: Ledger, trial: Any, point: Floats, tasks: int, bound: float
) -> Search[list[float]]:
    """The costs on the tasks in a random order, until the pruner or the bound stops the trial."""
    costs: list[float] = []
    for task in ledger.rng.permutation(tasks).tolist():
        (result,) = yield from ledger.run([(point, task, 1.01 * bound - sum(costs))])
        costs.append(result.cost)
        with quiet(optuna):
            trial.report(result.cost, task)
            if sum(costs) > bound or trial.should_prune():
                break
    return costs


def _suggest(trial: Any, space: Space) -> Floats:
    """Ask for each parameter that the earlier ones leave active."""
    values: dict[str, Any] = {}
    for column, (name, parameter) in enumerate(space.definition.items()):
        conditional = space.definition.parent_conditions_of[name]
        if conditional and not space.active(space.encode(values))[column]:
            continue
        if hasattr(parameter, "lower"):
            suggest = trial.suggest_float if parameter.size == math.inf else trial.suggest_int
            values[name] = suggest(name, parameter.lower, parameter.upper, log=parameter.log)
        elif hasattr(parameter, "sequence"):
            values[name] = parameter.sequence[trial.suggest_int(name, 0, parameter.size - 1)]
        elif hasattr(parameter, "choices"):
            values[name] = parameter.choices[trial.suggest_categorical(name, range(parameter.size))]
    return space.encode(values)


def _suggestions(space: Space, values: Values) -> Mapping[str, Any]:
    """A configuration as Optuna sees it, where a listed value is known by its place."""
    listed = {
        name: getattr(parameter, "sequence", None) or getattr(parameter, "choices", None)
        for name, parameter in space.definition.items()
    }
    return {n: list(choices).index(v) if (choices := listed[n]) else v for n, v in values.items()}
