"""A model's folder: ``model.safetensors`` and the card ``model.json``. Neither can hold code."""

import hashlib
from pathlib import Path
from typing import Any

import safetensors.numpy
from pydantic import ConfigDict, Field, JsonValue

from l2o_agents.models import Model, build_model, kind_of
from l2o_agents.recipe import Recipe
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import read_bytes, write_atomically
from l2o_envs.core.problem import PathLike
from l2o_envs.core.settings import Settings, StoredFormat, plain_errors

CARD, WEIGHTS = "model.json", "model.safetensors"
_SHIPPED = Path(__file__).parent / "models"


class TrainingCost(Settings):
    """What training has taken so far, and on what."""

    seed: int
    started_from: str | None = None
    updates: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    hardware: str = ""
    versions: dict[str, str] = Field(default_factory=dict)


class ModelCard(StoredFormat):
    """The content of ``model.json``.

    A model that was trained has a ``recipe``. One that was fitted has the fingerprint of its data.
    """

    model_config = ConfigDict(serialize_by_alias=True)

    kind: str = Field(alias="class")
    settings: dict[str, JsonValue]
    environment: str
    summary: str = ""
    recipe: Recipe | None = None
    fitted_to: str | None = None
    training: TrainingCost | None = None
    sha256: str


def names() -> list[str]:
    """The models that come with the package."""
    return sorted(card.parent.name for card in _SHIPPED.glob(f"*/{CARD}"))


def describe(source: PathLike) -> ModelCard:
    """Read a model's card, without its weights or torch."""
    path = _folder(source) / CARD
    with blame(path), plain_errors():
        return ModelCard.model_validate_json(read_bytes(path, 2**20))


def load(source: PathLike, device: str = "cpu", **settings: Any) -> Model:
    """Load a model as an agent, by its name in the zoo or from its folder.

    Keywords replace stored settings, as in ``load("tsp-attention", starts=1)``.
    """
    card, folder = describe(source), _folder(source)
    path = folder / WEIGHTS
    model = build_model(card.kind, card.settings | settings, device=device)
    with blame(path):
        content = read_bytes(path)
        if hashlib.sha256(content).hexdigest() != card.sha256:
            raise InputError(f"the weights do not have the checksum that {CARD} states")
        try:
            model.load_weights(safetensors.numpy.load(content))
        except safetensors.SafetensorError as error:
            raise InputError(str(error)) from None
    model.fitted_to = card.fitted_to
    model.loaded_as = f"zoo:{folder.name}" if folder.parent == _SHIPPED else str(folder), settings
    return model


def save(
    model: Model,
    folder: PathLike,
    summary: str = "",
    *,
    recipe: Recipe | None = None,
    training: TrainingCost | None = None,
) -> ModelCard:
    """Write a model's folder."""
    kind = kind_of(model)
    content = safetensors.numpy.save(model.weights())
    card = ModelCard.model_validate(
        {
            "class": kind,
            "settings": model.settings.model_dump(mode="json"),
            "environment": model.environment,
            "summary": summary,
            "recipe": recipe,
            "fitted_to": model.fitted_to,
            "training": training,
            "sha256": hashlib.sha256(content).hexdigest(),
        }
    )
    write_atomically(Path(folder, WEIGHTS), content)
    write_atomically(Path(folder, CARD), f"{card.model_dump_json(indent=2)}\n".encode())
    return card


def _folder(source: PathLike) -> Path:
    if isinstance(source, str) and source.removeprefix("zoo:") in names():
        return _SHIPPED / source.removeprefix("zoo:")
    if not Path(source, CARD).is_file():
        raise InputError(
            f"{source}: this is no folder with a {CARD}, nor a zoo model ({', '.join(names())})"
        )
    return Path(source)
