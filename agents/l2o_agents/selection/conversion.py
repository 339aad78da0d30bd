"""Reading the arrays out of fitted scikit-learn estimators."""

from collections.abc import Callable
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from l2o_agents.selection.predictors import (
    KERNELS,
    Forests,
    Kernel,
    Machines,
    Network,
    Part,
    Unconverted,
    Voting,
)
from l2o_envs.core.arrays import Floats
from l2o_envs.core.forest import Forest


def converted(estimator: Any) -> Part:
    """What predicts as a fitted estimator does. A classifier's best class has the top score."""
    kind = type(estimator)
    # A subclass, or a namesake from another library, may predict in a way of its own.
    if kind.__module__.startswith("sklearn.") and kind.__name__ in _CONVERTERS:
        return _CONVERTERS[kind.__name__](estimator)
    return Unconverted(estimator)


def _trees(estimator: Any) -> Part:
    return Forests(Forest.from_sklearn(getattr(estimator, "estimators_", [estimator])))


def _linear(estimator: Any) -> Part:
    weights = np.atleast_2d(estimator.coef_).T
    return _network(estimator, [weights], [np.zeros(weights.shape[1]) + estimator.intercept_])


def _perceptron(estimator: Any) -> Part:
    if estimator.out_activation_ not in ("identity", "logistic", "softmax"):
        return Unconverted(estimator)
    return _network(estimator, [*estimator.coefs_], [*estimator.intercepts_], estimator.activation)


def _network(
    estimator: Any, weights: list[Floats], biases: list[Floats], activation: str = "identity"
) -> Network:
    if len(getattr(estimator, "classes_", ())) == 2:  # only the second class has a score
        weights[-1], biases[-1] = np.insert(weights[-1], 0, 0, axis=1), np.insert(biases[-1], 0, 0)
    return Network(weights, biases, activation)


def _machine(estimator: Any) -> Part:
    if estimator.kernel not in KERNELS or getattr(estimator, "break_ties", False):
        return Unconverted(estimator)
    kernel = Kernel(estimator.kernel, estimator._gamma, estimator.coef0, estimator.degree)
    support, dual, intercepts = (
        estimator.support_vectors_,
        estimator.dual_coef_,
        estimator.intercept_,
    )
    if not hasattr(estimator, "classes_"):
        return Machines(kernel, support, dual.T, intercepts)
    # LIBSVM keeps for each support vector one coefficient against each of the other classes.
    spans = [slice(*span) for span in pairwise([0, *np.cumsum(estimator.n_support_)])]
    coefficients = np.zeros((len(support), len(intercepts)))
    for pair, (first, second) in enumerate(combinations(range(len(spans)), 2)):
        coefficients[spans[first], pair] = dual[second - 1, spans[first]]
        coefficients[spans[second], pair] = dual[first, spans[second]]
    sign = -1 if len(spans) == 2 else 1  # scikit-learn turns a lone machine round
    return Voting(Machines(kernel, support, sign * coefficients, sign * intercepts))


_CONVERTERS: dict[str, Callable[[Any], Part]] = {
    name: converter
    for converter, names in [
        (_trees, "DecisionTreeRegressor ExtraTreeRegressor"),
        (_trees, "DecisionTreeClassifier ExtraTreeClassifier"),
        (_trees, "RandomForestRegressor ExtraTreesRegressor"),
        (_trees, "RandomForestClassifier ExtraTreesClassifier"),
        (_machine, "SVR NuSVR SVC NuSVC"),
        (_perceptron, "MLPRegressor MLPClassifier"),
        (_linear, "LinearRegression Ridge RidgeCV Lasso LassoCV ElasticNet ElasticNetCV"),
        (_linear, "BayesianRidge HuberRegressor SGDRegressor LinearSVR"),
        (_linear, "LogisticRegression RidgeClassifier SGDClassifier LinearSVC"),
    ]
    for name in names.split()
}
