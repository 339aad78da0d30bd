"""The crane baselines, and the tree search on its three problems, against brute force."""

import subprocess
import sys
from contextlib import suppress
from itertools import combinations, pairwise, permutations, product
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from l2o_baselines.cranes.exact import Exact
from l2o_baselines.cranes.heuristics import Auto, Blocks, Greedy
from l2o_baselines.mcts import (
    DONE,
    MonteCarloTreeSearch,
    SearchSpace,
    cranes,
    knapsack,
    solver,
    tsp,
)
from l2o_envs import Budget, CraneInstance, InputError, KnapsackInstance, TSPInstance, score
from l2o_envs.core.random import spawn_seeds
from l2o_envs.problems.cranes.generators import distributions
from l2o_envs.problems.knapsack.problem import KNAPSACK
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.solvers import anytime
from l2o_leaderboards import load_agent

AMPLE = Budget(ticks=1e10)


def ship_of(n, count, seed=0):
    return distributions(count)["uniform"](n, spawn_seeds(seed, 1))[0]


@st.composite
def ships(draw):
    times = draw(st.lists(st.integers(0, 30), min_size=1, max_size=7))
    return CraneInstance(times, draw(st.integers(1, min(len(times), 4))))


@st.composite
def knapsacks(draw):
    base = draw(st.sampled_from([0, 2**56]))
    numbers = st.builds(lambda big, small: big * base + small, st.integers(0, 2), st.integers(0, 9))
    profits, weights = zip(
        *draw(st.lists(st.tuples(numbers, numbers), min_size=1, max_size=9)), strict=True
    )
    return KnapsackInstance(profits, weights, draw(st.integers(0, sum(weights))))


@st.composite
def tours(draw):
    n = draw(st.integers(3, 8))
    numbers = np.array(draw(st.lists(st.integers(0, 20), min_size=n * n, max_size=n * n)))
    if draw(st.booleans()):
        return TSPInstance(numbers[: 2 * n].reshape(n, 2))
    half = np.triu(numbers.reshape(n, n), 1)
    return TSPInstance(matrix=half + half.T)


def shortest_makespan(ship):
    lengths, slack = [], ship.n - ship.cranes
    options = (range(max(0, bay - slack), min(bay + 1, ship.cranes)) for bay in range(ship.n))
    for solution in product(*options):
        with suppress(InputError):
            lengths.append(score(ship, solution))
    return min(lengths)


def assert_proves(agent, instance, optimum, budget=AMPLE):
    answer = agent.run(instance, budget=budget)
    assert answer.optimal
    assert (score(instance, answer.solution), answer.bound) == (optimum, optimum)


@given(ships())
@example(CraneInstance([25, 23, 19, 28, 8, 6, 8], 3))  # 44 without the room between cranes
@example(CraneInstance([81, 324, 841, 361, 841, 400, 729, 121], 4))
def test_cranes_are_solved_to_the_optimum(ship):
    optimum = shortest_makespan(ship)
    assert_proves(Exact(), ship, optimum, Budget())
    for agent in cranes.Mcts(), Auto():
        assert_proves(agent, ship, optimum)
    for agent in Greedy(), Blocks(), cranes.Rollouts():
        answer = agent.run(ship, budget=Budget(ticks=5e5))
        assert answer.bound <= optimum <= score(ship, answer.solution)
        assert answer.optimal == (score(ship, answer.solution) == answer.bound)


@settings(max_examples=150)
@given(knapsacks())
def test_knapsacks_are_solved_to_the_optimum(instance):
    packings = np.array(list(product((0, 1), repeat=instance.n)))
    optimum = (packings @ instance.profits)[packings @ instance.weights <= instance.capacity].max()
    assert_proves(knapsack.Mcts(), instance, int(optimum))


@given(tours())
def test_tours_are_solved_to_the_optimum(instance):
    orders = np.array([(0, *rest) for rest in permutations(range(1, instance.n))])
    optimum = instance.distances()[orders, np.roll(orders, 1, axis=1)].sum(axis=1).min()
    assert_proves(tsp.Mcts(), instance, pytest.approx(optimum))


@pytest.mark.parametrize("metric", ["EUC_2D", "CEIL_2D"])
def test_cities_on_one_spot_are_merged_only_where_no_tour_gains_by_coming_back(metric):
    star = [[0, 0]] * 3 + [[0.45, 0], [-0.45, 0], [0, 0.45], [0, -0.45]]
    instance = TSPInstance(star, metric=metric)
    optimum = min(score(instance, (0, *rest)) for rest in permutations(range(1, 7)))
    assert_proves(tsp.Mcts(), instance, optimum)


