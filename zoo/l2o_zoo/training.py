"""Training a recipe into a model folder, for a fixed time, resumably."""

import csv
import io
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from l2o_agents.recipe import Recipe, read_recipe
from l2o_agents.trainers import Trainer
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import write_atomically
from l2o_envs.core.problem import PathLike
from l2o_envs.core.provenance import processor, versions
from l2o_envs.core.stopwatch import Stopwatch
from l2o_zoo.address import is_address
from l2o_zoo.card import CARD, WEIGHTS, ModelCard, TrainingCost
from l2o_zoo.checkpoint import CHECKPOINT, Checkpoint, History, read_checkpoint, write_checkpoint
from l2o_zoo.store import describe, load, name_of, save

LOG = "log.csv"
#: A run is saved and logged this often, and at least twenty times.
SAVE_SECONDS = 15.0


def train(
    recipe: Recipe | PathLike,
    out: PathLike,
    minutes: float | None = None,
    *,
    seed: int = 0,
    device: str = "auto",
    start_from: PathLike | None = None,
    changes: Mapping[str, Any] | None = None,
    watch: Callable[[float, Mapping[str, float]], object] = lambda progress, metrics: None,
) -> ModelCard:
    """Train until the run in ``out`` has had its minutes, going on from its checkpoint if any.

    Parameters
    ----------
    minutes
        The whole run's wall time, earlier sittings included. The default is the recipe's.
    start_from
        A model whose weights a new run starts with.
    changes
        Other values for keys of the recipe, such as ``trainer.sizes``.
    watch
        Called after each update with the share of the time that has passed, and the metrics.
    """
    folder, plan = Path(out), recipe if isinstance(recipe, Recipe) else read_recipe(recipe)
    if start_from is not None and plan.model is None:
        start = describe(start_from)
        plan = plan.starting_from(start.kind, start.settings)
    plan = plan.changed({**(changes or {}), **({} if minutes is None else {"minutes": minutes})})
    trainer, history = _begin(folder, plan, seed, device, start_from)
    total = 60 * plan.minutes
    while True:
        try:
            if history.cost.seconds < total:
                history = _stretch(trainer, history, min(SAVE_SECONDS, total / 20), watch)
        finally:
            card = _save(folder, trainer, history)
        if history.cost.seconds >= total:
            return card


def _begin(
    folder: Path, recipe: Recipe, seed: int, device: str, start_from: PathLike | None
) -> tuple[Trainer, History]:
    """Start a run, or restore the one in the folder. Another run there is never overwritten."""
    model = recipe.new_model(seed, device)
    origin = None if start_from is None else _origin(start_from)
    if not (folder / CHECKPOINT).exists():
        for name in CARD, WEIGHTS, LOG:
            if (folder / name).exists():
                raise InputError(
                    f"{folder}: it has a {name} but no checkpoint; choose another folder"
                )
        cost = TrainingCost(seed=seed)
        if start_from is not None:
            start = load(start_from)
            cost = TrainingCost(seed=seed, started_from=origin, earlier=start.training_cost)
            with blame(start_from):
                if start.environment != model.environment:
                    raise InputError(f"it is made for {start.environment}, not {model.environment}")
                model.check_fixed(start.settings.model_dump())
                model.load_weights(start.weights())
        return recipe.new_trainer(model, seed), History(recipe=recipe, cost=cost, log=[])

    history, weights, state = read_checkpoint(folder / CHECKPOINT)
    stored, cost = history.recipe, history.cost
    then, now = _choices(stored, cost.seed), _choices(recipe, seed)
    for key in then | now:
        if then.get(key) != now.get(key):
            raise InputError(
                f"{folder}: its run has another recipe or seed: {key} was {then.get(key, 'unset')}"
                f", and is {now.get(key, 'unset')}; choose another folder"
            )
    if origin not in (None, cost.started_from):
        raise InputError(f"{folder}: its run did not start from {origin}; choose another folder")
    if cost.seconds >= 60 * recipe.minutes:  # nothing will be added, so the record stands
        recipe = stored
    model.load_weights(weights)
    fresh_seed = int(np.random.SeedSequence([seed, cost.updates]).generate_state(1)[0])
    trainer = recipe.new_trainer(model, fresh_seed)
    trainer.restore(state)
    return trainer, History(recipe=recipe, cost=cost, log=history.log)


def _origin(source: PathLike) -> str:
    """What a card calls a model. It may be published, so it names no folders above it."""
    return name_of(source) if is_address(source) else Path(name_of(source)).name


def _choices(recipe: Recipe, seed: int | None) -> dict[str, Any]:
    """What a run cannot change when it goes on, by the keys of ``--set``."""
    tables = recipe.model_dump(include={"model", "trainer"})
    flat = {
        f"{name}.{key}": x for name, table in tables.items() for key, x in (table or {}).items()
    }
    return flat | {"seed": seed}


def _stretch(
    trainer: Trainer,
    history: History,
    seconds: float,
    watch: Callable[[float, Mapping[str, float]], object],
) -> History:
    """Train for some seconds, and return the history with one more row."""
    cost, total = history.cost, 60 * history.recipe.minutes
    stopwatch, elapsed, updates = Stopwatch(), cost.seconds, []
    while elapsed < min(cost.seconds + seconds, total):
        updates.append(trainer.update(elapsed / total))
        elapsed = cost.seconds + stopwatch.read()[0]
        watch(elapsed / total, updates[-1])
    spent = {
        "updates": cost.updates + len(updates),
        "seconds": elapsed,
        "cpu_seconds": cost.cpu_seconds + stopwatch.read()[1],
    }
    means = {key: _mean([metrics[key] for metrics in updates]) for key in updates[0]}
    machine = {"hardware": trainer.model.hardware or processor(), "versions": versions()}
    cost = cost.model_copy(update=spent | machine)
    return History(recipe=history.recipe, cost=cost, log=[*history.log, {**spent, **means}])


def _mean(values: Sequence[float]) -> float | None:
    known = [value for value in values if math.isfinite(value)]
    return fmean(known) if known else None


def _save(folder: Path, trainer: Trainer, history: History) -> ModelCard:
    weights = trainer.model.weights()
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError(f"{folder}: training diverged; the last sound model is kept")
    write_checkpoint(folder / CHECKPOINT, Checkpoint(history, weights, trainer.state()))
    log = io.StringIO()
    writer = csv.DictWriter(log, list(next(iter(history.log), {})))
    writer.writeheader()
    writer.writerows(history.log)
    write_atomically(folder / LOG, log.getvalue().encode())
    recipe = history.recipe
    return save(trainer.model, folder, recipe.summary, recipe=recipe, training=history.cost)
