"""Fitting a model to data, into a model folder."""

from pathlib import Path
from typing import Any

from l2o_agents.models import kind_of
from l2o_envs.core.errors import InputError
from l2o_envs.core.files import check_writable
from l2o_envs.core.problem import PathLike
from l2o_envs.core.provenance import processor, versions
from l2o_envs.core.stopwatch import Stopwatch
from l2o_zoo.card import CARD, ModelCard, TrainingCost
from l2o_zoo.checkpoint import CHECKPOINT
from l2o_zoo.store import describe, save


def fit(model: Any, data: Any, out: PathLike, summary: str = "", *, seed: int = 0) -> ModelCard:
    """Call ``model.fit(data)``, and store the model with what that took."""
    kind_of(model)
    check_writable(Path(out, CARD))
    if not hasattr(model, "fit"):
        raise InputError("this model is trained by a recipe, and cannot be fitted")
    if Path(out, CHECKPOINT).exists() or (
        Path(out, CARD).exists() and not describe(Path(out)).fitted_to
    ):
        raise InputError(f"{out}: it holds a trained model; choose another folder")
    stopwatch = Stopwatch()
    model.fit(data, seed=seed)
    seconds, cpu_seconds = stopwatch.read()
    cost = TrainingCost(
        seed=seed,
        seconds=seconds,
        cpu_seconds=cpu_seconds,
        hardware=model.hardware or processor(),
        versions=versions(),
    )
    return save(model, out, summary, training=cost)
