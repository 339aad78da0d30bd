import numpy as np
import pytest
import safetensors.numpy

from l2o_envs.scenarios.attempt import Trial
from l2o_envs.scenarios.menu import FeatureGroup, Menu
from l2o_envs.scenarios.table import RunTable

GROUPS = (
    FeatureGroup(name="basic", features=("noise", "constant", "absent")),
    FeatureGroup(name="telling", features=("size", "density"), requires=("basic",)),
    FeatureGroup(name="dear", features=("twin",), default=False),
)


@pytest.fixture(scope="session")
def planted():
    """Makes tables in which size and density tell which of a, b and c is fast. d never is."""

    def make(count=200, seed=0, objective="runtime", repetitions=1):
        random = np.random.default_rng(seed)
        signs = random.choice([-1, 1], (2, count))
        size, density = signs * random.uniform(1, 2, (2, count))
        best = np.where(size > 0, 0, np.where(density > 0, 1, 2))
        performance = random.uniform(60, 120, (count, 4, repetitions))
        performance[np.arange(count), best] = random.uniform(5, 10, (count, repetitions))
        noise = np.where(random.random(count) < 0.2, np.nan, random.normal(size=count))
        columns = noise, np.ones(count), np.full(count, np.nan), size, density, size
        if objective != "runtime":
            performance = -performance if objective == "maximize" else performance - 500
        menu = Menu(
            solvers=tuple("abcd"),
            groups=GROUPS,
            cutoff=100 if objective == "runtime" else None,
            maximize=objective == "maximize",
        )
        costs = np.tile([0.1, 0.5, 30], (count, 1))
        names, folds = [f"i{row}" for row in range(count)], np.arange(count) % 4 + 1
        features = np.column_stack(columns)
        return RunTable("planted", menu, names, performance, features, costs, costs < 0, folds)

    return make


@pytest.fixture(scope="session")
def closed_gap():
    def measure(selector, table):
        trials = [Trial(table, *cell) for cell in np.ndindex(len(table), table.repetitions)]
        score = np.mean([selector.play(trial).objective for trial in trials])
        return (table.sbs - score) / (table.sbs - table.vbs)

    return measure


@pytest.fixture(scope="session")
def reloaded():
    def through_storage(selector):
        loaded = type(selector)(**selector.settings.model_dump(mode="json"))
        loaded.load_weights(safetensors.numpy.load(safetensors.numpy.save(selector.weights())))
        return loaded

    return through_storage
