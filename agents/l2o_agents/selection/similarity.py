"""A forest as an adaptive neighbourhood (Meinshausen, 2006).

Two instances are alike if they share leaves in trees that were grown to tell the solvers' results
apart. So features that say nothing about those results have little say.
"""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np

from l2o_agents.selection.stored import stored_floats
from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.errors import InputError
from l2o_envs.core.forest import Forest, grow_forest
from l2o_envs.core.jit import kernel
from l2o_envs.core.random import shuffle, spawn_seeds

#: The trees that are grown on the same two thirds of the instances.
BATCH = 10
#: The weight that is spread over all instances, so that no failure is thought impossible.
PRIOR = 0.02
#: A stored model may ask for a table of this many leaves, by instance and tree.
MOST_LEAVES = 50_000_000


class Similarity:
    """Weighs the training instances, whose features are ``inputs``, by likeness to another."""

    def __init__(self, forest: Forest, inputs: Floats) -> None:
        self.forest, self.inputs = forest, inputs.astype(np.float32)
        self.leaves = forest.leaves(self.inputs)
        self._members = np.argsort(self.leaves, axis=None, stable=True) // len(forest.roots)
        sizes = np.bincount(self.leaves.ravel(), minlength=len(forest.values))
        self._starts = np.append(0, np.cumsum(sizes))

    @classmethod
    def grown(cls, inputs: Floats, targets: Floats, trees: int, seed: int) -> tuple[Self, Array]:
        """Grow extremely randomised trees. Also tell, by instance, which trees did not see it."""
        count, batches, unseen = len(inputs), [], []
        for batch, rng in enumerate(spawn_seeds(seed, math.ceil(trees / BATCH))[:, None]):
            if batch % 3 == 0:
                shuffle(rng, order := np.arange(count))
            unseen.append((order % 3 == batch % 3) & (count > 1))
            forest = grow_forest(
                inputs,
                targets,
                weights=~unseen[-1],
                trees=BATCH,
                max_features=0.3,
                min_leaf=max(math.isqrt(count) // 15, 2),
                splits="random",
                bootstrap=False,
                seed=int(rng[0]),
            )
            # Only who shares a leaf matters, so the leaves' means need not be stored.
            batches.append(forest._replace(values=np.zeros((len(forest.values), 1))))
        return cls(Forest.join(batches), inputs), np.repeat(unseen, BATCH, axis=0).T

    @classmethod
    def restored(cls, state: Mapping[str, Array], count: int, width: int) -> Self:
        """Check and take the stored ``arrays`` for ``count`` instances of ``width`` features."""
        forest = Forest.from_arrays(state, "forest.")
        if len(forest.importances) != width:
            raise InputError(f"the forest must have {width} features")
        if count * len(forest.roots) > MOST_LEAVES:
            raise InputError(f"instances times trees must be at most {MOST_LEAVES:,}")
        return cls(forest, stored_floats(state, "inputs", count, width))

    def arrays(self) -> dict[str, Array]:
        """The arrays to store."""
        return self.forest.arrays("forest.") | {"inputs": self.inputs}

    def weights(self, leaves: Ints, without: int = -1) -> Floats:
        """The weights for an instance that reaches some leaves. They sum to 1."""
        weights = np.zeros(len(self.inputs))
        if len(self.forest.features):
            _share_out(leaves, self._starts, self._members, without, weights)
        elif len(leaves):  # every leaf holds every instance, so all get the same sum
            share = 1 / max(len(weights) - (without >= 0), 1)
            weights[:] = np.full(len(leaves), share).cumsum()[-1]
            if without >= 0:
                weights[without] = 0
        weights += PRIOR * (weights.mean() or 1)
        if without >= 0:
            weights[without] = 0
        weights /= weights.sum()
        return weights


@kernel
def _share_out(leaves: Ints, starts: Ints, members: Ints, without: int, weights: Floats) -> None:
    for leaf in leaves:
        share = 1 / max(starts[leaf + 1] - starts[leaf] - (without >= 0), 1)
        for member in members[starts[leaf] : starts[leaf + 1]]:
            weights[member] += share * (member != without)
