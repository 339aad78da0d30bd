"""Moving torch's modules and optimisers to and from plain arrays."""

from collections.abc import Mapping
from typing import Any

import torch

from l2o_envs.core.arrays import Array
from l2o_envs.core.errors import InputError


def module_arrays(module: torch.nn.Module, prefix: str = "") -> dict[str, Array]:
    """A copy of a module's weights. With a prefix to their names they can stand among others."""
    tensors = module.state_dict(prefix=prefix)
    return {name: tensor.numpy(force=True).copy() for name, tensor in tensors.items()}


def load_module(module: torch.nn.Module, arrays: Mapping[str, Array], prefix: str = "") -> None:
    """Undo ``module_arrays``, passing over the arrays without the prefix."""
    own = {name.removeprefix(prefix): x for name, x in arrays.items() if name.startswith(prefix)}
    try:
        module.load_state_dict({name: torch.tensor(array) for name, array in own.items()})
    except RuntimeError as error:
        cause = str(error).splitlines()[1].strip()[:200]
        raise InputError(f"the weights do not fit the settings: {cause}") from None


def optimizer_arrays(
    optimizer: torch.optim.Optimizer, prefix: str = "optimizer"
) -> dict[str, Array]:
    """A copy of an optimiser's moments and step counts."""
    return {
        f"{prefix}.{index}.{name}": tensor.numpy(force=True).copy()
        for index, tensors in optimizer.state_dict()["state"].items()
        for name, tensor in tensors.items()
    }


def load_optimizer(
    optimizer: torch.optim.Optimizer, arrays: Mapping[str, Array], prefix: str = "optimizer"
) -> None:
    """Undo ``optimizer_arrays``, passing over any other arrays."""
    state: dict[int, dict[str, Any]] = {}
    for key, array in arrays.items():
        if key.startswith(f"{prefix}."):
            _, index, name = key.split(".")
            state.setdefault(int(index), {})[name] = torch.tensor(array)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
