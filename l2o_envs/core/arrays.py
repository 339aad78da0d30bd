"""Names for the array types that signatures use."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Seeds: TypeAlias = NDArray[np.uint64]
#: A structured array. Kernels read and write its fields by name: ``episodes[row].length``.
Records: TypeAlias = Any
Observation: TypeAlias = dict[str, Array]
