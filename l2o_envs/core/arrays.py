"""Names for the array types that signatures use, and taking arrays from callers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from l2o_envs.core.errors import InputError

type Array = NDArray[Any]
type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Seeds = NDArray[np.uint64]
#: A structured array. Kernels read and write its fields by name: ``episodes[row].length``.
type Records = Any
type Observation = dict[str, Array]


def as_floats(array: ArrayLike, what: str) -> Floats:
    """A copy in doubles, or an error that says what the array was meant to be."""
    try:
        return np.array(array, dtype=np.float64, order="C")
    except TypeError, ValueError, OverflowError:
        raise InputError(f"the {what} must be a rectangular array of numbers") from None


def as_array(entries: ArrayLike) -> Array:
    """An array to be checked. Lists of uneven lengths give one that has no axes and no number."""
    try:
        return np.asarray(entries)
    except ValueError:
        return np.asarray(None)


def frozen(array: Floats) -> Floats:
    """The array, contiguous and read-only."""
    array = np.ascontiguousarray(array)
    array.flags.writeable = False
    return array
