"""Training the neural pump with no labels: its projections should round to feasible points.

The episodes are played on the true LP, so the network learns from what it will see. The loss is
taken at the smooth projection of the same objectives, and reaches earlier steps through the
network's state. The paper penalises fractional values alone. A pump that does so settles on a
nearly whole point and stays, so here the loss is the rows' expected violation, and a row counts the
more, the more often the episode has violated it of late.
"""

import math
from collections.abc import Mapping
from statistics import fmean

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from l2o_agents.program_settings import ProgramSettings
from l2o_agents.pump.model import DIRECTION, NeuralPump
from l2o_agents.pump.smoothing import Polytopes, padded, smooth_projection
from l2o_agents.torch_state import load_optimizer, optimizer_arrays
from l2o_agents.trainers import Trainer
from l2o_envs.core.arrays import Array, Floats
from l2o_envs.envs.feasibility_pump import FeasibilityPump
from l2o_envs.problems.mip.instance import TOLERANCE
from l2o_envs.problems.mip.problem import MIP
from l2o_envs.solvers.mip.pump_features import RECENCY

#: The loss is a logarithm, so that easy and hard programs count alike. This keeps it bounded.
_FLOOR = 0.1
#: A rough solve gives as good a gradient.
_TOLERANCE = 0.02


class ProjectionSettings(ProgramSettings):
    """The trainer's settings.

    Attributes
    ----------
    n, distribution, instances, budget
        The environment's. The programs must be binary, and small: their matrices are made dense.
    batch_size, steps
        An update takes so many steps in each of so many episodes.
    learning_rate
        At the start. It falls linearly to zero at the end of the time.
    quadratic, barrier
        How much the projection is smoothed, for costs whose root mean square is 1.
    violation, fractionality
        The weights in the loss of the inequalities' expected violation, and of ``x * (1 - x)``.
        Programs that have only equations need the second.
    margin
        About so much slack is worth having, in units of a row's largest coefficient.
    stress
        By how much more a row counts that has been violated at every recent step.
    """

    budget: int = Field(30, ge=1)
    batch_size: int = Field(8, ge=1, le=10**6)
    steps: int = Field(4, ge=1)
    learning_rate: float = Field(1e-2, gt=0)
    quadratic: float = Field(0.1, ge=0)
    barrier: float = Field(1e-2, gt=0)
    violation: float = Field(1.0, ge=0)
    fractionality: float = Field(0.0, ge=0)
    margin: float = Field(0.5, gt=0)
    stress: float = Field(20.0, ge=0)


def expected_violation(x: Tensor, polytopes: Polytopes, margin: float) -> Tensor:
    """Each row's, if each x rounds up with probability x and the activity is normal.

    Its limit is blurred, with ``margin`` as the deviation.
    """
    mean = polytopes.times(x) - polytopes.limits
    squares = polytopes._replace(matrix=polytopes.matrix.square())
    deviation = (squares.times(x * (1 - x)) + margin**2).sqrt()
    z = mean / deviation
    density = torch.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    violation: Tensor = deviation * density + mean * torch.special.ndtr(z)
    return violation


class _Lane:
    """One episode after another. ``chronic`` is a running mean of each row's being violated."""

    def __init__(self, env: FeasibilityPump, seed: int) -> None:
        self.env = env
        self._begin(seed)

    def step(self, slopes: Floats) -> float | None:
        """Project. If that ends the episode, begin the next, and return the objective."""
        self.seen, _, ended, _, info = self.env.step(slopes / (np.abs(slopes).max() or 1))
        if ended:
            self._begin(None)
        else:
            self._note_violations()
        return info.get("objective")

    def _begin(self, seed: int | None) -> None:
        self.seen, info = self.env.reset(seed=seed)
        self.polytope = Polytopes.of(info["instance"].program)
        self.chronic = torch.zeros_like(self.polytope.limits)
        self._note_violations()

    def _note_violations(self) -> None:
        rounded = torch.from_numpy(np.rint(self.seen["point"][None, : self.env.case.n]))
        violated = self.polytope.times(rounded) > self.polytope.limits + TOLERANCE
        self.chronic = self.chronic.lerp(violated.double(), RECENCY)


class ThroughProjections(Trainer):
    """Backpropagates through smooth projections, and through the last few steps of each episode."""

    settings_type = ProjectionSettings
    model_type = NeuralPump

    def __init__(self, model: NeuralPump, settings: ProjectionSettings, seed: int) -> None:
        super().__init__(model, settings, seed)
        self.rng = np.random.default_rng(seed)
        pool = None if settings.instances is None else MIP.instances(settings.instances)
        self.lanes = [
            _Lane(FeasibilityPump(settings.n, settings.distribution, pool, settings.budget), own)
            for own in self.rng.integers(2**63, size=settings.batch_size).tolist()
        ]
        shape = len(self.lanes), len(self.lanes[0].seen["point"]), model.settings.width
        self.memory = torch.zeros(shape, device=model.device)
        self.optimizer = torch.optim.Adam(model.network.parameters(), betas=(0.9, 0.98))

    def update(self, progress: float) -> dict[str, float]:
        slopes, polytopes, chronic, lengths = [], [], [], []
        for _ in range(self.settings.steps):
            polytopes += [lane.polytope for lane in self.lanes]
            chronic += [lane.chronic for lane in self.lanes]
            slopes.append(self._slopes())
            ends = list(map(_Lane.step, self.lanes, slopes[-1].numpy(force=True), strict=True))
            going = self.memory.new_tensor([end is None for end in ends])
            self.memory = self.memory * going[:, None, None]
            lengths += [end for end in ends if end is not None]
        self.memory, device = self.memory.detach(), self.model.device
        joined = Polytopes.join(polytopes, self.memory.shape[1], device)
        loss = self._loss(torch.cat(slopes), joined, padded(chronic, 0).to(device))
        self.optimizer.zero_grad()
        torch.autograd.backward(loss)
        # A relaxation that has no point may give a gradient that is no number.
        if torch.nn.utils.clip_grad_norm_(self.model.network.parameters(), 1.0).isfinite():
            self.optimizer.param_groups[0]["lr"] = self.settings.learning_rate * (1 - progress)
            self.optimizer.step()
        return {"loss": loss.item(), "projections": fmean(lengths or [math.nan])}

    def state(self) -> dict[str, Array]:
        return optimizer_arrays(self.optimizer)

    def restore(self, state: Mapping[str, Array]) -> None:
        load_optimizer(self.optimizer, state)

    def _slopes(self) -> Tensor:
        features = self.memory.new_tensor(np.stack([lane.seen["features"] for lane in self.lanes]))
        costs, self.memory = self.model.network(features, self.memory)
        noise = costs.new_tensor(self.rng.normal(0, self.model.settings.noise, costs.shape))
        slopes: Tensor = (costs + noise) * features[..., DIRECTION]
        return slopes

    def _loss(self, slopes: Tensor, polytopes: Polytopes, chronic: Tensor) -> Tensor:
        settings = self.settings
        x = smooth_projection(slopes, polytopes, settings.quadratic, settings.barrier, _TOLERANCE)
        weights = settings.violation * polytopes.loose * (1 + settings.stress * chronic)
        violation = (weights * expected_violation(x, polytopes, settings.margin)).sum(1)
        fractionality = (x * (1 - x) * (slopes != 0)).sum(1)  # padding has no slope
        return torch.log(violation + settings.fractionality * fractionality + _FLOOR).mean()
