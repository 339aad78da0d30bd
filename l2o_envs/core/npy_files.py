"""NumPy's ``.npy`` files, without pickles."""

import io
import math
from pathlib import Path
from tokenize import TokenError

import numpy as np

from l2o_envs.core.arrays import Array
from l2o_envs.core.errors import InputError
from l2o_envs.core.files import read_bytes


def read_array(path: Path) -> Array:
    """Read an array. NumPy would reserve whatever size the header announces."""
    file = io.BytesIO(content := read_bytes(path))
    try:
        first = np.lib.format.read_magic(file) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
        shape, _, dtype = read(file)
        if not dtype.hasobject and not 0 <= math.prod(shape) * dtype.itemsize <= len(content):
            raise ValueError(f"the file is too short for its shape {shape}")
        with np.errstate(all="raise"):
            return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except (ValueError, TypeError, ArithmeticError, SyntaxError, TokenError) as error:
        raise InputError(f"this is not a .npy array of numbers: {error}") from None
