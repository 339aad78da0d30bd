"""Reading the zip file of SB3's ``model.save``, without touching the pickles in its ``data``."""

import io
import json
import pickle
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import torch

from l2o_agents.sb3.conversion import Converted, convert, needs_code
from l2o_envs.core.arrays import Array
from l2o_envs.core.errors import InputError
from l2o_envs.core.files import MAX_BYTES, check_size

#: ``data`` also has the last observation of every environment.
_MAX_DATA = 64 * 2**20
_FAULTS = (
    *(BadZipFile, EOFError, zlib.error, RuntimeError),
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),
)


def read_archive(path: Path, stated: Mapping[str, Any]) -> Converted:
    """Convert a file. ``stated`` may say its ``environment``, where the observations do not."""
    try:
        with ZipFile(path) as archive:
            data = json.loads(_member(archive, "data", _MAX_DATA))
            weights = _state(io.BytesIO(_member(archive, "policy.pth", MAX_BYTES)))
        # Only VecNormalize makes an algorithm without a replay buffer keep this.
        if data.get("_last_original_obs") and "buffer_size" not in data:
            raise needs_code("VecNormalize, whose statistics are not in this file,")
        if "environment" in stated:
            data["environment"] = stated["environment"]
        return convert(data, weights)
    except InputError:
        raise
    except OSError as error:
        raise InputError(error.strerror or str(error)) from None
    except pickle.UnpicklingError:
        raise InputError("its policy.pth holds more than tensors, so it is not read") from None
    except _FAULTS as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        raise InputError(f"this is no file of SB3's model.save ({cause})") from None


def _member(archive: ZipFile, name: str, limit: int) -> bytes:
    entry = archive.getinfo(name)
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others unpack without bound
        raise InputError(f"its {name} is compressed in a way that SB3 does not use")
    _check_size(name, entry.file_size, limit)
    with archive.open(entry) as file:
        return file.read(entry.file_size)


def _state(file: IO[bytes]) -> dict[str, Array]:
    """torch's file is a zip again, and a tensor may repeat one stored number without end."""
    with ZipFile(file) as inner:
        _check_size("policy.pth", sum(entry.file_size for entry in inner.infolist()), MAX_BYTES)
    file.seek(0)
    state = torch.load(file, map_location="cpu", weights_only=True)
    _check_size("policy.pth", sum(tensor.nbytes for tensor in state.values()), MAX_BYTES)
    return {name: tensor.numpy(force=True) for name, tensor in state.items()}


def _check_size(name: str, size: int, limit: int) -> None:
    check_size(size, limit, f"unpacked, its {name}")
