"""The TSP environments' kernels against the same rules in plain Python."""

import math

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import l2o_envs
from l2o_envs import InputError, TSPInstance

place = st.tuples(st.integers(0, 30), st.integers(0, 30))


@st.composite
def instances(draw):
    """An instance, and its distances worked out apart from it."""
    points = draw(st.lists(place, min_size=3, max_size=9))
    exact = [[math.dist(a, b) for b in points] for a in points]
    kind = draw(st.sampled_from(["EUCLIDEAN", "EUC_2D", "matrix"]))
    if kind == "matrix":
        squares = np.square(exact)  # far from metric
        return TSPInstance(matrix=squares), squares.tolist()
    costs = exact if kind == "EUCLIDEAN" else [[int(d + 0.5) for d in row] for row in exact]
    return TSPInstance(points, metric=kind), costs


def length(costs, tour):
    return sum(costs[a][b] for a, b in zip(tour, tour[1:] + tour[:1], strict=True))


@given(instances(), st.data())
def test_appending_pays_each_edge(case, data):
    instance, costs = case
    order = data.draw(st.permutations(range(instance.n)))
    env = gymnasium.make("l2o/TSPConstruct-v0", instances=[instance], n=10)
    env.reset()
    for step, city in enumerate(order):
        observation, reward, ended, _, info = env.step(city)
        edge = costs[order[step - 1]][city] if step else 0
        closing = costs[city][order[0]] if ended else 0
        assert reward * instance.scale == pytest.approx(-edge - closing, abs=1e-9)
        assert ended == (step == instance.n - 1)
        allowed = order[:1] if ended else order[step + 1 :]
        assert np.flatnonzero(observation["action_mask"]).tolist() == sorted(allowed)
        assert np.flatnonzero(observation["current"]).tolist() == [city]
        assert np.flatnonzero(observation["first"]).tolist() == order[:1]
        assert observation["present"].sum() == instance.n
        assert observation in env.observation_space
    assert info["solution"] == order
    assert info["objective"] == pytest.approx(length(costs, order))


@given(instances(), st.data())
def test_inserting_takes_the_cheapest_place(case, data):
    instance, costs = case
    env = gymnasium.make("l2o/TSPConstruct-v0", instances=[instance], mode="insert")
    env.reset()
    tour, total = [], 0.0
    for city in data.draw(st.permutations(range(instance.n))):
        best = min(length(costs, [*tour[:at], city, *tour[at:]]) for at in range(len(tour) + 1))
        observation, reward, *_ = env.step(city)
        tour, total = [c for c in observation["tour"] if c >= 0], total + reward
        assert length(costs, tour) == pytest.approx(best)
        assert -total * instance.scale == pytest.approx(best, abs=1e-9)


@given(instances(), st.data())
def test_two_opt_reverses_and_pays_gains_on_the_best(case, data):
    instance, costs = case
    position = st.integers(0, instance.n - 1)
    moves = data.draw(st.lists(st.tuples(position, position), min_size=1, max_size=12))
    tour = data.draw(st.permutations(range(instance.n)))
    env = gymnasium.make("l2o/TSPTwoOpt-v0", instances=[instance], n=10, budget=len(moves))
    env.reset(options={"tour": tour})
    best = length(costs, tour)
    for step, move in enumerate(moves, start=1):
        first, last = sorted(move)
        tour = tour[:first] + tour[first : last + 1][::-1] + tour[last + 1 :]
        observation, reward, ended, _, info = env.step(move)
        gain, best = max(0, best - length(costs, tour)), min(best, length(costs, tour))
        assert reward * instance.scale == pytest.approx(gain, abs=1e-9)
        assert observation["tour"][: instance.n].tolist() == tour
        assert observation["coordinates"][: instance.n] == pytest.approx(instance.points[tour])
        excess = (length(costs, tour) - best) / instance.scale
        assert observation["excess"][0] == pytest.approx(excess, abs=1e-5)
        assert observation["remaining"][0] == pytest.approx(1 - step / len(moves))
        assert ended == (step == len(moves))
    assert info["objective"] == pytest.approx(best)
    assert length(costs, info["solution"]) == pytest.approx(best)


