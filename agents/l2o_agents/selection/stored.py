"""Reading a selector's stored arrays, which come from a file and so are not trusted."""

from collections.abc import Mapping

import numpy as np

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.errors import InputError


def stored_floats(state: Mapping[str, Array], name: str, *shape: int | None) -> Floats:
    """An array of finite numbers. ``None`` in the shape stands for any length."""
    array = _shaped(state, name, shape)
    if array.dtype.kind != "f" or not np.isfinite(array).all():
        raise InputError(f"{name} must hold finite floats")
    return array


def stored_indices(
    state: Mapping[str, Array], name: str, *shape: int | None, below: int, least: int = 0
) -> Ints:
    """An array of whole numbers within bounds."""
    array = _shaped(state, name, shape)
    if array.dtype.kind not in "iu" or ((array < least) | (array >= below)).any():
        raise InputError(f"{name} must hold whole numbers from {least} to {below - 1}")
    return array.astype(np.int64)


def _shaped(state: Mapping[str, Array], name: str, shape: tuple[int | None, ...]) -> Array:
    array = state[name]
    lengths = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or any(wanted not in (None, given) for wanted, given in lengths):
        wanted = str(shape).replace("None", "any")
        raise InputError(f"{name} must have shape {wanted}, not {array.shape}")
    return array


def prefixed(prefix: str, state: Mapping[str, Array]) -> dict[str, Array]:
    """A part's arrays, named so that they can stand among others."""
    return {f"{prefix}.{name}": array for name, array in state.items()}


def section(prefix: str, state: Mapping[str, Array]) -> dict[str, Array]:
    """The arrays that were ``prefixed``, under their own names again."""
    start = f"{prefix}."
    return {name.removeprefix(start): state[name] for name in state if name.startswith(start)}
