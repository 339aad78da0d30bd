"""A graph network over a program's variables and rows (Gasse et al., 2019).

A message is the sender's own, times the coefficient. So a round is two sparse products, where the
paper's network runs a perceptron on every edge, and there is time for several rounds.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from l2o_agents.sparse import Sparse, sparse_product


class Graphs(NamedTuple):
    """Some nodes' graphs, side by side as one. ``candidates`` are places in ``variables``."""

    variables: Tensor
    rows: Tensor
    matrix: Sparse
    transposed: Sparse
    candidates: Tensor


class _Convolution(nn.Module):
    """Updates one side of the graph from the other."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.send = nn.Sequential(nn.Linear(width, width), nn.ReLU(inplace=True))
        self.own, self.heard = nn.Linear(width, width), nn.Linear(width, width, bias=False)
        self.change = nn.Sequential(nn.ReLU(inplace=True), nn.Linear(width, width))
        self.norm = nn.LayerNorm(width)

    def forward(self, own: Tensor, other: Tensor, matrix: Sparse, transposed: Sparse) -> Tensor:
        heard = sparse_product(matrix, transposed, self.send(other))
        updated: Tensor = self.norm(own + self.change(self.own(own) + self.heard(heard)))
        return updated


def _perceptron(inputs: int, width: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(inplace=True), nn.Linear(width, outputs))


class BipartiteNetwork(nn.Module):
    """For each candidate, the logarithms of its two children's gains, up to a node's constant."""

    def __init__(self, variable_inputs: int, row_inputs: int, width: int, rounds: int) -> None:
        super().__init__()
        self.variables = _perceptron(variable_inputs, width, width)
        self.rows = _perceptron(row_inputs, width, width)
        self.to_rows = nn.ModuleList(_Convolution(width) for _ in range(rounds))
        self.to_variables = nn.ModuleList(_Convolution(width) for _ in range(rounds))
        self.head = _perceptron(width + variable_inputs, 2 * width, 2)

    def forward(self, graphs: Graphs) -> Tensor:
        variables, rows = self.variables(graphs.variables), self.rows(graphs.rows)
        for to_rows, to_variables in zip(self.to_rows, self.to_variables, strict=True):
            rows = to_rows(rows, variables, graphs.matrix, graphs.transposed)
            variables = to_variables(variables, rows, graphs.transposed, graphs.matrix)
        chosen = [part[graphs.candidates] for part in (variables, graphs.variables)]
        outputs: Tensor = self.head(torch.cat(chosen, dim=1))
        return outputs
