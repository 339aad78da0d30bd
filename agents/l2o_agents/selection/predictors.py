"""Fitted estimators as plain arrays, which NumPy evaluates and any later release can read.

Each maps rows of inputs to rows of outputs: one for each target, or a score for each class.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import count, takewhile
from math import comb, isqrt
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from l2o_agents.selection.stored import prefixed, section, stored_floats, stored_indices
from l2o_envs.core.arrays import Array, Floats
from l2o_envs.core.errors import InputError
from l2o_envs.core.forest import Forest

#: A stored model names its activation and its kernel by their places here.
ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "identity": np.positive,
    "relu": lambda values: np.maximum(values, 0),
    "tanh": np.tanh,
    "logistic": expit,
}
KERNELS = "rbf", "linear", "poly", "sigmoid"


class Forests(NamedTuple):
    """Several forests with equally many trees, joined so that one call evaluates them all."""

    joined: Forest
    forests: int = 1

    def __call__(self, inputs: Floats) -> Floats:
        if self.forests == 1:
            return self.joined.predict(inputs)
        each = self.joined.predict_each(inputs).reshape(len(inputs), self.forests, -1)
        means: Floats = each.mean(axis=2, dtype=float)
        return means

    def state(self) -> dict[str, Array]:
        return self.joined.arrays() | {"forests": np.array([self.forests])}

    @classmethod
    def restored(cls, state: Mapping[str, Array], width: int) -> Self:
        joined = Forest.from_arrays(state)
        trees, outputs = len(joined.roots), joined.values.shape[1]
        forests = stored_indices(state, "forests", 1, least=1, below=trees + 1).item()
        if trees % forests or min(forests, outputs) > 1 or len(joined.importances) != width:
            raise InputError(f"the stored trees are not {forests} forests over {width} features")
        return cls(joined, forests)


class Network(NamedTuple):
    """A multilayer perceptron. With a single layer it is a linear model."""

    weights: Sequence[Floats]
    biases: Sequence[Floats]
    activation: str = "identity"

    def __call__(self, inputs: Floats) -> Floats:
        values = inputs @ self.weights[0] + self.biases[0]
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            values = ACTIVATIONS[self.activation](values) @ weights + biases
        return values

    def state(self) -> dict[str, Array]:
        state = {"activation": np.array([list(ACTIVATIONS).index(self.activation)])}
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            state |= {f"weights{layer}": weights, f"biases{layer}": biases}
        return state

    @classmethod
    def restored(cls, state: Mapping[str, Array], width: int) -> Self:
        weights, biases = [], []
        for layer in takewhile(lambda layer: not layer or f"weights{layer}" in state, count()):
            weights.append(stored_floats(state, f"weights{layer}", width, None))
            width = weights[-1].shape[1]
            biases.append(stored_floats(state, f"biases{layer}", width))
        activation = stored_indices(state, "activation", 1, below=len(ACTIVATIONS)).item()
        return cls(weights, biases, list(ACTIVATIONS)[activation])


class Kernel(NamedTuple):
    """A kernel of ``KERNELS``, with scikit-learn's parameters."""

    name: str
    gamma: float
    coef0: float = 0.0
    degree: float = 3.0

    def __call__(self, rows: Floats, others: Floats) -> Floats:
        if self.name == "rbf":
            return np.exp(-self.gamma * cdist(rows, others, "sqeuclidean"))
        if self.name == "linear":
            return rows @ others.T
        products = self.gamma * (rows @ others.T) + self.coef0
        return products**self.degree if self.name == "poly" else np.tanh(products)


