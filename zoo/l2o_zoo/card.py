"""A model's card, ``model.json``: all that is known of it but its weights."""

import hashlib
import re
from collections.abc import Mapping

import numpy as np
import safetensors.numpy
from pydantic import ConfigDict, Field, JsonValue

from l2o_agents.models import MODEL_PLUGINS, MODELS
from l2o_agents.recipe import Recipe
from l2o_envs.core.arrays import Array
from l2o_envs.core.errors import InputError
from l2o_envs.core.settings import Settings, StoredFormat

CARD, WEIGHTS = "model.json", "model.safetensors"
MAX_CARD_BYTES = 2**20


def checksum(content: bytes) -> str:
    """The SHA-256, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def content_of(arrays: Mapping[str, Array]) -> bytes:
    """A weights file. safetensors writes an array's memory as it lies, whatever its strides."""
    return safetensors.numpy.save({name: np.asarray(x, order="C") for name, x in arrays.items()})


def arrays_of(content: bytes) -> dict[str, Array]:
    """Read the content of a weights file."""
    try:
        return safetensors.numpy.load(content)
    except (safetensors.SafetensorError, KeyError) as error:  # NumPy lacks some of its types
        raise InputError(f"{WEIGHTS} cannot be read: {error}") from None


class TrainingCost(Settings):
    """What training has taken so far, and on what.

    Attributes
    ----------
    started_from, earlier
        The model whose weights it began with, and in words what that one had taken.
    steps
        The environment's steps, which is all that is known of a model from Stable-Baselines3.
    """

    seed: int | None = None
    started_from: str | None = None
    earlier: str = ""
    steps: int = 0
    updates: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    hardware: str = ""
    versions: dict[str, str] = Field(default_factory=dict)

    def __str__(self) -> str:
        """In a few words: CPU time, or wall time if that was on a GPU."""
        if not self.seconds:
            return f"{self.steps:,} steps"
        on_gpu = re.search("nvidia|tesla|radeon|instinct", self.hardware, re.IGNORECASE)
        minutes = (self.seconds if on_gpu else self.cpu_seconds) / 60
        amount = f"{minutes:.2g}" if minutes < 100 else f"{minutes:,.0f}"
        text = f"{amount} {'GPU' if on_gpu else 'CPU'}-min, {self.hardware}"
        return f"{text}, after {self.earlier}" if self.earlier else text


class ModelCard(StoredFormat):
    """The content of ``model.json``.

    A model that was trained has a ``recipe``. One that was fitted has the fingerprint of its data.
    ``package`` is the distribution that provides the class, if that is not ours.
    """

    model_config = ConfigDict(serialize_by_alias=True)

    kind: str = Field(alias="class")
    package: str | None = Field(None, pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")
    settings: dict[str, JsonValue]
    environment: str
    summary: str = ""
    recipe: Recipe | None = None
    fitted_to: str | None = None
    training: TrainingCost | None = None
    sha256: str

    def content(self) -> bytes:
        """Undo ``from_json``."""
        return f"{self.model_dump_json(indent=2)}\n".encode()

    def check_weights(self, content: bytes) -> None:
        """Refuse any weights but its own."""
        if checksum(content) != self.sha256:
            raise InputError(f"the weights do not have the checksum that {CARD} states")

    def check_class(self) -> None:
        """Refuse a card whose class is not here, or is another package's of the same name."""
        if self.package is None:
            if self.kind not in MODEL_PLUGINS:
                MODEL_PLUGINS.choose(self.kind, MODELS)
            return
        for plugin in MODEL_PLUGINS:
            if (plugin.name, _canonical(plugin.package)) == (self.kind, _canonical(self.package)):
                MODEL_PLUGINS.load(plugin)
                return
        raise InputError(
            f"its class {self.kind!r} comes from the package {self.package}; if you trust that "
            f"package, run pip install --upgrade {self.package}"
        )


def _canonical(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()
