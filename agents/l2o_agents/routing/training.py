"""Two ways to train a constructive network: from a solver's tours, and from its own."""

from abc import abstractmethod
from collections import deque
from collections.abc import Mapping
from functools import partial
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from l2o_agents.routing.decoding import gumbel, log_likelihood, mirrored, roll_out, spread_starts
from l2o_agents.routing.solver import MAX_CITIES, AttentionSolver
from l2o_agents.torch_state import has_fast_bfloat16, load_optimizer, optimizer_arrays
from l2o_agents.trainers import Trainer
from l2o_envs.core.agents import Budget
from l2o_envs.core.arrays import Array, Floats
from l2o_envs.core.settings import Settings
from l2o_envs.problems.tsp.instance import MIN_CITIES, TSPInstance
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.solvers.tsp.lk import LinKernighan

WARM_UP = 0.01


class TrainingSettings(Settings):
    """What both methods share.

    Attributes
    ----------
    sizes, distributions
        Each update draws one size, and each instance one distribution. Repeat one to favour it.
    tours
        How many tours of each instance an update learns from.
    learning_rate
        The peak. It is reached early, and falls linearly to zero at the end of the time.
    """

    sizes: tuple[Annotated[int, Field(ge=MIN_CITIES, le=MAX_CITIES)], ...] = Field(
        (100,), min_length=1
    )
    distributions: tuple[str, ...] = Field(("uniform",), min_length=1)
    batch_size: int = Field(16, ge=1)
    tours: int = Field(2, ge=2)
    learning_rate: float = Field(3e-3, gt=0)


class ImitationSettings(TrainingSettings):
    """Imitation's own settings.

    Attributes
    ----------
    ticks_per_city
        The teacher's budget.
    reuse
        How often, on average, an instance is shown for each time that one is solved.
    memory
        How many solved instances of each size are kept.
    """

    ticks_per_city: int = Field(30_000, ge=1)
    reuse: int = Field(8, ge=1)
    memory: int = Field(20_000, ge=1)


class _GradientTrainer(Trainer):
    """Follows the gradient of a loss: Muon for the hidden matrices, AdamW for the rest."""

    model_type = AttentionSolver

    def __init__(self, model: AttentionSolver, settings: TrainingSettings, seed: int) -> None:
        super().__init__(model, settings, seed)
        for name in settings.distributions:
            TSP.distribution(name)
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

    def update(self, progress: float) -> dict[str, float]:
        rate = self.settings.learning_rate * min(0.1 + progress / WARM_UP, 1.0 - progress)
        with torch.autocast(self.model.device.type, torch.bfloat16, enabled=self.bfloat16):
            loss, metrics = self.loss(int(self.rng.choice(self.settings.sizes)))
        self.network.zero_grad()
        torch.autograd.backward(loss)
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

    def new_instance(self, n: int) -> TSPInstance:
        """Draw from one of the training distributions."""
        distribution = str(self.rng.choice(self.settings.distributions))
        return TSP.generate(n, 1, distribution, int(self.rng.integers(2**63)))[0]


class Imitation(_GradientTrainer):
    """Learn to follow Lin-Kernighan's tours, from any start and in both directions."""

    settings_type = ImitationSettings

    def __init__(self, model: AttentionSolver, settings: ImitationSettings, seed: int) -> None:
        super().__init__(model, settings, seed)
        #: For each size, point sets in the order of the teacher's tour.
        self.solved = {n: deque[Floats](maxlen=settings.memory) for n in settings.sizes}

    def loss(self, n: int) -> tuple[Tensor, dict[str, float]]:
        settings, solved, rng = self.settings, self.solved[n], self.rng
        budget = Budget(ticks=settings.ticks_per_city * n)
        instances = [self.new_instance(n) for _ in range(-(-settings.batch_size // settings.reuse))]
        for instance, answer in zip(
            instances, LinKernighan().solve(instances, 0, budget), strict=True
        ):
            solved.append(instance.points[answer.solution].astype(np.float32))

        # The network is blind to the order of its input, so the order gives nothing away.
        points = np.stack([solved[i] for i in rng.integers(len(solved), size=settings.batch_size)])
        points = mirrored(points, rng.integers(8, size=len(points)))
        starts = rng.integers(n, size=(len(points), settings.tours, 1))
        directions = np.resize([1, -1], settings.tours)[:, None]
        tours = ((starts + directions * np.arange(n)) % n).astype(np.int64)
        return -log_likelihood(self.network, points, tours).mean(), {}

    def state(self) -> dict[str, Array]:
        solved = {f"solved.{n}": np.stack(list(sets)) for n, sets in self.solved.items() if sets}
        return super().state() | solved

    def restore(self, state: Mapping[str, Array]) -> None:
        super().restore(state)
        for n, sets in self.solved.items():
            sets.extend(state.get(f"solved.{n}", ()))


class Pomo(_GradientTrainer):
    """REINFORCE on tours from different starts, whose mean length is their shared baseline."""

    settings_type = TrainingSettings

    def __init__(self, model: AttentionSolver, settings: TrainingSettings, seed: int) -> None:
        super().__init__(model, settings, seed)
        self.generator = torch.Generator(model.device).manual_seed(seed)

    def loss(self, n: int) -> tuple[Tensor, dict[str, float]]:
        points = np.stack([self.new_instance(n).points for _ in range(self.settings.batch_size)])
        starts = spread_starts(n, self.settings.tours)
        noise = partial(gumbel, (len(points), len(starts), n), self.generator)
        lengths, tours = roll_out(self.network, points, starts, noise)
        likelihood = log_likelihood(self.network, points, tours)
        excess = likelihood.new_tensor(lengths - lengths.mean(axis=1, keepdims=True))
        return (excess * likelihood).mean() * n, {"objective": float(lengths.mean())}