class Machines(NamedTuple):
    """Support vector machines with one kernel and one set of support vectors."""

    kernel: Kernel
    support: Floats
    coefficients: Floats
    intercepts: Floats

    def __call__(self, inputs: Floats) -> Floats:
        return self.kernel(inputs, self.support) @ self.coefficients + self.intercepts

    def state(self) -> dict[str, Array]:
        name, *parameters = self.kernel
        kernel = {
            "kernel": np.array([KERNELS.index(name)]),
            "parameters": np.array(parameters, float),
        }
        return self._asdict() | kernel

    @classmethod
    def restored(cls, state: Mapping[str, Array], width: int) -> Self:
        name = KERNELS[stored_indices(state, "kernel", 1, below=len(KERNELS)).item()]
        kernel = Kernel(name, *stored_floats(state, "parameters", 3).tolist())
        support = stored_floats(state, "support", None, width)
        coefficients = stored_floats(state, "coefficients", len(support), None)
        intercepts = stored_floats(state, "intercepts", coefficients.shape[1])
        return cls(kernel, support, coefficients, intercepts)


class Voting(NamedTuple):
    """A machine for each pair of classes. A class scores the pairs that it wins."""

    machines: Machines

    def __call__(self, inputs: Floats) -> Floats:
        first_wins = self.machines(inputs) > 0
        return tally(first_wins, ~first_wins)

    def state(self) -> dict[str, Array]:
        return self.machines.state()

    @classmethod
    def restored(cls, state: Mapping[str, Array], width: int) -> Self:
        machines = Machines.restored(state, width)
        if not 0 < (pairs := len(machines.intercepts)) == comb(isqrt(2 * pairs) + 1, 2):
            raise InputError(f"{pairs} machines are not one for each pair of some classes")
        return cls(machines)


def tally(to_first: Array, to_second: Array) -> Floats:
    """Each contestant's sum of what its pairs give it. Pairs are ordered as by ``triu_indices``."""
    contestants = isqrt(2 * to_first.shape[1]) + 1
    first, second = np.triu_indices(contestants, 1)
    table = np.zeros((len(to_first), contestants, contestants))
    table[:, first, second], table[:, second, first] = to_first, to_second
    sums: Floats = table.sum(axis=2)
    return sums


class Unconverted(NamedTuple):
    """A fitted estimator of another kind. It predicts by itself, and cannot be stored."""

    estimator: Any

    def __call__(self, inputs: Floats) -> Floats:
        column = np.reshape(self.estimator.predict(inputs), (-1, 1))
        classes = getattr(self.estimator, "classes_", None)
        return np.asarray(column if classes is None else column == classes, float)

    def state(self) -> dict[str, Array]:
        raise InputError(
            f"a selector over this {type(self.estimator).__name__} works in memory but cannot be "
            "stored. These can: the estimators tree, forest, svm and mlp, and scikit-learn's "
            "decision trees, random forests, extra trees, SVMs with a built-in kernel, MLPs and "
            "plain linear models"
        )


Part = Forests | Network | Machines | Voting | Unconverted
_STORED: dict[str, type[Forests | Network | Machines | Voting]] = {
    "forests": Forests,
    "network": Network,
    "machines": Machines,
    "voting": Voting,
}


class Predictor:
    """The outputs of some fitted estimators, side by side."""

    def __init__(self, *parts: Part) -> None:
        forests = [part.joined for part in parts if isinstance(part, Forests)]
        self.parts = (Forests(Forest.join(forests), len(parts)),) if forests[1:] else parts

    def __call__(self, inputs: Floats) -> Floats:
        return np.hstack([part(inputs) for part in self.parts])

    def state(self) -> dict[str, Array]:
        """Each part's arrays, named after its place and its kind."""
        kinds = {kind: name for name, kind in _STORED.items()}
        state: dict[str, Array] = {}
        for place, part in enumerate(self.parts):
            state |= prefixed(f"{place}.{kinds.get(type(part))}", part.state())  # type: ignore[arg-type]
        return state

    @classmethod
    def restored(cls, state: Mapping[str, Array], width: int, outputs: int) -> Self:
        """Check and take a stored predictor with so many inputs and outputs."""
        predictor = cls()
        predictor.parts = tuple(
            kind.restored(arrays, width)
            for part in takewhile(bool, (section(str(place), state) for place in count()))
            for name, kind in _STORED.items()
            if (arrays := section(name, part))
        )
        if not predictor.parts or predictor(np.zeros((1, width))).shape != (1, outputs):
            raise InputError(f"the stored estimators do not give {outputs} outputs")
        return predictor
