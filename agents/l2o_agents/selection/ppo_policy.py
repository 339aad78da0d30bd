"""What the reinforcement learner sees of an episode, and the network that chooses its actions."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from l2o_agents.selection.featured import Scaling
from l2o_envs.core.arrays import Array, Floats, Ints, Observation
from l2o_envs.scenarios.menu import SLICES, Menu

#: No feature is shown as more standard deviations than this from its mean.
_OUTLIER = 4.0


class View:
    """Observations as vectors, and the part of the menu that is on offer.

    Attributes
    ----------
    size
        The length of a vector: the scaled features, the groups bought, and the time used.
    actions
        The menu's number of each offered action: commits, then purchases, then slices.
    kinds
        For each of these three kinds that is on offer, a mask of its actions.
    """

    def __init__(
        self, menu: Menu, scaling: Scaling, groups: Sequence[int], levels: Sequence[int]
    ) -> None:
        self.scaling, self.groups = scaling, np.array(groups, int)
        self.solvers, self.levels = len(menu.solvers), sorted(set(levels)) if menu.cutoff else []
        self.size = len(scaling.columns) + len(groups) + self.solvers + 1
        solvers = range(self.solvers)
        tries = (menu.try_for(solver, level) for solver in solvers for level in self.levels)
        self.actions: Ints = np.array([*solvers, *map(menu.buy, groups), *tries])
        kinds = np.array([menu.decisions[action].kind for action in self.actions])
        self.kinds: Array = np.unique(kinds)[:, None] == kinds

    def __call__(self, seen: Observation, noise: Floats | None = None) -> Array:
        """One observation's vector, perhaps with noise on the scaled features that are known."""
        features = self.scaling(np.where(seen["known"], seen["features"], np.nan)[None])[0]
        if noise is not None:
            features += noise * seen["known"][self.scaling.columns]
        tried = np.log1p(seen["tried"] / SLICES[0]) / 4
        return _vectors(features, seen["bought"][self.groups], tried, 4 * (1 - seen["remaining"]))

    def informed(self, features: Floats) -> Array:
        """For rows of scaled features: the vectors with all groups bought and no time used."""
        rows = len(features)
        bought, used = np.ones((rows, len(self.groups))), np.zeros((rows, self.solvers + 1))
        return _vectors(features, bought, used)


def _vectors(features: Floats, *others: Array) -> Array:
    return np.concatenate([features.clip(-_OUTLIER, _OUTLIER), *others], axis=-1, dtype=np.float32)


class Actor(nn.Module):
    """Gives the logits of a view's actions, as those of what to do plus those of which solver.

    So a solver's slices together are no likelier to be explored than its commit, and what is
    learned of a solver by one action serves all the others.
    """

    def __init__(self, view: View, width: int, layers: int) -> None:
        super().__init__()
        self.body = nn.Sequential()
        for size in [view.size] + [width] * (layers - 1):
            self.body.extend([nn.Linear(size, width), nn.Tanh()])
        self.parts = [view.solvers, view.solvers, 1, len(view.groups), len(view.levels)]
        self.head = nn.Linear(width, sum(self.parts))
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, vectors: Tensor) -> Tensor:
        solver, shift, commit, group, level = self.head(self.body(vectors)).split(self.parts, 1)
        # At first, committing, trying and buying any one group are equally likely.
        level = level - np.log(level.shape[1] or 1)
        tries = (solver + shift).log_softmax(1)[:, :, None] + level[:, None, :]
        return torch.cat([commit + solver.log_softmax(1), group, tries.flatten(1)], 1)

    @torch.inference_mode()
    def logits(self, vectors: Array) -> Floats:
        """``forward``, from and to arrays."""
        logits: Floats = self(torch.from_numpy(vectors).to(self.head.bias.device)).numpy(force=True)
        return logits


def greedy_actions(actor: Actor, view: View, observations: Sequence[Observation]) -> list[int]:
    """In each of some episodes, the likeliest legal action of the likeliest kind.

    The likeliest of all would be a commit wherever several purchases are about as good.
    """
    logits = actor.logits(np.array([view(seen) for seen in observations]))
    legal = np.array([seen["action_mask"][view.actions] for seen in observations])
    logits = np.where(legal, logits, -np.inf)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    kinds = (odds @ view.kinds.T).argmax(axis=1)
    actions: list[int] = view.actions[(odds * view.kinds[kinds]).argmax(axis=1)].tolist()
    return actions
