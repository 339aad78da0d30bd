from collections import Counter
from itertools import combinations

import gymnasium
import numpy as np
import pytest
from pydantic import ValidationError
from scipy.stats import chisquare

from l2o_baselines.tsp.two_opt import BestImprovement, FirstImprovement, SimulatedAnnealing
from l2o_envs.core.agents import Budget
from l2o_envs.core.errors import InputError
from l2o_envs.problems.tsp.instance import TSPInstance, objective
from l2o_envs.problems.tsp.problem import TSP
from l2o_leaderboards import solve

POLICIES = [FirstImprovement, BestImprovement, SimulatedAnnealing]


def play(policy, instance, steps=1000, info=None, **arguments):
    """Return the best length, and each step's tour and move."""
    env = gymnasium.make(policy.environment, **{"instances": instance, "budget": steps} | arguments)
    observation, given = env.reset(seed=0, options={"instance": instance})
    policy.reset(given | {"seed": 0} if info is None else info)
    history = []
    for _ in range(steps):
        move = policy(observation)
        history.append((observation["tour"][: instance.n].tolist(), tuple(move.tolist())))
        observation, *_ = env.step(move)
    return env.unwrapped.outcome()["objective"], history


def gains(instance, tour):
    """What each reversal that keeps the first city in place and changes the cycle saves."""
    length = objective(instance, tour)
    return {
        (a, b): length - objective(instance, tour[:a] + tour[a : b + 1][::-1] + tour[b + 1 :])
        for a, b in combinations(range(1, len(tour)), 2)
        if b - a < len(tour) - 2
    }


@pytest.fixture
def matrix_instance():
    values = np.random.default_rng(0).integers(1000, size=(12, 12))
    return TSPInstance(matrix=values + values.T)


@pytest.mark.parametrize("policy", [FirstImprovement, BestImprovement])
def test_a_descent_picks_what_brute_force_picks_and_then_stays(policy, matrix_instance):
    _, history = play(policy(at_optimum="stay"), matrix_instance, 40)
    for tour, move in history:
        better = {move: gain for move, gain in gains(matrix_instance, tour).items() if gain > 0}
        order = better if policy is FirstImprovement else sorted(better, key=lambda m: -better[m])
        assert move == next(iter(order), (0, 0))
    assert history[0][1] != history[-1][1] == (0, 0)


@pytest.mark.parametrize("budget", [1000, None])
@pytest.mark.parametrize("policy", POLICIES)
def test_no_step_is_idle_and_the_first_local_optimum_is_beaten(policy, budget):
    lengths, local_optima = [], []
    for instance in TSP.generate(50, 4):
        length, history = play(policy(), instance, budget=budget)
        assert all(first < last for _, (first, last) in history)
        lengths.append(length)
        local_optima.append(play(BestImprovement(at_optimum="stay"), instance, 100)[0])
    assert sum(lengths) < 0.99 * sum(local_optima)


@pytest.mark.parametrize("temperature", [0.2, 2.0])
def test_annealing_draws_moves_by_their_metropolis_chances(temperature):
    angles = np.arange(6) * np.pi / 3
    hexagon = TSPInstance(np.column_stack([np.cos(angles), np.sin(angles)]))  # edges of length 1
    policy = SimulatedAnnealing(start_temperature=temperature, end_temperature=temperature)
    observation, info = gymnasium.make(policy.environment, instances=hexagon).reset(seed=0)
    policy.reset(info)
    observation["tour"] = np.array([0, 1, 2, 3, 4, 5], np.int32)
    saved = gains(hexagon, observation["tour"].tolist())
    chances = np.exp(np.minimum(list(saved.values()), 0) / temperature)
    counts = Counter(tuple(policy(observation).tolist()) for _ in range(3000))
    assert chisquare([counts[move] for move in saved], 3000 * chances / chances.sum()).pvalue > 1e-3


def test_annealing_cools_as_the_budget_is_spent():
    (instance,) = TSP.generate(30, 1)
    _, history = play(SimulatedAnnealing(start_temperature=5.0), instance, 2000)
    lengths = [objective(instance, tour) for tour, _ in history]
    assert np.mean(lengths[100:300]) > 1.5 * np.mean(lengths[-200:])


@pytest.mark.parametrize("policy", POLICIES)
def test_units_padding_and_earlier_episodes_change_no_move(policy):
    (instance,), (larger,), policy = TSP.generate(20, 1), TSP.generate(30, 1), policy()
    _, history = play(policy, instance, 200)
    assert play(policy, TSPInstance(instance.coordinates * 1024), 200)[1] == history
    assert play(policy, instance, 200, instances=[instance, larger])[1] == history
    assert play(policy, instance, 200, info={"instance": instance, "seed": 1})[1] != history


@pytest.mark.parametrize("policy", POLICIES)
def test_without_an_instance_the_observed_coordinates_serve(policy):
    (instance,) = TSP.generate(20, 1)
    assert play(policy(), instance, 100, info={}) == play(policy(), instance, 100)


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize(
    ("points", "length"),
    [([(0, 0), (3, 0), (0, 4)], 12), (list(np.ndindex(2, 2)), 4), (np.zeros((8, 2)), 0)],
)
def test_tiny_instances_and_duplicates_are_solved(policy, points, length):
    assert play(policy(), TSPInstance(points), 20)[0] == length


def test_an_episode_ends_when_the_seconds_are_up():
    (instance,) = TSP.generate(60, 1)
    brief, ample, whole = (
        objective(instance, solve(instance, "best-improvement", 0, Budget(seconds=x)).solution)
        for x in (1e-9, 1000, None)
    )
    assert brief > 2 * whole
    assert ample == whole


def test_an_observation_of_another_instance_is_refused():
    with pytest.raises(InputError, match="call its reset"):
        play(BestImprovement(), TSP.generate(20, 1)[0], info={"instance": TSP.generate(9, 1)[0]})


@pytest.mark.parametrize(
    ("policy", "settings"),
    [
        (FirstImprovement, {"at_optimum": "sulk"}),
        (BestImprovement, {"kick_span": 2}),
        (BestImprovement, {"greedy": False}),
        (SimulatedAnnealing, {"end_temperature": 0}),
    ],
)
def test_bad_settings_are_refused(policy, settings):
    with pytest.raises(ValidationError):
        policy(**settings)
