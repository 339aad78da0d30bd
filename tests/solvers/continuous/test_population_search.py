import numpy as np
import pytest
from scipy.optimize import differential_evolution, rosen

from l2o_envs.core.errors import InputError
from l2o_envs.solvers.continuous.functions import BOUND, FUNCTIONS, evaluate, landscape
from l2o_envs.solvers.continuous.solver import PopulationSearch

N = 6
SPHERE = landscape("sphere", N, 0)
AXES = np.arange(N)


def ackley(z):
    waves = np.cos(2 * np.pi * z).mean()
    return -20 * np.exp(-0.2 * np.sqrt((z**2).mean())) - np.exp(waves) + 20 + np.e


TEXTBOOK = {
    "sphere": lambda z: z @ z,
    "ellipsoid": lambda z: 10 ** (6 * AXES / (N - 1)) @ z**2,
    "rosenbrock": lambda z: rosen(z + 1),
    "rastrigin": lambda z: (z**2 - 10 * np.cos(2 * np.pi * z) + 10).sum(),
    "ackley": lambda z: ackley(6.4 * z),
    "griewank": lambda z: 14_400 * z @ z / 4000 - np.cos(120 * z / np.sqrt(AXES + 1)).prod() + 1,
}


def sphere(points):
    return ((points - SPHERE.optimum) ** 2).sum(axis=-1)


def assert_alike(solver, evaluations, reference, runs):
    """The mean logarithms of the error differ by less than four standard errors."""
    ours = np.log10([solver.minimize(SPHERE, evaluations, seed).value for seed in range(100)])
    theirs = np.log10([reference(seed) for seed in range(runs)])
    assert ours.mean() == pytest.approx(
        theirs.mean(), abs=4 * ours.std() * (0.01 + 1 / runs) ** 0.5
    )


@pytest.mark.parametrize("function", FUNCTIONS)
def test_functions_are_the_textbooks_shifted_and_rotated(function):
    shape = landscape(function, N, 1)
    assert shape.rotation @ shape.rotation.T == pytest.approx(np.eye(N))
    assert evaluate(shape, shape.optimum, np.empty(N)) == pytest.approx(0, abs=1e-12)
    for x in shape.optimum + np.random.default_rng(0).normal(size=(3, N)) * [[0.01], [0.3], [3]]:
        expected = TEXTBOOK[function](shape.rotation @ (x - shape.optimum))
        assert evaluate(shape, x, np.empty(N)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "base", "differences", "crossover"),
    [
        ("rand1bin", "rand", 1, "binomial"),
        ("rand2exp", "rand", 2, "exponential"),
        ("best2bin", "best", 2, "binomial"),
        ("best1exp", "best", 1, "exponential"),
        ("currenttobest1bin", "current-to-best", 1, "binomial"),
    ],
)
def test_differential_evolution_converges_as_scipys_does(name, base, differences, crossover):
    def scipys(seed):
        return differential_evolution(
            lambda columns: sphere(columns.T),
            [(-BOUND, BOUND)] * N,
            strategy=name,
            maxiter=59,
            popsize=5,
            tol=0,
            mutation=0.6,
            recombination=0.6,
            seed=seed,
            polish=False,
            init="random",
            updating="deferred",
            vectorized=True,
        ).fun

    strategy = {"base": base, "differences": differences, "crossover": crossover}
    solver = PopulationSearch(population=30, weight=0.6, crossover_rate=0.6, **strategy)
    assert_alike(solver, 60 * 30, scipys, 6)


@pytest.mark.parametrize(
    ("topology", "offsets"),
    [("global", range(16)), ("ring", [-1, 0, 1]), ("grid", [-4, -1, 0, 1, 4])],
)
def test_the_swarm_converges_as_one_in_numpy_does(topology, offsets):
    def plain(seed):
        rng, rows = np.random.default_rng(seed), np.arange(16)
        x = best = rng.uniform(-BOUND, BOUND, (16, N))
        v, heard = 0, (rows[:, None] + offsets) % 16
        for _ in range(99):
            guides = best[heard[rows, sphere(best)[heard].argmin(axis=1)]]
            own, social = rng.random((2, 16, N))
            v = 0.6 * v + 1.8 * own * (best - x) + 1.4 * social * (guides - x)
            x, v = np.clip(x + v, -BOUND, BOUND), v * (np.abs(x + v) <= BOUND)
            best = np.where((sphere(x) <= sphere(best))[:, None], x, best)
        return sphere(best).min()

    pulls = {"inertia": 0.6, "cognitive": 1.8, "social": 1.4}
    solver = PopulationSearch(method="pso", particles=16, topology=topology, **pulls)
    assert_alike(solver, 100 * 16, plain, 20)


@pytest.mark.parametrize("method", ["de", "pso"])
def test_each_evaluation_continues_the_same_search(method):
    solver = PopulationSearch(method=method, population=6, particles=6)
    values = [solver.minimize(SPHERE, evaluations, 3).value for evaluations in range(1, 200)]
    assert values == sorted(values, reverse=True)
    assert len(set(np.flatnonzero(np.diff(values)) % 6)) > 1


@pytest.mark.parametrize("method", ["de", "pso"])
def test_an_optimum_outside_the_box_is_approached_from_inside(method):
    outside = SPHERE._replace(optimum=np.array([9.0, -9, 9, -9, 9, -9]))
    point, value = PopulationSearch(method=method).minimize(outside, 10_000)
    assert np.abs(point).max() <= BOUND
    assert value == pytest.approx(N * 4**2, rel=1e-4)


def test_no_evaluations_are_refused():
    with pytest.raises(InputError, match="evaluations"):
        PopulationSearch().minimize(SPHERE, 0)
