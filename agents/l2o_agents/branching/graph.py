"""A graph network that imitates strong branching (Gasse et al., 2019).

The paper's learns which candidate is best. This one also learns each child's gain, which tells it
much more for each LP that was solved.
"""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import Field
from scipy.sparse import csr_array
from torch import Tensor, nn

from l2o_agents.branching.model import BranchingModel, Labels
from l2o_agents.branching.network import BipartiteNetwork, Graphs
from l2o_agents.sparse import Sparse
from l2o_baselines.branching import seen
from l2o_envs.core.arrays import Array, Floats, Ints, Observation
from l2o_envs.core.settings import Settings
from l2o_envs.solvers.mip.branching.graph import NODE_FEATURES, RowFeatures, VariableFeatures

_FREE, _PRESENT = VariableFeatures._fields.index("free"), RowFeatures._fields.index("present")
#: The network sees each feature on three scales.
_SCALES = 3
#: Gains below this share of a node's largest are all as bad.
_NEGLIGIBLE = 0.01


class GraphSettings(Settings):
    """The network's size, and how soft a choice it learns, in logarithms of the score."""

    width: int = Field(32, ge=1, le=1024)
    rounds: int = Field(3, ge=0, le=32)
    temperature: float = Field(0.25, gt=0)


class Graph(NamedTuple):
    """A node's graph, without the variables that are fixed there."""

    variables: Floats
    rows: Floats
    node: Floats
    matrix: csr_array
    candidates: Ints


class GraphBranching(BranchingModel[Graph]):
    """Branches where the product of the two gains that it predicts is largest."""

    settings_type = GraphSettings
    arguments: ClassVar[Mapping[str, str]] = {"observation": "graph"}

    def new_network(self) -> nn.Module:
        variable_inputs = _SCALES * (len(VariableFeatures._fields) + len(NODE_FEATURES))
        row_inputs = _SCALES * len(RowFeatures._fields)
        size = self.settings.width, self.settings.rounds
        return BipartiteNetwork(variable_inputs, row_inputs, *size)

    def see(self, observation: Observation) -> Graph:
        variables, legal = seen(observation, "variables", "graph"), observation["action_mask"] > 0
        rows, coefficients = observation["rows"], observation["coefficients"]
        rows, kept = rows[rows[:, _PRESENT] > 0], (variables[:, _FREE] > 0) | legal
        places, (owners, actions) = np.cumsum(kept, dtype=np.int32) - 1, observation["edges"]
        edges = np.flatnonzero((coefficients != 0) & kept[actions])
        starts = np.searchsorted(owners[edges], np.arange(len(rows) + 1)).astype(np.int32)
        shape = len(rows), int(kept.sum())
        matrix = csr_array((coefficients[edges], places[actions[edges]], starts), shape)
        return Graph(variables[kept], rows, observation["node"], matrix, places[legal])

    def outputs(self, nodes: Sequence[Graph]) -> Tensor:
        firsts = np.cumsum([0, *(len(node.variables) for node in nodes)]).tolist()
        matrix = _diagonal([node.matrix for node in nodes], firsts)
        variables = [
            _scaled(np.hstack([x.variables, np.tile(x.node, (len(x.variables), 1))])) for x in nodes
        ]
        graphs = Graphs(
            self._tensor(variables),
            self._tensor([_scaled(node.rows) for node in nodes]),
            self._sparse(matrix),
            self._sparse(matrix.T.tocsr()),
            self._tensor([x.candidates + first for x, first in zip(nodes, firsts, strict=False)]),
        )
        outputs: Tensor = self.network(graphs)
        return outputs

    def loss(self, outputs: Tensor, labels: Labels) -> Tensor:
        targets, present = labels.gains.clamp(min=_NEGLIGIBLE).log(), labels.present
        shares = present / present.sum(dim=1, keepdim=True)
        errors = outputs - targets
        errors = errors - (errors.mean(dim=2) * shares).sum(dim=1)[:, None, None]
        misses = nn.functional.smooth_l1_loss(errors, 0 * errors, reduction="none", beta=0.25)
        ours, theirs = (
            (logs.sum(dim=2) / self.settings.temperature).masked_fill(~present, -1e9)
            for logs in (outputs, targets)
        )
        choosing = nn.functional.cross_entropy(ours, theirs.softmax(dim=1))
        return choosing + (misses.sum(dim=2) * shares).sum(dim=1).mean()

    def _tensor(self, parts: Sequence[Array]) -> Tensor:
        return torch.from_numpy(np.concatenate(parts)).to(self.device)

    def _sparse(self, matrix: csr_array) -> Sparse:
        parts = matrix.indptr, matrix.indices, matrix.data
        return Sparse(*(torch.from_numpy(part).to(self.device) for part in parts))


def _scaled(features: Floats) -> Floats:
    """Each as it is, about as its logarithm, and against the others of its node."""
    sizes = np.sqrt(np.square(features).sum(axis=0) / max(len(features), 1)) + 1e-6
    return np.hstack([features, np.arcsinh(300 * features) / 4, features / sizes / 2])


def _diagonal(blocks: Sequence[csr_array], firsts: Sequence[int]) -> csr_array:
    """Matrices along a diagonal, given each one's first column and then the number of columns."""
    lengths = np.concatenate([[0], *(np.diff(block.indptr) for block in blocks)])
    places = np.concatenate([x.indices + first for x, first in zip(blocks, firsts, strict=False)])
    values = np.concatenate([block.data for block in blocks])
    starts = np.cumsum(lengths, dtype=places.dtype)
    return csr_array((values, places, starts), (len(lengths) - 1, firsts[-1]))
