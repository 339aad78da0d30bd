"""Which of torch's devices there are, and what they can do."""

import torch

from l2o_envs.core.errors import InputError


def torch_device(name: str) -> torch.device:
    """A device that exists. ``"auto"`` is CUDA where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        (probe := torch.zeros(1, device=name)).item()
        return probe.device
    except RuntimeError, AssertionError:
        raise InputError(f"there is no device {name!r} here") from None


def accelerator_name(device: torch.device) -> str | None:
    """The model of a GPU."""
    return torch.cuda.get_device_name(device) if device.type == "cuda" else None


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the device has bfloat16 instructions. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
