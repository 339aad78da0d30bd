"""structure2vec (Dai, Dai and Song, 2016) as a Q-function."""

import torch
from torch import Tensor, nn

from l2o_agents.s2v.graphs import Graphs
from l2o_agents.sparse import Sparse, sparse_product

#: The start of the sum over the vertices is small, or it would drown their differences.
_VALUE_SCALE = 0.25


class Structure2Vec(nn.Module):
    """Embeds each vertex by rounds of sums over its neighbours, and rates it.

    ``Q(state, v)`` is a sum over all vertices plus a term of ``v`` alone. So the size of a graph
    plays no part in which vertex is best.
    """

    def __init__(self, features: int, width: int, rounds: int) -> None:
        super().__init__()
        self.embed = nn.Linear(features, width)
        self.own = nn.ModuleList(nn.Linear(width, width) for _ in range(rounds))
        self.others = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(rounds))
        self.head = nn.Sequential(nn.Linear(width, width), nn.ReLU(True), nn.Linear(width, 2))

    def forward(self, graphs: Graphs) -> Tensor:
        """The Q-value of each state and vertex. It is minus infinity where that is no candidate."""
        device = self.embed.weight.device
        nodes, owners, features, candidates, *edges = (
            torch.as_tensor(array, device=device) for array in graphs
        )
        embedding, matrix = self.embed(features).relu_(), Sparse(*edges)
        for own, others in zip(self.own, self.others, strict=True):
            around = sparse_product(matrix, matrix, embedding)  # it is symmetric
            embedding = embedding + own(embedding).addmm_(around, others.weight.T).relu_()
        shares, advantages = self.head(embedding).unbind(1)
        values = shares.new_zeros(len(nodes)).index_add(0, owners, _VALUE_SCALE * shares)
        q = torch.where(candidates, values[owners] + advantages, -torch.inf)
        return torch.cat([q, q.new_full((1,), -torch.inf)])[nodes]
