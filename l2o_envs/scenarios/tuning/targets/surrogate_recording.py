"""Recording the runs that a surrogate is fitted to, and measuring how well it fits.

Tuning runs cover the good region, but stop most other configurations early. So each is followed by
longer runs of uniform configurations, and of some around its incumbent and around the default.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from l2o_envs.core.arrays import Floats
from l2o_envs.scenarios.scenario import Outcome, Run
from l2o_envs.scenarios.tuning.history import HISTORY, kept_history, read_history
from l2o_envs.scenarios.tuning.space import Space, Values
from l2o_envs.scenarios.tuning.target import TRAINING_SEEDS, Target
from l2o_envs.scenarios.tuning.targets.surrogate_model import fit_model, samples_of

#: The work of the runs that follow a tuning run, in budgets.
_SURVEY = 0.75
#: The share of the cutoff that a uniform configuration gets. Many would only time out.
_UNIFORM_CAP = 0.4


def record_runs(
    target: Target, tune: Callable[[Target, int], Values], folder: Path, work: float
) -> list[tuple[Run, Outcome]]:
    """Add to a folder's history until it holds so much work, on all instances, and return it.

    Parameters
    ----------
    tune
        Plays an episode on a target with a seed, and returns the incumbent.
    """
    whole = replace(target, training=range(len(target.names)), load_features=None)
    with kept_history(folder, whole):
        while True:
            runs = read_history(folder / HISTORY, whole)
            if sum(outcome.work for _, outcome in runs) >= work:
                return runs
            incumbent = whole.space.encode(tune(whole, len(runs)))
            _survey(whole, incumbent, np.random.default_rng(len(runs)))


class Accuracy(NamedTuple):
    """How well single runs are predicted. Errors are root mean squares, in log10 of the work."""

    runs: int
    rank_correlation: float
    error: float
    error_of_a_constant: float


def held_out_accuracy(target: Target, runs: Sequence[tuple[Run, Outcome]]) -> Accuracy:
    """Fit without a fifth of the configurations, and predict their runs that had the cutoff."""
    solvers = list(dict.fromkeys(run.solver for run, _ in runs))
    held, cutoff = set(solvers[::5]), target.cutoff or np.inf
    model = fit_model(target, samples_of(target, (x for x in runs if x[0].solver not in held)))
    unseen = samples_of(target, (x for x in runs if x[0].solver in held and x[0].cap >= cutoff))
    predicted = np.minimum(model.predict(unseen.design, unseen.instances)[0], np.log(cutoff))
    errors = np.sqrt(np.mean((predicted - unseen.logs) ** 2)), unseen.logs.std()
    correlation = float(spearmanr(predicted, unseen.logs).statistic)
    return Accuracy(len(predicted), correlation, *(float(x / np.log(10)) for x in errors))


def _survey(target: Target, incumbent: Floats, rng: np.random.Generator) -> None:
    left = _SURVEY * target.budget
    for point, share in _points(target.space, incumbent, rng):
        instance, seed = rng.integers([len(target.names), TRAINING_SEEDS]).tolist()
        (values,), (allowed,) = target.space.decode_all([point])
        if allowed:
            cap = share * (target.cutoff or np.inf)
            left -= target.run(Run(tuple(values.items()), instance, seed, cap)).work
        if left <= 0:
            return


def _points(
    space: Space, incumbent: Floats, rng: np.random.Generator
) -> Iterator[tuple[Floats, float]]:
    """Configurations without end, each with its share of the cutoff."""
    for centre in cycle([incumbent, space.default, incumbent]):
        (uniform,) = space.sample(rng, 1)
        yield uniform, _UNIFORM_CAP
        changed = rng.random(len(space)) < rng.uniform(0, 0.5)
        yield np.where(changed, uniform, centre), 1.0
