"""Pictures of TSP instances, and the residual network (He et al., 2016) that reads them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from l2o_envs.core.arrays import Array, Floats

#: The size that the network sees as 0.
TYPICAL_CITIES = 250


def density_map(points: Floats, grid: int, angle: float = 0.0, flip: bool = False) -> Array:
    """The number of cities in each cell, after turning, mirroring and fitting them to the grid.

    All distances change by one factor, so the picture is of an instance that is just as hard.
    """
    cos, sin, mirror = np.cos(angle), np.sin(angle), -1 if flip else 1
    turned = np.array([[mirror * cos, -mirror * sin], [sin, cos]]) @ points.T
    low, high = turned.min(axis=1, keepdims=True), turned.max(axis=1, keepdims=True)
    centred = (turned - (low + high) / 2) / ((high - low).max() or 1.0)
    x, y = np.clip((centred + 0.5) * grid, 0, grid - 1).astype(int)
    return np.bincount(y * grid + x, minlength=grid**2).reshape(grid, grid).astype(np.float32)


class ResNet(nn.Module):
    """Maps a batch of density maps to one number for each solver.

    Parameters
    ----------
    channels
        One residual block for each. The stem and every block after the first halve the picture.
    upsampling
        The factor by which maps are first enlarged.
    """

    def __init__(self, solvers: int, channels: Sequence[int], upsampling: int) -> None:
        super().__init__()
        self.upsampling = upsampling
        self.blocks = nn.Sequential(
            _convolution(1, channels[0], size=5, stride=2),
            nn.ReLU(inplace=True),
            _Block(channels[0], channels[0], stride=1),
            *(_Block(before, after, stride=2) for before, after in pairwise(channels)),
        )
        width = channels[-1]
        self.head = nn.Sequential(nn.Linear(width + 1, width), nn.ReLU(), nn.Linear(width, solvers))

    def forward(self, maps: Tensor) -> Tensor:
        # Crowded cells hide cities from the convolutions, so the head is also told their total.
        size = torch.log(maps.sum((1, 2)) / TYPICAL_CITIES)[:, None]
        pictures = maps.log1p()[:, None]
        if self.upsampling > 1:
            pictures = nn.functional.interpolate(pictures, None, self.upsampling, "bilinear")
        pooled = self.blocks(pictures).float().mean((2, 3))
        with torch.autocast(maps.device.type, enabled=False):
            outputs: Tensor = self.head(torch.cat([pooled, size], 1))
        return outputs


class _Block(nn.Module):
    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        self.residual = nn.Sequential(
            _convolution(before, after, size=3, stride=stride),
            nn.ReLU(inplace=True),
            _convolution(after, after, size=3, stride=1),
        )
        self.shortcut = nn.Identity() if stride == 1 else _convolution(before, after, 1, stride)

    def forward(self, pictures: Tensor) -> Tensor:
        return torch.relu(self.shortcut(pictures) + self.residual(pictures))


def _convolution(before: int, after: int, size: int, stride: int) -> nn.Module:
    convolution = nn.Conv2d(before, after, size, stride, padding=size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after))
