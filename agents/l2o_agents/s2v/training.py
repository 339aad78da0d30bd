"""S2V-DQN (Dai, Khalil, Zhang, Dilkina and Song, 2017): n-step Q-learning of a greedy heuristic.

It departs from the paper to need minutes of one core. The network sees only the vertices that
still matter, with their degrees and gains as inputs. Each round has weights of its own, adds to
the embedding, and scales its messages by the degrees. Episodes are played many at a time, an
n-step return stops before a random action, and the target network is a moving average.
"""

import copy
import math
from collections import deque
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field

from l2o_agents.models import Model
from l2o_agents.s2v.model import LearnedGreedy
from l2o_agents.s2v.replay import Experience, play
from l2o_agents.torch_state import load_module, load_optimizer, module_arrays, optimizer_arrays
from l2o_agents.trainers import Trainer, scheduled_rate
from l2o_envs.core.arrays import Array
from l2o_envs.core.errors import whole_number
from l2o_envs.core.settings import Settings
from l2o_envs.envs import rules_of

#: The validation instances are the same in every run, and are solved after so many updates.
_VALIDATION_SEED, _VALIDATION_PERIOD = 2017, 6
type _Share = Annotated[float, Field(ge=0, le=1)]


class QLearningSettings(Settings):
    """The instances, the exploration and the updates.

    Attributes
    ----------
    sizes, distributions
        Each instance has a size from the first to the second, and one of the distributions.
        Repeat one to favour it. By default they are all of the problem's first.
    instances
        A folder or a file, or a list of files, to train on in place of those.
    episodes
        How many are played side by side, between the gradient steps.
    memory
        How many such batches of episodes are kept for replay.
    replays
        How often a decision is learned from, on average.
    epsilon
        The share of random actions at the start and at the end.
    target_lag
        Over about how many gradient steps the target network averages.
    learning_rate
        The peak. It is reached early, and falls linearly to zero at the end of the time.
    validation
        With so many instances of the training's kind, the model gets the weights that have done
        best on them. With none it gets the last.
    """

    sizes: tuple[int, int] = (50, 100)
    distributions: tuple[str, ...] = ()
    instances: str | tuple[str, ...] | None = None
    episodes: int = Field(32, ge=1)
    memory: int = Field(30, ge=1)
    replays: float = Field(1.0, gt=0)
    batch_size: int = Field(64, ge=1, le=10**6)
    n_step: int = Field(3, ge=1)
    epsilon: tuple[_Share, _Share] = (0.4, 0.1)
    target_lag: float = Field(15, ge=1)
    learning_rate: float = Field(4e-3, gt=0)
    validation: int = Field(0, ge=0)


class QLearning(Trainer):
    """Plays a batch of episodes, and then fits Q to transitions from the last few batches.

    A resumed run starts with an empty replay memory.
    """

    settings_type = QLearningSettings
    settings: QLearningSettings
    model_type: ClassVar[type[Model]] = LearnedGreedy

    def __init__(self, model: LearnedGreedy, settings: QLearningSettings, seed: int) -> None:
        super().__init__(model, settings, seed)
        self.problem = problem = rules_of(model.environment).problem
        least = whole_number("sizes", settings.sizes[0], *problem.sizes)
        whole_number("sizes", settings.sizes[1], least, problem.sizes[1])
        self.generators = [problem.distribution(x) for x in settings.distributions or [None]]
        self.pool = [] if settings.instances is None else problem.instances(settings.instances)
        self.validation = self._draw(settings.validation, np.random.default_rng(_VALIDATION_SEED))
        self.learner = copy.deepcopy(model) if self.validation else model
        self.best_cost, self.updates = math.inf, 0
        self.network, self.target = self.learner.network, copy.deepcopy(model.network)
        self.weights: list[torch.Tensor] = list(self.network.parameters())
        self.averages: list[torch.Tensor] = list(self.target.parameters())
        self.optimizer = torch.optim.Adam(self.weights, fused=True)
        self.memory = deque[Experience](maxlen=settings.memory)
        self.rng = np.random.default_rng(seed)

    def update(self, progress: float) -> dict[str, float]:
        settings = self.settings
        epsilon = float(np.interp(progress, (0, 1), settings.epsilon))
        instances = self._draw(settings.episodes, self.rng)
        fresh = play(self.learner, instances, epsilon, settings.n_step, self.rng)
        if len(fresh.actions):
            self.memory.append(fresh)
        self.optimizer.param_groups[0]["lr"] = scheduled_rate(settings.learning_rate, progress)
        steps = math.ceil(settings.replays * len(fresh.actions) / settings.batch_size)
        losses = [self._fit(self.memory[i]) for i in self.rng.choice(len(self.memory), steps)]
        if self.validation and self.updates % _VALIDATION_PERIOD == 0:
            self._keep_if_best()
        self.updates += 1
        return {"loss": fmean(losses or [math.nan]), "objective": fresh.objective}

    def state(self) -> dict[str, Array]:
        weights = module_arrays(self.network, "learner.") | module_arrays(self.target, "target.")
        return optimizer_arrays(self.optimizer) | weights | {"best": np.array([self.best_cost])}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.best_cost = state["best"].item()
        load_module(self.network, state, "learner.")
        load_module(self.target, state, "target.")
        load_optimizer(self.optimizer, state)

    def _keep_if_best(self) -> None:
        problem, answers = self.problem, self.learner.solve(self.validation)
        pairs = zip(self.validation, answers, strict=True)
        cost = fmean(problem.sign(x) * problem.objective(x, answer.solution) for x, answer in pairs)
        if cost <= self.best_cost:
            self.best_cost = cost
            self.model.load_weights(self.learner.weights())

    def _draw(self, count: int, rng: np.random.Generator) -> Sequence[Any]:
        if self.pool:
            return [self.pool[index] for index in rng.choice(len(self.pool), count)]
        sizes = rng.integers(*self.settings.sizes, count, endpoint=True).tolist()
        kinds = rng.choice(len(self.generators), count)
        return [
            self.generators[kind](n, rng.integers(2**64, size=1, dtype=np.uint64))[0]
            for kind, n in zip(kinds, sizes, strict=True)
        ]

    def _fit(self, experience: Experience) -> float:
        """Take one gradient step towards the n-step targets of some decisions."""
        decisions = self.rng.integers(len(experience.actions), size=self.settings.batch_size)
        later, device = experience.later[decisions], self.model.device
        targets = torch.as_tensor(experience.returns[decisions], device=device)
        if len(going := np.flatnonzero(later >= 0)):
            with torch.no_grad():
                targets[going] += self.target(experience.graphs(later[going])).amax(1)
        q = self.network(experience.graphs(decisions))
        taken = q[np.arange(len(decisions)), experience.actions[decisions]]
        loss = torch.nn.functional.huber_loss(taken, targets)
        self.optimizer.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.weights, 1.0, foreach=True)
        self.optimizer.step()
        with torch.no_grad():
            torch._foreach_lerp_(self.averages, self.weights, 1 / self.settings.target_lag)
        return loss.item()
