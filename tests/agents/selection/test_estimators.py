from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import all_estimators

from l2o_agents.selection import Classification, PairwiseRegression, Regression, estimators
from l2o_agents.selection.conversion import _CONVERTERS, converted
from l2o_agents.selection.predictors import Predictor
from l2o_agents.selection.supervised import shortlist
from l2o_envs.core.errors import InputError

KNOWN = dict(all_estimators())
STORABLE = [
    *(KNOWN[name]() for name in _CONVERTERS),
    *(kind(kernel=k, coef0=0.5) for kind in (SVR, SVC) for k in ("linear", "poly", "sigmoid")),
    *(MLPRegressor(hidden_layer_sizes=(5, 4), activation=a) for a in ("tanh", "identity")),
    MLPClassifier(activation="logistic"),
]
RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(80, 4)), RANDOM.normal(size=(200, 4))
Y = X[:, 0] + X[:, 1] * X[:, 2]


def stored(predictor, outputs):
    return Predictor.restored(predictor.state(), 4, outputs)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("estimator", STORABLE, ids=repr)
def test_stored_arrays_predict_as_scikit_learn_does(estimator):
    estimator = clone(estimator)
    quick = {"random_state": 0, "n_estimators": 7}
    estimator.set_params(**{key: quick[key] for key in quick.keys() & estimator.get_params()})
    if is_classifier(estimator):
        for borders in [0], [-1, 0, 1]:
            estimator.fit(X, np.digitize(Y, borders))
            scores = stored(Predictor(converted(estimator)), len(borders) + 1)(NEW)
            assert np.array_equal(scores.argmax(axis=1), estimator.predict(NEW))
    else:
        fits = [clone(estimator).fit(X, target) for target in (Y, X[:, 3] - Y)]
        expected = np.column_stack([fit.predict(NEW) for fit in fits])
        outputs = stored(Predictor(*map(converted, fits)), 2)(NEW)
        np.testing.assert_allclose(outputs, expected, atol=1e-6)


@pytest.mark.parametrize("largest", [0, 5000])
def test_machines_that_share_a_kernel_equal_separate_ones(monkeypatch, largest):
    monkeypatch.setattr(estimators, "_LARGEST_KERNEL", largest)
    targets = np.column_stack([Y, X[:, 3]])
    shared = estimators.regressors(estimators.EstimatorSettings(estimator="svm"), X, targets, 0)
    expected = [SVR(gamma="auto").fit(X, target).predict(NEW) for target in targets.T]
    np.testing.assert_allclose(shared(NEW).T, expected, atol=5e-3)


def test_a_stored_object_plays_again_but_cannot_be_refitted(planted, reloaded):
    selector, test = PairwiseRegression(estimator=SVR(C=3)).fit(planted()), planted(30, seed=1)
    loaded = reloaded(selector)
    assert np.array_equal(loaded.predict(test), selector.predict(test))
    with pytest.raises(InputError, match=r"only a description of SVR\(C=3\)"):
        loaded.fit(test)


class OwnRidge(Ridge):
    pass


@pytest.mark.parametrize(
    "selector",
    [
        Regression(estimator=KNeighborsRegressor()),
        Regression(estimator=OwnRidge()),
        Classification(estimator=KNeighborsClassifier()),
    ],
    ids=repr,
)
def test_any_other_estimator_works_in_memory_only(selector, planted, closed_gap):
    assert closed_gap(selector.fit(planted()), planted(60, seed=1)) > 0.7
    assert selector.settings.model_dump(mode="json")["estimator"].startswith("object:")
    with pytest.raises(InputError, match=r"cannot be stored.*random forests"):
        selector.weights()


def test_the_wrong_kind_of_estimator_is_refused(planted):
    for wrong in "boosting", Ridge, 3:
        with pytest.raises(InputError, match="give tree, forest, svm, mlp or an estimator"):
            Regression(estimator=wrong)
    with pytest.raises(InputError, match="needs a regressor, not a SVC"):
        Regression(estimator=SVC()).fit(planted())
    with pytest.raises(InputError, match="needs a classifier, not a Ridge"):
        Classification(estimator=Ridge()).fit(planted())


@pytest.fixture
def risky(planted):
    """Whatever the features, a is mostly a little faster than b, but now and then times out."""
    table = planted()
    performance = np.tile([[1.0], [20], [90], [90]], (len(table), 1, 1))
    performance[::5, 0] = np.inf
    features = np.tile(np.arange(len(table))[:, None] % 2.0, 6)
    return replace(table, performance=performance, features=features)


@pytest.mark.parametrize("estimator", [*estimators.KINDS, DecisionTreeClassifier()], ids=str)
def test_classification_weighs_instances_by_what_is_at_stake(risky, estimator):
    risky.performance[1::5, 0] = np.inf  # b wins 2 instances in 5, and those by far
    assert set(Classification(estimator=estimator).fit(risky).predict(risky)) == {"b"}


def test_the_logarithm_takes_a_risk_that_plain_par10_avoids(risky):
    assert set(Regression(target="log").fit(risky).predict(risky)) == {"a"}
    assert set(Regression(target="plain").fit(risky).predict(risky)) == {"b"}


def test_the_shortlist_prefers_a_complement_to_a_runner_up():
    losses = np.array([[1, 2, 9, 0.5], [1, 2, 9, 9], [5, 5, 1, 9]])
    assert shortlist(losses, 2).tolist() == [0, 2]
    assert shortlist(losses, 9).tolist() == [0, 2, 3]


def test_one_solver_is_no_selection():
    with pytest.raises(InputError, match="at least 2 solvers, not 1"):
        PairwiseRegression().fit(np.eye(3), np.ones((3, 1)), cutoff=10)
