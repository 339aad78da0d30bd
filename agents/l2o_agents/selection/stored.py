"""A selector's stored arrays. They come from a file, and so are not trusted."""

from collections.abc import Mapping, Sequence

import numpy as np

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.errors import InputError
from l2o_envs.core.settings import Settings, plain_errors
from l2o_envs.scenarios.menu import Menu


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


def settings_array(settings: Settings) -> Array:
    """Some settings as the bytes of their JSON."""
    return np.frombuffer(settings.model_dump_json().encode(), np.uint8)


def stored_settings[T: Settings](state: Mapping[str, Array], name: str, kind: type[T]) -> T:
    """Undo ``settings_array``."""
    text = stored_indices(state, name, None, below=256).astype(np.uint8).tobytes()
    with plain_errors():
        return kind.model_validate_json(text)


def presolver_arrays(presolvers: Sequence[tuple[int, int]]) -> dict[str, Array]:
    """The slices that come first, each a solver and a level."""
    solvers, levels = np.array(presolvers, int).reshape(-1, 2).T
    return {"presolvers": solvers, "levels": levels}


def stored_presolvers(state: Mapping[str, Array], menu: Menu) -> list[tuple[int, int]]:
    """Undo ``presolver_arrays``."""
    solvers = stored_indices(state, "presolvers", None, below=len(menu.solvers))
    levels = stored_indices(state, "levels", len(solvers), below=len(menu.slices))
    return list(zip(solvers.tolist(), levels.tolist(), strict=True))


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
