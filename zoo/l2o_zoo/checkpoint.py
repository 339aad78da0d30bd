"""All that a training run needs to go on, in one file that is replaced in one step."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from l2o_agents.recipe import Recipe
from l2o_envs.core.arrays import Array
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import check_size, write_atomically
from l2o_envs.core.settings import StoredFormat
from l2o_zoo.card import TrainingCost, content_of

CHECKPOINT = "checkpoint.safetensors"
_MAX_BYTES = 4 * 2**30
_REMEDY = "to go on from the model beside it, use --start-from and another folder"


class History(StoredFormat):
    """A run's recipe, its cost so far and the rows of its log."""

    recipe: Recipe
    cost: TrainingCost
    log: list[dict[str, int | float | None]]


class Checkpoint(NamedTuple):
    """A run's history, its model's weights and its trainer's state."""

    history: History
    weights: Mapping[str, Array]
    state: Mapping[str, Array]


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """Store the three parts, the history as bytes of JSON, and a checksum of them all."""
    arrays = {"history": np.frombuffer(checkpoint.history.model_dump_json().encode(), np.uint8)}
    arrays |= {f"weights/{name}": array for name, array in checkpoint.weights.items()}
    arrays |= {f"state/{name}": array for name, array in checkpoint.state.items()}
    write_atomically(path, content_of(arrays | {"sha256": _checksum(arrays)}))


def read_checkpoint(path: Path) -> Checkpoint:
    """Undo ``write_checkpoint``."""
    with blame(path):
        check_size(path.stat().st_size, _MAX_BYTES)
        try:
            arrays = safetensors.numpy.load_file(path)
        except (safetensors.SafetensorError, AttributeError, TypeError, ValueError) as error:
            raise InputError(f"this is not a whole checkpoint ({error}); {_REMEDY}") from None
        if not np.array_equal(arrays.pop("sha256", ()), _checksum(arrays)):
            raise InputError(f"this is not a whole checkpoint, by its checksum; {_REMEDY}")
        history = History.from_json(arrays["history"].tobytes())
    weights, state = (
        {name.removeprefix(part): array for name, array in arrays.items() if name.startswith(part)}
        for part in ("weights/", "state/")
    )
    return Checkpoint(history, weights, state)


def _checksum(arrays: Mapping[str, Array]) -> Array:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.tobytes())
    return np.frombuffer(digest.digest(), np.uint8)