def test_a_search_that_finds_only_infinite_costs_claims_no_solution():
    class Coin(NamedTuple):
        costs: np.ndarray
        side: np.ndarray

        def restart(self, clock):
            self.side[0] = -1

        def play(self, action, clock):
            self.side[0] = action

        def suggest(self, clock):
            return 0 if self.side[0] < 0 else DONE

        def branch(self, actions, bounds, clock):
            actions[0], actions[1], bounds[0], bounds[1] = 0, 1, -9.0, -9.0
            return 2 if self.side[0] < 0 else 0

        def cost(self):
            return self.costs[self.side[0]]

    class Toss(MonteCarloTreeSearch):
        maximize = True

        def space(self, costs):
            return SearchSpace(Coin(np.array(costs), np.zeros(1, int)), depth=1, breadth=2)

    answer = Toss().run([np.inf, -3.0], budget=AMPLE)
    assert (answer.solution.tolist(), answer.optimal, answer.bound) == ([1], True, 3)
    answer = Toss().run([np.inf, np.inf], budget=AMPLE)
    assert (answer.solution, answer.optimal, answer.infeasible) == (None, False, True)


@given(ships())
def test_blocks_are_the_best_of_all_blocks(ship):
    best = min(
        max(ship.times[a:b].sum() for a, b in pairwise([0, *cuts, ship.n]))
        for cuts in combinations(range(1, ship.n), ship.cranes - 1)
    )
    assert score(ship, Blocks().run(ship).solution) == best


def test_the_published_examples():
    for agent in Exact(), cranes.Mcts():
        assert_proves(agent, CraneInstance([5, 9, 2, 1], 2), 11)
    items = KnapsackInstance([12, 7, 8, 2, 6, 5, 6, 12, 4], [9, 6, 1, 5, 2, 5, 5, 8, 8], 19)
    assert_proves(knapsack.Mcts(), items, 33)


@pytest.mark.parametrize(
    ("module", "problem", "instances"),
    [
        (cranes, "cranes", [ship_of(13, 3, seed) for seed in range(4)]),
        (knapsack, "knapsack", KNAPSACK.generate(30, 6, "strongly-correlated")),
        (tsp, "tsp", TSP.generate(15, 6)),
    ],
    ids=["cranes", "knapsack", "tsp"],
)
def test_what_the_beam_or_the_memory_loses_is_not_claimed(module, problem, instances, monkeypatch):
    monkeypatch.setattr(solver, "_CUT_TICKS", 1000)  # so that the beam cuts small trees too
    narrow, missed = module.Mcts(beam=1, nodes=1000, detours=0), 0
    sign = -1 if narrow.maximize else 1
    for instance in instances:
        peer = load_agent("combo" if problem == "knapsack" else "exact", problem)
        optimum = score(instance, peer.solve([instance])[0].solution)
        for ticks in 3e5, 6e5, 2e6:
            answer = narrow.run(instance, budget=Budget(ticks=ticks))
            excess = sign * (score(instance, answer.solution) - optimum)
            assert sign * (answer.bound - optimum) < 1e-9
            assert not (answer.optimal and excess > 1e-9)
            missed += excess > 1e-9
        assert_proves(narrow, instance, pytest.approx(optimum))
    assert missed


def test_the_tree_beats_its_rollouts_at_equal_work():
    fleet = [ship_of(60, 5, seed) for seed in range(8)]
    ours, control = (
        sum(score(ship, agent.run(ship, budget=Budget(ticks=5e7)).solution) for ship in fleet)
        for agent in (cranes.Mcts(), cranes.Rollouts())
    )
    assert ours < control


def test_the_seed_and_the_ticks_decide_the_result_wherever_the_pauses_fall(monkeypatch):
    ship = ship_of(100, 8)
    monkeypatch.setattr(anytime, "SLICE_TICKS", 33_333)
    answer = cranes.Mcts().run(ship, 1, Budget(ticks=3e7))
    assert (answer.ticks, score(ship, answer.solution)) == (30_000_839, 1841)
    monkeypatch.undo()
    assert cranes.Mcts().run(ship, 1, Budget(ticks=3e7)).trace == answer.trace


def test_seconds_cut_a_knapsacks_first_rollout_short_and_ticks_do_not():
    heavy = np.arange(2, 8002)  # each light item that is packed rules one of these out
    items = KnapsackInstance([9] * 8000 + [*heavy], [1] * 8000 + [*heavy], 8001)
    whole, cut = (knapsack.Mcts().run(items, 0, x) for x in (Budget(1), Budget(seconds=1e-9)))
    assert cut.ticks < 1.1 * anytime.SLICE_TICKS < whole.ticks / 5
    assert cut.solution.tolist() == whole.solution.tolist() == [*range(8000)]


def test_exact_keeps_to_its_budget_and_its_limits():
    ship = ship_of(40, 4)
    answer = Exact().run(ship, budget=Budget(ticks=1e7))
    assert not answer.optimal
    assert ship.bound <= answer.bound < score(ship, answer.solution)
    with pytest.raises(InputError, match="use auto"):
        Exact().run(ship_of(2000, 10))


def test_another_process_does_not_compile_the_search_again():
    # A kernel with several signatures can lose one to a process that saves another at that time,
    # so this asks only about the search, which has one.
    program = """
from l2o_baselines.mcts import cranes, grow
from l2o_envs import CraneInstance
cranes.Mcts().run(CraneInstance([5, 9, 2, 1], 2))
print(cranes._grow.stats.cache_hits.total(), len(grow.signatures))
"""
    cranes.Mcts().run(CraneInstance([5, 9, 2, 1], 2))
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"1", b"0"]
