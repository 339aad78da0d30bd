import numpy as np
import pytest

from l2o_agents.selection import OptimalTree
from l2o_envs.core.errors import InputError


def least_cost(X, Y, depth, leaves, min_leaf):
    """Try every tree."""
    best = Y.sum(axis=0).min()
    for column in X.T if depth else ():
        for left in (column <= value for value in np.unique(column)):
            if min(left.sum(), (~left).sum()) < min_leaf:
                continue
            for share in range(1, leaves):
                sides = (left, share), (~left, leaves - share)
                best = min(
                    best, sum(least_cost(X[s], Y[s], depth - 1, n, min_leaf) for s, n in sides)
                )
    return best


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("limits", [(1, 2, 1), (2, 4, 1), (2, 3, 5), (3, 5, 2), (3, 4, 1)])
def test_its_cost_is_that_of_brute_force(seed, limits):
    random = np.random.default_rng(seed)
    X, Y = random.integers(3, size=(40, 3)), random.normal(size=(40, 4))
    settings = dict(zip(("depth", "leaves", "min_leaf"), limits, strict=True))
    tree = OptimalTree(**settings).fit(X, Y, objective="minimize")
    choices = tree.losses(tree.inputs(X)).argmin(axis=1)
    assert Y[np.arange(40), choices].sum() == pytest.approx(least_cost(X, Y, *limits))
    assert tree.rules().count("run") <= settings["leaves"]


def test_it_finds_a_rule_whose_first_test_gains_nothing():
    X = np.array([[a, b, c] for a in (0, 1) for b in (0, 1) for c in range(10)])
    best = X[:, 0] ^ X[:, 1]
    tree = OptimalTree(depth=2).fit(X, np.eye(2)[best], objective="maximize")
    assert tree.predict(X).tolist() == [f"solver_{solver}" for solver in best]


def test_its_rules_are_in_the_features_own_units():
    size = np.repeat([100, 400, np.nan], [20, 10, 5])
    runtimes = np.where(size[:, None] == 400, [9, 1], [1, 9])
    tree = OptimalTree().fit(np.column_stack([np.arange(35) % 2, size]), runtimes, cutoff=10)
    assert str(tree).splitlines() == [
        "if feature_1 <= 200.001 or missing:",  # halfway on the scale that agents see
        "    run solver_0",
        "else:",
        "    run solver_1",
    ]
    assert tree.predict({"feature_1": [199, 201, None]}).tolist() == [f"solver_{s}" for s in "010"]


def test_a_search_too_large_to_set_up_is_refused():
    with pytest.raises(InputError, match="100 candidates are too many for depth 4"):
        OptimalTree(depth=4, candidates=100)
