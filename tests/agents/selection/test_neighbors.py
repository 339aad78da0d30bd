import numpy as np
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsRegressor

from l2o_agents.selection import NearestNeighbors


def noisy(count):
    random = np.random.default_rng(0)
    X = random.normal(size=(count, 3))
    return X, X + random.normal(size=X.shape)


def test_losses_are_the_neighbours_means():
    X, Y = noisy(600)
    selector = NearestNeighbors(k=7).fit(X[:300], Y[:300], objective="minimize")
    features = selector.inputs(X[300:])
    peer = KNeighborsRegressor(7).fit(selector.points, Y[:300])
    np.testing.assert_allclose(
        selector.losses(features), peer.predict(selector.scaling(features)), atol=1e-9
    )


def test_k_has_the_least_leave_one_out_cost():
    X, Y = noisy(300)
    selector = NearestNeighbors().fit(X, Y, objective="minimize")
    costs = []
    for k in range(1, 65):
        others = KNeighborsRegressor(k).fit(selector.points, Y).kneighbors(return_distance=False)
        costs.append(Y[np.arange(300), Y[others].mean(axis=1).argmin(axis=1)].sum())
    assert selector.k == np.argmin(costs) + 1 > 1


def test_among_unsolved_neighbours_it_runs_the_single_best():
    runtimes = [[np.inf, np.inf], [9, 1], [1, 2]]
    selector = NearestNeighbors(k=1).fit([0, 5, 6], runtimes, cutoff=10)
    assert selector.predict([[0]]) == ["solver_1"]


def test_of_equally_near_instances_the_earlier_ones_count():
    random = np.random.default_rng(0)
    X, Y = random.integers(3, size=(200, 4)), random.random((200, 2))
    selector = NearestNeighbors(k=9).fit(X, Y, objective="minimize")
    points = selector.points
    nearest = np.argsort(cdist(points, points, "sqeuclidean"), stable=True)[:, :9]
    np.testing.assert_array_equal(selector.model_losses(points), Y[nearest].mean(axis=1))
