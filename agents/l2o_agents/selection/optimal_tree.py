"""A small decision tree of least total cost, by integer programming (Vilas Boas et al., 2021).

It is optimal among the trees made of a limited number of candidate tests. A leaf that is too
small is forbidden, where the paper penalises it.
"""

from collections.abc import Iterator, Mapping
from math import comb
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from l2o_agents.selection.featured import FeatureSelector, FeatureSettings
from l2o_agents.selection.stored import stored_floats, stored_indices
from l2o_agents.selection.tree_program import Limits, best_tree, candidate_tests
from l2o_envs.core.arrays import Array, Floats
from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.table import RunTable

#: The most regions that the deepest level of the integer program may have.
_MOST_REGIONS = 50_000


class TreeSettings(FeatureSettings):
    """The size of the tree, and of the search for it.

    Attributes
    ----------
    depth, leaves
        The most tests on the way to a leaf, and the most leaves.
    min_leaf
        The fewest training instances in a leaf.
    candidates
        How many tests the integer program chooses among.
    nodes
        The most nodes of branch and bound.
    """

    depth: int = Field(3, ge=1, le=5)
    leaves: int = Field(6, ge=1)
    min_leaf: int = Field(10, ge=1)
    candidates: int = Field(32, ge=1)
    nodes: int = Field(200, ge=1)

    @model_validator(mode="after")
    def _tractable(self) -> Self:
        if comb(self.candidates, self.depth - 1) * 2 ** (self.depth - 1) > _MOST_REGIONS:
            raise ValueError(f"{self.candidates} candidates are too many for depth {self.depth}")
        return self


class Nodes(NamedTuple):
    """A tree by node. The root is 1, and node ``i`` has the children ``2 i`` and ``2 i + 1``.

    Attributes
    ----------
    feature, threshold
        The test that leads to the second child. At a leaf the feature is -1.
    losses
        Each solver's mean on the training instances that get there.
    """

    feature: Array
    threshold: Floats
    losses: Floats


class OptimalTree(FeatureSelector):
    """Follows a few rules that a person can read, and buys only the features that they use."""

    settings_type = TreeSettings

    def learn_model(self, inputs: Floats, table: RunTable) -> None:
        settings, losses = self.settings, table.losses
        limits = Limits(settings.depth, settings.leaves, settings.min_leaf, settings.nodes)
        tests = candidate_tests(inputs, losses, limits, settings.candidates, self.seed)
        answers = inputs[:, [test.feature for test in tests]] > [test.threshold for test in tests]
        tree = best_tree(answers, losses, limits)
        used = sorted({tests[test].feature for test in tree.values()})
        size = 2 * max(tree, default=1) + 2
        self.nodes = Nodes(np.full(size, -1), np.zeros(size), np.zeros((size, losses.shape[1])))
        members = {1: np.ones(len(inputs), bool)}
        for node, test in sorted(tree.items()):
            self.nodes.feature[node] = used.index(tests[test].feature)
            self.nodes.threshold[node] = tests[test].threshold
            members[2 * node] = members[node] & ~answers[:, test]
            members[2 * node + 1] = members[node] & answers[:, test]
        for node, rows in members.items():
            self.nodes.losses[node] = losses[rows].mean(axis=0)
        self.narrow(np.array(used, int))

    def model_losses(self, inputs: Floats) -> Floats:
        feature, threshold, losses = self.nodes
        rows, node = np.arange(len(inputs)), np.ones(len(inputs), int)
        while (inner := feature[node] >= 0).any():
            node = np.where(inner, 2 * node + (inputs[rows, feature[node]] > threshold[node]), node)
        return losses[node]

    def rules(self) -> str:
        """The tree as nested conditions on the features in their own units."""
        self._require_fit()
        if not self.has_model:
            return f"run {self.menu.solvers[self.mean_losses.argmin()]}"
        return "\n".join(self._lines(1))

    def _lines(self, node: int) -> Iterator[str]:
        indent, feature = "    " * (node.bit_length() - 1), self.nodes.feature[node]
        if feature < 0:
            yield f"{indent}run {self.menu.solvers[self.untied(self.nodes.losses[node]).argmin()]}"
            return
        column, median, mean, deviation = (part[feature] for part in self.scaling)
        squashed = self.nodes.threshold[node] * deviation + mean
        missing = " or missing" if median <= squashed else ""
        yield f"{indent}if {self.menu.features[column]} <= {np.sinh(squashed):.6g}{missing}:"
        yield from self._lines(2 * node)
        yield f"{indent}else:"
        yield from self._lines(2 * node + 1)

    def __str__(self) -> str:
        return self.rules() if hasattr(self, "menu") else repr(self)

    def model_state(self) -> dict[str, Array]:
        return self.nodes._asdict()

    def restore_model(self, state: Mapping[str, Array], width: int) -> None:
        feature = stored_indices(state, "feature", None, least=-1, below=width)
        if len(feature) < 2 * np.flatnonzero(feature >= 0).max(initial=0) + 2:
            raise InputError("feature lacks the root, or a node's children")
        threshold = stored_floats(state, "threshold", len(feature))
        losses = stored_floats(state, "losses", len(feature), len(self.menu.solvers))
        self.nodes = Nodes(feature, threshold, losses)
