"""A model's folder: ``model.safetensors`` and the card ``model.json``. Neither can hold code."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from l2o_agents.allocation import parameter_limit
from l2o_agents.models import Model, build_model, kind_of, model_class
from l2o_agents.recipe import Recipe
from l2o_envs.core.arrays import Array
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import read_bytes, write_atomically
from l2o_envs.core.problem import PathLike
from l2o_zoo.address import is_address
from l2o_zoo.cache import card_at, pull
from l2o_zoo.card import (
    CARD,
    MAX_CARD_BYTES,
    WEIGHTS,
    ModelCard,
    TrainingCost,
    arrays_of,
    checksum,
    content_of,
)
lazy from l2o_agents.sb3.archive import read_archive
lazy from l2o_agents.sb3.conversion import from_live

if TYPE_CHECKING:
    from l2o_agents.sb3.conversion import Converted

#: A model of SB3's as one of ours, with its summary and its cost.
_Adopted = tuple[Model, str, TrainingCost | None]
_SHIPPED = Path(__file__).parent / "models"
#: A network may have so many more parameters than are stored before it is given up unbuilt.
_SPARE_PARAMETERS = 2**22


def names() -> list[str]:
    """The models that come with the package."""
    return sorted(card.parent.name for card in _SHIPPED.glob(f"*/{CARD}"))


def is_model(source: str) -> bool:
    """Whether a path is meant as a model: a folder, its card, or SB3's file."""
    return _is_archive(source) or Path(source).is_dir() or Path(source).name == CARD


def folder_of(source: PathLike) -> Path:
    """Where a model's files are, after downloading them if need be."""
    if is_address(source):
        return pull(source, refresh=False)
    if isinstance(source, str) and source.removeprefix("zoo:") in names():
        return _SHIPPED / source.removeprefix("zoo:")
    if Path(source).name == CARD and Path(source).is_file():
        return Path(source).parent
    if not Path(source, CARD).is_file():
        raise InputError(
            f"{source}: this is no folder with a {CARD}, nor a zoo model ({', '.join(names())})"
        )
    return Path(source)


def name_of(source: PathLike) -> str:
    """What a result calls a model: ``zoo:NAME``, its address, or its path."""
    if is_address(source) or _is_archive(source):
        return os.fspath(source)
    folder = folder_of(source)
    return f"zoo:{folder.name}" if folder.parent == _SHIPPED else str(folder)


def describe(source: PathLike) -> ModelCard:
    """Read a model's card. That takes neither its weights nor torch, unless it is SB3's file."""
    content = card_content(source)
    with blame(source if is_address(source) else Path(name_of(source), CARD)):
        return ModelCard.from_json(content)


def card_content(source: PathLike) -> bytes:
    """A model's card as it is stored."""
    if is_address(source):
        return card_at(source)
    if _is_archive(source):
        return files_of(source)[CARD]
    with blame(path := folder_of(source) / CARD):
        return read_bytes(path, MAX_CARD_BYTES)


def files_of(source: PathLike) -> dict[str, bytes]:
    """The content of a model's two files, checked against each other."""
    if _is_archive(source):
        model, summary, cost = _from_archive(source, {}, "cpu")
        return _files(model, summary, training=cost)
    folder = folder_of(source)
    card = describe(folder)
    with blame(folder / WEIGHTS):
        card.check_weights(weights := read_bytes(folder / WEIGHTS))
    return {WEIGHTS: weights, CARD: card_content(folder)}


def load(source: PathLike, /, device: str = "cpu", **settings: Any) -> Model:
    """Load a model as an agent.

    Parameters
    ----------
    source
        A name in the zoo, a folder, ``hf://owner/repo[@revision]``, an https address, or the zip
        file of SB3's ``model.save``. A download is cached, and only ``pull`` refreshes it.
    settings
        Replace the stored ones, as in ``load("tsp-attention", starts=1)``.
    """
    if _is_archive(source):
        model, _, cost = _from_archive(source, settings, device)
    else:
        files = files_of(source)
        with blame(source):
            card = ModelCard.from_json(files[CARD])
            card.check_class()
            model = _restore(card.kind, card.settings, settings, arrays_of(files[WEIGHTS]), device)
        model.fitted_to, cost = card.fitted_to, card.training
    if cost is not None:
        model.training_cost = str(cost)
    model.loaded_as = name_of(source), settings
    return model


def save(
    model: Any,
    folder: PathLike,
    summary: str = "",
    *,
    recipe: Recipe | None = None,
    training: TrainingCost | None = None,
) -> ModelCard:
    """Write the folder of a model of ours, of a plug-in's, or of SB3's such as ``PPO``."""
    if not isinstance(model, Model) and hasattr(model, "policy_class"):
        model, described, cost = _adopt(from_live(model), {}, "cpu")
        summary, training = summary or described, training or cost
    files = _files(model, summary, recipe, training)
    for name, content in files.items():
        write_atomically(Path(folder, name), content)
    return ModelCard.from_json(files[CARD])


def _files(
    model: Model, summary: str, recipe: Recipe | None = None, training: TrainingCost | None = None
) -> dict[str, bytes]:
    kind, package = kind_of(model)
    content = content_of(model.weights())
    card = ModelCard.model_validate(
        {
            "class": kind,
            "package": package,
            "settings": model.settings.model_dump(mode="json"),
            "environment": model.environment,
            "summary": summary,
            "recipe": recipe,
            "fitted_to": model.fitted_to,
            "training": training,
            "sha256": checksum(content),
        }
    )
    return {WEIGHTS: content, CARD: card.content()}


def _restore(
    kind: str,
    stored: Mapping[str, Any],
    changes: Mapping[str, Any],
    weights: Mapping[str, Array],
    device: str,
) -> Model:
    """Build a model, but no network far larger than the weights that are to fill it."""
    settings = model_class(kind).changed_settings(stored, changes)  # imports torch if it needs it
    with parameter_limit(sum(array.size for array in weights.values()) + _SPARE_PARAMETERS):
        model = build_model(kind, settings, device=device)
        model.check_fixed(stored)
        model.load_weights(weights)
    return model


def _from_archive(path: PathLike, settings: Mapping[str, Any], device: str) -> _Adopted:
    with blame(path):
        return _adopt(read_archive(Path(path), settings), settings, device)


def _adopt(converted: Converted, settings: Mapping[str, Any], device: str) -> _Adopted:
    model = _restore(converted.kind, converted.settings, settings, converted.weights, device)
    return model, "A Stable-Baselines3 policy", TrainingCost(steps=converted.steps)


def _is_archive(source: PathLike) -> bool:
    path = Path(source)
    return not is_address(source) and path.suffix.lower() == ".zip" and not path.is_dir()
