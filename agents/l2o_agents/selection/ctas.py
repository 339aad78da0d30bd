"""CTAS (Zhao et al., 2021): a convolutional network chooses a TSP solver without features.

The network sees how many cities fall in each cell of a grid. In training, every picture is of
the instance newly turned and mirrored, which leaves its runtimes true.

This departs from the paper in a network far smaller than ResNet-18, no upsampling by default,
the number of cities as a further input, regression on the logarithm of the runtime, and
predictions that are averaged over a few views.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from l2o_envs.core.errors import InputError, require

# ruff: noqa: E402
require("torch", extra="agents")

import torch
from torch import Tensor

from l2o_agents.devices import has_fast_bfloat16
from l2o_agents.network_model import TorchModel, seeded
from l2o_agents.selection.ctas_network import ResNet, density_map
from l2o_agents.selection.featured import log_losses
from l2o_agents.selection.selector import Selector
from l2o_agents.torch_state import load_module, module_arrays
from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.settings import Settings
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.scenarios.table import RunTable


class CTASSettings(Settings):
    """The picture, the network and its training.

    Attributes
    ----------
    grid, upsampling
        The cells along a side, and the factor by which the map is then enlarged.
    channels
        The width of each residual block.
    loss
        ``"regression"`` is the squared error of each solver's log PAR10. ``"classification"`` is
        the cross-entropy with labels in proportion to the solvers' speeds.
    weight_exponent
        An error weighs PAR10 to this power: the solver's in regression, and the instance's mean
        in classification. Under log-normal noise, regression with 0.5 estimates the logarithm
        of the mean runtime, and with 0 that of the median. Qualities are not weighted.
    augment
        Whether to turn and mirror the training instances at random.
    views
        How many turned and mirrored pictures a prediction averages.
    epochs
        Many more teach the network which training runs happened to time out.
    learning_rate
        At its peak. It rises for a tenth of the training and then falls to zero.
    """

    grid: int = Field(64, ge=4, le=512)
    upsampling: int = Field(1, ge=1, le=8)
    channels: tuple[Annotated[int, Field(ge=1, le=512)], ...] = Field(
        (16, 32, 64, 64), min_length=1, max_length=8
    )
    loss: Literal["regression", "classification"] = "regression"
    weight_exponent: float = Field(0.5, ge=0, le=2)
    augment: bool = True
    views: int = Field(4, ge=1, le=64)
    epochs: int = Field(60, ge=1)
    batch_size: int = Field(64, ge=2, le=10**6)
    learning_rate: float = Field(3e-3, gt=0)
    weight_decay: float = Field(0.05, ge=0)

    @model_validator(mode="after")
    def _check_picture(self) -> Self:
        if self.grid * self.upsampling > 512:
            raise ValueError("grid times upsampling may be at most 512")
        return self


class CTAS(Selector, TorchModel):
    """Looks at the cities, buys no features, and commits to one solver.

    ``predict`` takes TSP instances, arrays of coordinates, files, a folder, or a table that was
    recorded on TSP instances.
    """

    settings_type = CTASSettings
    reads_instances = True
    settings: CTASSettings

    def learn(self, table: RunTable) -> None:
        settings, instances = self.settings, self.inputs(table)
        targets, weights = (self._tensor(part) for part in _labels(table, settings))
        self.network = network = self._untrained().train()
        optimizer = torch.optim.AdamW(network.parameters(), weight_decay=settings.weight_decay)
        rng, bfloat16 = np.random.default_rng(self.seed), has_fast_bfloat16(self.device)
        steps = math.ceil(settings.epochs * len(table) / settings.batch_size)
        for step, rows in enumerate(islice(_batches(len(table), settings.batch_size, rng), steps)):
            progress = (step + 0.5) / steps
            rate = settings.learning_rate * min(progress / 0.1, (1 - progress) / 0.9)
            optimizer.param_groups[0]["lr"] = rate
            maps = self._tensor([self._training_view(instances[row], rng) for row in rows])
            with torch.autocast(self.device.type, torch.bfloat16, enabled=bfloat16):
                outputs = network(maps)
            loss = (weights[rows] * ERRORS[settings.loss](outputs, targets[rows])).mean()
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
            self.watch((step + 1) / steps)
        network.eval()

    def _training_view(self, instance: TSPInstance, rng: np.random.Generator) -> Array:
        turn, flip = rng.random(2) * self.settings.augment
        return density_map(instance.points, self.settings.grid, 2 * math.pi * turn, flip > 0.5)

    @property
    def needed_columns(self) -> Ints:
        return np.arange(0)

    def inputs(self, X: Any) -> list[TSPInstance]:
        if isinstance(X, RunTable):
            return [_with_cities(X.instance(row) or X.names[row]) for row in range(len(X))]
        return TSP.instances(X)

    @torch.inference_mode()
    def losses(self, features: Any) -> Floats:
        """For TSP instances, in place of features: a number for each solver, lowest best."""
        grid, views = self.settings.grid, self.settings.views
        # The steps are uneven, so that no two views are the same but for a quarter turn.
        angles = np.arange(views) * (1 + 1 / views) * math.pi / 2
        rows = []
        for instance in self.inputs(features):
            maps = [density_map(instance.points, grid, a, k % 2 == 1) for k, a in enumerate(angles)]
            rows.append(self.network(self._tensor(maps)).mean(0).tolist())
        return np.array(rows)

    def plan(self, features_row: Any = None, instance: Any = None) -> list[int]:
        if instance is None:
            raise InputError("ctas looks at the cities, so its plan needs an instance")
        return super().plan(features_row, TSP.instance(instance))

    def decide(self) -> Iterator[int]:
        yield int(self.losses(_with_cities(self.instance)).argmin())

    def state(self) -> dict[str, Array]:
        return module_arrays(self.network, "network.")

    def restore(self, state: Mapping[str, Array]) -> None:
        self.network = self._untrained().eval()
        load_module(self.network, state, "network.")

    def _untrained(self) -> ResNet:
        with seeded(self.seed):
            network = ResNet(
                len(self.menu.solvers), self.settings.channels, self.settings.upsampling
            )
        network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return network

    def _tensor(self, values: Array | Sequence[Array]) -> Tensor:
        return torch.from_numpy(np.asarray(values, np.float32)).to(self.device)


def _with_cities(instance: object) -> TSPInstance:
    if not isinstance(instance, TSPInstance):
        name = getattr(instance, "name", instance)
        raise InputError(
            f"ctas looks at the cities of TSP instances, and the scenario has none for {name}; "
            "choose a selector that reads features"
        )
    return instance


def _labels(table: RunTable, settings: CTASSettings) -> tuple[Floats, Floats]:
    """By instance and solver: what the network should give, and the weight of an error."""
    targets = log_losses(table)
    targets = targets - targets.mean()
    if table.menu.cutoff is None:
        return targets / (targets.std() or 1), np.ones_like(targets)
    runtimes = np.exp(targets)
    if settings.loss == "classification":
        runtimes = runtimes.mean(axis=1, keepdims=True)
    weights = runtimes**settings.weight_exponent
    return targets, weights / weights.mean()


def _batches(count: int, size: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Shuffled rows without end. Batches are full, since a single row cannot be normalised."""
    rows = np.arange(0)
    while True:
        while len(rows) < size:
            rows = np.append(rows, rng.permutation(count))
        batch, rows = np.split(rows, [size])
        yield batch


def _squared_error(outputs: Tensor, targets: Tensor) -> Tensor:
    return (outputs - targets).square()


def _cross_entropy(outputs: Tensor, targets: Tensor) -> Tensor:
    return -(-targets).softmax(1) * (-outputs).log_softmax(1)


ERRORS = {"regression": _squared_error, "classification": _cross_entropy}