def test_the_return_in_the_unit_square_is_minus_the_length():
    env = gymnasium.make("l2o/TSPConstruct-v0", instances=np.array([[0, 0], [0.3, 0], [0, 0.4]]))
    env.reset()
    assert sum(env.step(city)[1] for city in range(3)) == pytest.approx(-1.2)


def test_the_start_tour_is_selectable():
    def start(name):
        env = gymnasium.make("l2o/TSPTwoOpt-v0", n=60, start=name)
        observation, info = env.reset(seed=0)
        return observation["tour"].tolist(), l2o_envs.score(info["instance"], observation["tour"])

    assert start("identity")[0] == list(range(60)) != start("random")[0]
    assert max(start("nearest-neighbor")[1], start("greedy-edge")[1]) < start("random")[1] / 2
    with pytest.raises(InputError, match="city 1 is visited twice"):
        gymnasium.make("l2o/TSPTwoOpt-v0", n=3).reset(options={"tour": [1, 1, 0]})


def test_without_a_budget_the_best_tour_can_be_had_at_any_time():
    env = gymnasium.make("l2o/TSPTwoOpt-v0", n=10, budget=None)
    start = env.reset(seed=0)[0]["tour"]
    assert not any(env.step((2, 2))[2] for _ in range(1500))
    assert env.unwrapped.outcome()["solution"] == start.tolist()


def test_a_folder_of_mixed_metrics_plays_side_by_side(tsplib, tsplib_optima):
    names = ["gr24", "ulysses22", "att48", "berlin52"]
    files = [tsplib / f"{name}.tsp" for name in names]
    envs = gymnasium.make_vec("l2o/TSPConstruct-v0", 4, instances=files, autoreset_mode="Disabled")
    envs.reset(options={"instances": files})
    problem = envs.dynamics.problem
    tours = [problem.read_solution(tsplib / f"{name}.opt.tour") for name in names]
    for actions in np.array([np.resize(tour, 52) for tour in tours]).T:
        info = envs.step(actions)[4]
    assert info["objective"].tolist() == [tsplib_optima[name] for name in names]


def test_a_users_generator_is_seeded_by_the_environment():
    env = gymnasium.make("l2o/TSPConstruct-v0", n=6, distribution=lambda rng, n: rng.random((n, 3)))
    first, again, other = (env.reset(seed=seed)[1]["instance"] for seed in (0, 0, 1))
    assert first.coordinates.shape == (6, 3)
    assert first == again != other


def test_rows_share_a_matrix_and_keep_theirs_when_others_come_and_go():
    rng = np.random.default_rng(0)
    pool = [TSPInstance(matrix=m + m.T) for m in (rng.random((n, n)) for n in [4, 5, 6, 7] * 3)]
    wide = gymnasium.make_vec("l2o/TSPConstruct-v0", 64, instances=pool[:1])
    wide.reset()
    assert len(wide.dynamics.batch.cities.matrices) == 1

    envs = gymnasium.make_vec("l2o/TSPConstruct-v0", 3, instances=pool)
    observation, ended = envs.reset(seed=0)[0], 0
    for _ in range(200):
        observation, _, done, _, info = envs.step(observation["action_mask"].argmax(axis=1))
        for row in np.flatnonzero(done):
            instance, ended = envs.instance(row), ended + 1
            assert info["objective"][row] == l2o_envs.score(instance, np.arange(instance.n))
    assert ended > 50


def test_a_truncated_row_waits_and_keeps_its_best_tour():
    options = {"budget": None, "max_episode_steps": 1, "autoreset_mode": "Disabled"}
    envs = gymnasium.make_vec("l2o/TSPTwoOpt-v0", 2, n=9, **options)
    envs.reset(seed=0)
    first = envs.step([[1, 4], [2, 7]])[0]
    second, _, terminated, truncated, _ = envs.step([[0, 3], [0, 3]])
    assert (first["tour"] == second["tour"]).all()
    assert truncated.all()
    assert not terminated.any()
    assert envs.outcome(1)["solution"] == second["best_tour"][1].tolist()
