import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from safetensors.numpy import load, save

from l2o_agents.selection.ctas import CTAS
from l2o_agents.selection.ctas_network import density_map
from l2o_envs import InputError
from l2o_envs.envs.solver_selection import SolverSelection
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.scenarios.menu import FeatureGroup, Menu
from l2o_envs.scenarios.selection import LiveScenario
from l2o_envs.scenarios.table import RunTable
from l2o_leaderboards import evaluate
from l2o_leaderboards.selection.benchmarks import fold_cases, selection_benchmark

SMALL = {"grid": 16, "channels": (8, 16), "batch_size": 16, "learning_rate": 0.01}
SOLVERS = ("for-few", "for-many", "for-lumps", "steady")


class Planted(LiveScenario):
    """Instances take turns: 30 even cities, 120 even cities, and 120 in two lumps."""

    problem = TSP

    @staticmethod
    def recorded_instance(name):
        rng, kind = np.random.default_rng(int(name)), int(name) % 3
        points = rng.random((120 if kind else 30, 2))
        return TSPInstance(points + 4 * rng.integers(2, size=(120, 1)) if kind == 2 else points)


def planted(start, count, **menu):
    rows = np.arange(start, start + count)
    results = np.where(rows[:, None] % 3 == np.arange(4), 2.0, [50, 50, 50, 20])[:, :, None]
    groups = (FeatureGroup(name="unused", features=("zero",)),)
    menu = Menu(solvers=SOLVERS, groups=groups, **{"cutoff": 100} | menu)
    zeros, names = np.zeros((count, 1)), list(map(str, rows))
    results = -results if menu.maximize else results
    return RunTable("planted", menu, names, results, zeros, zeros, zeros > 0, rows % 2 + 1, Planted)


@pytest.fixture(scope="module")
def fitted():
    return CTAS(**SMALL, epochs=20).fit(planted(0, 48))


def test_a_density_map_is_the_histogram_of_the_cities():
    points = np.vstack([[0, 0], [1, 1], np.random.default_rng(0).random((500, 2))])
    expected, *_ = np.histogram2d(points[:, 1], points[:, 0], 64, [(0, 1), (0, 1)])
    assert np.array_equal(density_map(points, 64), expected)
    assert np.array_equal(density_map(7 * points - 3, 64), expected)
    assert np.array_equal(density_map(points, 64, flip=True), expected[:, ::-1])
    assert np.array_equal(density_map(points, 64, np.pi / 2), np.rot90(expected, -1))


@pytest.mark.parametrize("angle", [0, 0.3, 2.0])
def test_a_turned_map_keeps_every_city_and_the_proportions(angle):
    triangle = np.array([[0, 0], [0.4, 0], [0, 0.3]])
    cells = np.argwhere(density_map(triangle, 512, angle))
    sides = np.sort(np.linalg.norm(cells - np.roll(cells, 1, axis=0), axis=1))
    assert sides / sides[2] == pytest.approx([0.6, 0.8, 1], abs=0.01)
    assert density_map(np.zeros((9, 2)), 8, angle).max() == 9


@pytest.mark.parametrize(
    ("settings", "menu"),
    [
        ({}, {}),
        ({"loss": "classification"}, {}),
        ({"grid": 8, "upsampling": 2}, {"cutoff": None, "maximize": True}),
    ],
)
def test_training_learns_size_and_shape_and_beats_the_single_best_solver(settings, menu):
    selector = CTAS(**SMALL | settings, epochs=20).fit(planted(0, 48, **menu))
    test = planted(300, 30, **menu)
    assert SOLVERS[test.single_best] == "steady"
    assert selector.predict(test).tolist() == list(SOLVERS[:3]) * 10


def test_weighting_by_runtime_avoids_a_solver_that_is_mostly_fast_but_sometimes_times_out():
    table = planted(0, 60).subset(np.arange(0, 60, 3))
    table.performance[:, :, 0] = [1, 90, 90, 10]
    table.performance[::5, 0] = np.inf
    unseen = planted(300, 30).subset(np.arange(0, 30, 3))
    for exponent, solver in (0, "for-few"), (0.5, "steady"):
        selector = CTAS(**SMALL, epochs=40, weight_exponent=exponent).fit(table)
        assert np.mean(selector.predict(unseen) == solver) >= 0.8


def test_predict_takes_instances_arrays_files_and_matrices(fitted, tmp_path):
    few, lumps = Planted.recorded_instance("300"), Planted.recorded_instance("302")
    np.save(path := tmp_path / "lumps.npy", lumps.coordinates)
    given = [few, 1000 * few.coordinates, path, str(path), lumps.distances()]
    assert fitted.predict(given).tolist() == ["for-few"] * 2 + ["for-lumps"] * 3
    assert fitted.predict(few.coordinates).tolist() == ["for-few"]
    assert fitted.plan(instance=path) == [2]


def test_an_episode_is_one_commit(fitted):
    env = SolverSelection(planted(300, 6), split="test")
    observation, info = env.reset(options={"instance": "301"})
    fitted.reset(info)
    assert env.step(fitted(observation))[4]["objective"] == 2


def test_a_scenario_of_names_alone_is_refused(fitted):
    table = replace(planted(0, 6), origin=None)
    with pytest.raises(InputError, match="looks at the cities"):
        CTAS(**SMALL).fit(table)
    observation, info = SolverSelection(table).reset(seed=0)
    fitted.reset(info)
    with pytest.raises(InputError, match="looks at the cities"):
        fitted(observation)
    with pytest.raises(InputError, match="needs an instance"):
        fitted.plan()


def test_the_seed_alone_decides_a_fit_and_global_generators_are_left_alone():
    table, before = planted(0, 5), torch.get_rng_state()
    first, again, other = (CTAS(**SMALL, epochs=4, seed=s).fit(table) for s in (1, 1, 2))
    assert np.array_equal(first.losses(table), again.losses(table))
    assert not np.array_equal(first.losses(table), other.losses(table))
    assert torch.equal(before, torch.get_rng_state())


def test_the_default_network_is_stored_in_under_a_megabyte_and_predicts_the_same():
    table, shares = planted(0, 3), []
    selector, loaded = CTAS(epochs=2, batch_size=3), CTAS()
    selector.watch = shares.append
    stored = save(selector.fit(table).weights())
    loaded.load_weights(load(stored))
    assert len(stored) < 1e6
    assert shares == [0.5, 1]
    assert np.array_equal(loaded.losses(table), selector.losses(table))
    with pytest.raises(InputError, match="do not fit the settings"):
        CTAS(**SMALL).load_weights(load(stored))


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match="no device"):
        CTAS(device="abacus")


def test_without_torch_the_message_names_the_extra():
    code = "import sys; sys.modules['torch'] = None; import l2o_agents.selection.ctas"
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "this needs torch: run pip install '.[agents]'" in error


def test_changing_the_test_folds_runtimes_changes_no_decision():
    table, decisions = planted(0, 12), []
    for shift in range(2):
        runs = table.performance.copy()
        runs[table.folds == 2] = np.roll(runs[table.folds == 2], shift, axis=1)
        cases = fold_cases(replace(table, performance=runs), [2])
        board = selection_benchmark("one fold", "", test=lambda limit, cases=cases: cases)
        result = evaluate(CTAS(**SMALL, epochs=10), board)
        decisions.append([episode.solution for episode in result.episodes])
    assert decisions[0] == decisions[1]
