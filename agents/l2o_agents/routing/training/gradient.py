"""What the training methods share: the instances, the optimisers and their schedule."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field, field_validator
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from l2o_agents.devices import has_fast_bfloat16
from l2o_agents.models import Model
from l2o_agents.routing.graph import MAX_DENSE_CITIES
from l2o_agents.routing.model import RoutingModel
from l2o_agents.routing.training.instances import Generated, Pieces
from l2o_agents.torch_state import load_optimizer, optimizer_arrays
from l2o_agents.trainers import Trainer, scheduled_rate
from l2o_envs.core.arrays import Array
from l2o_envs.core.settings import Settings
from l2o_envs.problems.tsp.instance import MIN_CITIES

#: The width of the window of growing sizes, as a share of the list.
GROWTH_SPREAD = 0.15
#: Not cuDNN's, which plans anew for each length of the tours.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class TrainingSettings(Settings):
    """What all methods share.

    Attributes
    ----------
    sizes, distributions
        Each update draws one size, and each instance one distribution. Repeat one to favour it.
    instances
        A folder or a file, or a list of files. Pieces of these, of at most the ``sizes``, take the
        place of the distributions.
    growing
        Whether the size is drawn from a window that moves from the smallest to the largest.
    learning_rate
        The peak. It is reached early, and falls linearly to zero at the end of the time.
    """

    sizes: tuple[Annotated[int, Field(ge=MIN_CITIES, le=MAX_DENSE_CITIES)], ...] = Field(
        (100,), min_length=1
    )
    distributions: tuple[str, ...] = Field(("uniform",), min_length=1)
    instances: str | tuple[str, ...] | None = None
    growing: bool = False
    batch_size: int = Field(16, ge=1, le=10**6)
    learning_rate: float = Field(3e-3, gt=0)

    @field_validator("sizes", "distributions", mode="before")
    @classmethod
    def _one_or_several(cls, given: object) -> object:
        return (given,) if isinstance(given, int | str) else given


class GradientTrainer(Trainer):
    """Follows the gradient of a loss: Muon for the hidden matrices, AdamW for the rest."""

    model_type: ClassVar[type[Model]] = RoutingModel  # type: ignore[type-abstract]

    def __init__(self, model: RoutingModel[Any], settings: TrainingSettings, seed: int) -> None:
        super().__init__(model, settings, seed)
        self.variant = variant = model.variant
        self.source = (
            Generated(variant, settings.distributions, settings.sizes)
            if settings.instances is None
            else Pieces(variant, variant.problem.instances(settings.instances), settings.sizes)
        )
        self.sizes = self.source.sizes
        self.network, self.rng = model.network, np.random.default_rng(seed)
        self.bfloat16 = has_fast_bfloat16(model.device)
        hidden: dict[bool, list[Tensor]] = {True: [], False: []}
        for weight in self.network.parameters():
            hidden[weight.ndim == 2 and min(weight.shape) >= model.settings.width].append(weight)
        self.optimizers: dict[str, torch.optim.Optimizer] = {
            "muon": torch.optim.Muon(
                hidden[True], weight_decay=0.02, adjust_lr_fn="match_rms_adamw"
            ),
            "adam": torch.optim.AdamW(hidden[False], betas=(0.9, 0.98), weight_decay=0, fused=True),
        }

    @abstractmethod
    def loss(self, n: int) -> tuple[Tensor, dict[str, float]]:
        """The loss on a new batch of that size, and the metrics to log beside it."""

    def parts(self, n: int) -> int:
        """In how many calls of ``loss`` a batch is taken, so that each fits into memory."""
        return 1

    def update(self, progress: float) -> dict[str, float]:
        rate = scheduled_rate(self.settings.learning_rate, progress)
        # A cast that is cached during a rollout would carry no gradient.
        precision = torch.autocast(self.model.device.type, torch.bfloat16, self.bfloat16, False)
        self.network.train()
        self.network.zero_grad()
        try:
            for _ in range(parts := self.parts(n := self.new_size(progress))):
                with precision, sdpa_kernel(_ATTENTION):
                    loss, metrics = self.loss(n)
                torch.autograd.backward(loss / parts)
        finally:
            self.network.eval()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        for optimizer in self.optimizers.values():
            optimizer.param_groups[0]["lr"] = rate
            optimizer.step()
        return {"loss": loss.item(), **metrics}

    def state(self) -> dict[str, Array]:
        return {
            key: array
            for name, optimizer in self.optimizers.items()
            for key, array in optimizer_arrays(optimizer, name).items()
        }

    def restore(self, state: Mapping[str, Array]) -> None:
        for name, optimizer in self.optimizers.items():
            load_optimizer(optimizer, state, name)

    def new_size(self, progress: float) -> int:
        """Draw one of ``sizes``."""
        if not self.settings.growing:
            return int(self.rng.choice(self.sizes))
        place = int(self.rng.normal(progress, GROWTH_SPREAD) * len(self.sizes))
        return sorted(self.sizes)[min(max(place, 0), len(self.sizes) - 1)]

    def new_instance(self, n: int) -> Any:
        """Draw an instance of one of ``sizes``."""
        return self.source.draw(n, self.rng)
