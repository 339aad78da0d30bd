"""The product of a sparse matrix with a graph network's vectors."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


class Sparse(NamedTuple):
    """A matrix in compressed rows."""

    starts: Tensor
    places: Tensor
    values: Tensor


def sparse_product(matrix: Sparse, transposed: Sparse, dense: Tensor) -> Tensor:
    """Its gradient is the product with the transpose. torch's own would sort the edges for it."""
    product: Tensor = _Product.apply(matrix, transposed, dense)
    return product


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: Sparse, transposed: Sparse, dense: Tensor) -> Tensor:
        context.transposed = transposed
        return _times(matrix, dense.detach())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, _times(context.transposed, gradient.contiguous())


def _times(matrix: Sparse, dense: Tensor) -> Tensor:
    """This way is quick on every device."""
    return embedding_bag(
        matrix.places,
        dense,
        matrix.starts,
        mode="sum",
        per_sample_weights=matrix.values,
        include_last_offset=True,
    )
