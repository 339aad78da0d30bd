"""Imitating strong branching at the nodes that the learner reaches (Ross et al., 2011).

Most candidates are plainly poor, so only a shortlist is labelled: those that the model now likes
best, and a few others. That gives five times the nodes for the same LPs.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch
from pydantic import Field

from l2o_agents.branching.model import BranchingModel, Labels
from l2o_agents.program_settings import ProgramSettings
from l2o_agents.torch_state import load_optimizer, optimizer_arrays
from l2o_agents.trainers import Trainer, scheduled_rate
from l2o_envs.core.arrays import Array, Floats, Ints, Observation
from l2o_envs.core.errors import InputError
from l2o_envs.envs.bnb_branching import BnBBranching
from l2o_envs.solvers.mip.branching.view import LEAST_GAIN

#: After so many episodes in a row without a choice, the programs are taken to offer none.
_PATIENCE = 100
#: The share of the time in which the learning rate rises.
_WARM_UP = 0.03


class ImitationSettings(ProgramSettings):
    """What to learn from, and how.

    Attributes
    ----------
    favourites, others
        The shortlist has so many of the model's best candidates, and so many at random.
    guided
        The share of the branchings that follow strong branching, and not the model.
    decisions
        An episode is left after so many, so that a few large trees do not fill the memory.
    fresh, steps
        An update labels so many nodes, and then takes so many gradient steps.
    memory
        The number of nodes kept. A resumed run starts with none.
    learning_rate
        At its height. It falls linearly to zero.
    """

    favourites: int = Field(12, ge=2)
    others: int = Field(4, ge=0)
    guided: float = Field(0.5, ge=0, le=1)
    decisions: int = Field(80, ge=1)
    fresh: int = Field(16, ge=1)
    steps: int = Field(16, ge=1)
    batch_size: int = Field(16, ge=1, le=10**6)
    memory: int = Field(6000, ge=1)
    learning_rate: float = Field(3e-3, gt=0)
    weight_decay: float = Field(0.01, ge=0)


class _Example(NamedTuple):
    """A node as the model sees it. The shortlist has places among so many ``candidates``."""

    node: Any
    candidates: int
    shortlist: Ints
    gains: Floats


class Imitation(Trainer):
    """Its ``share`` is the score of the model's choice over the shortlist's best, at new nodes."""

    settings_type = ImitationSettings
    model_type = BranchingModel

    def __init__(self, model: BranchingModel[Any], settings: ImitationSettings, seed: int) -> None:
        super().__init__(model, settings, seed)
        programs = settings.model_dump(include=set(ProgramSettings.model_fields))
        env = BnBBranching(**programs, **model.arguments)  # type: ignore[arg-type]
        self._rng, self._memory = np.random.default_rng(seed), deque[_Example]([], settings.memory)
        self._examples = _examples(env, model, settings, self._rng)
        self._optimizer = torch.optim.AdamW(
            model.network.parameters(), weight_decay=settings.weight_decay, fused=True
        )

    def update(self, progress: float) -> dict[str, float]:
        settings = self.settings
        self._memory += (fresh := [next(self._examples) for _ in range(settings.fresh)])
        rate = scheduled_rate(settings.learning_rate, progress, _WARM_UP)
        self._optimizer.param_groups[0]["lr"] = rate
        losses = [self._step() for _ in range(settings.steps)]
        scores = [example.gains.prod(axis=1) for example in fresh]
        return {"loss": fmean(losses), "share": fmean(each[0] / each.max() for each in scores)}

    def state(self) -> dict[str, Array]:
        return optimizer_arrays(self._optimizer)

    def restore(self, state: Mapping[str, Array]) -> None:
        load_optimizer(self._optimizer, state)

    def _step(self) -> float:
        drawn = self._rng.integers(len(self._memory), size=self.settings.batch_size)
        model, batch = self.model, [self._memory[k] for k in drawn]
        shape, first = (len(batch), max(len(example.shortlist) for example in batch)), 0
        places, gains = np.full(shape, -1), np.zeros((*shape, 2), np.float32)
        for row, example in enumerate(batch):
            places[row, : len(example.shortlist)] = first + example.shortlist
            gains[row, : len(example.shortlist)] = example.gains
            first += example.candidates
        chosen, known = (torch.from_numpy(array).to(model.device) for array in (places, gains))
        outputs = model.outputs([example.node for example in batch])
        loss = model.loss(outputs[chosen], Labels(known, chosen >= 0))
        self._optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.network.parameters(), 1.0)
        self._optimizer.step()
        return float(loss.detach())


def _examples(
    env: BnBBranching,
    model: BranchingModel[Any],
    settings: ImitationSettings,
    rng: np.random.Generator,
) -> Iterator[_Example]:
    """Play without end, and label each node that offers a choice."""
    barren = 0
    while (barren := barren + 1) <= _PATIENCE:
        observation, _ = env.reset(seed=int(rng.integers(2**63)))
        for _ in range(settings.decisions):
            actions, pick = np.flatnonzero(observation["action_mask"]), 0
            if len(actions) > 1:
                barren, example = 0, _label(env, observation, model, settings, rng)
                yield example
                guided = rng.random() < settings.guided
                pick = example.shortlist[example.gains.prod(axis=1).argmax() if guided else 0]
            observation, _, ended, _, _ = env.step(actions[pick])
            if ended:
                break
    raise InputError("SCIP solves these programs without a choice of variable to learn from")


def _label(
    env: BnBBranching,
    observation: Observation,
    model: BranchingModel[Any],
    settings: ImitationSettings,
    rng: np.random.Generator,
) -> _Example:
    """The model's own choice comes first on the shortlist."""
    node, actions = model.see(observation), np.flatnonzero(observation["action_mask"])
    favourites, rest = np.split(np.argsort(-model.scores(node)), [settings.favourites])
    shortlist = np.append(favourites, rng.permutation(rest)[: settings.others])
    gains = np.maximum(env.strong_branching(actions[shortlist].tolist()), LEAST_GAIN)
    return _Example(node, len(actions), shortlist, gains / gains.max())
