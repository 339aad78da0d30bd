import csv
import os
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from l2o_envs import Budget, score
from l2o_envs.problems.knapsack.generators import CLASSES, MultiGroup, Pisinger
from l2o_envs.problems.knapsack.instance import KnapsackInstance
from l2o_envs.problems.knapsack.problem import KNAPSACK
from l2o_envs.solvers import anytime
from l2o_envs.solvers.knapsack.bellman import Bellman
from l2o_envs.solvers.knapsack.combo import Combo, Minknap
from l2o_envs.solvers.knapsack.expknap import Expknap
from l2o_envs.solvers.knapsack.items import arrange
from l2o_envs.solvers.knapsack.solver import Greedy

CORE_SOLVERS = [Expknap(), Minknap(), Combo(), Combo(crowd=1)]
EXACT = [Bellman(), *CORE_SOLVERS]


def drawn(generator, n, seed=0):
    return generator(np.random.default_rng(seed), n)


def published(folder):
    path = Path(os.environ["L2O_DATA"], "knapsack", folder)
    if not path.is_dir():
        pytest.skip(f"needs the files and optima.csv in $L2O_DATA/knapsack/{folder}")
    rows = csv.DictReader((path / "optima.csv").read_text().splitlines())
    return path, {row["name"]: row for row in rows}


@st.composite
def tiny_instances(draw, tops=(3, 40)):
    amounts = st.integers(0, top := draw(st.sampled_from(tops)))
    weights = np.array(draw(st.lists(amounts, min_size=1, max_size=11)))
    noise = np.array(draw(st.lists(amounts, min_size=len(weights), max_size=len(weights))))
    related = [noise, weights, weights + top // 10, abs(weights - top // 10), weights + noise % 3]
    capacity = draw(st.integers(0, int(weights.sum()) + 1))
    return KnapsackInstance(draw(st.sampled_from(related)), weights, capacity)


def brute_force(instance):
    packings = np.arange(2**instance.n)[:, None] >> np.arange(instance.n) & 1
    return (packings @ instance.profits)[packings @ instance.weights <= instance.capacity].max()


def proven(solver, instance):
    answer = solver.run(instance)
    assert answer.optimal
    assert answer.bound == score(instance, answer.solution)
    assert answer.trace[-1][1] == float(answer.bound)
    return answer.bound


@pytest.mark.parametrize("solver", EXACT, ids=repr)
def test_the_nine_items_of_de_causmaeckers_talk_give_33(solver):
    items = KnapsackInstance([12, 7, 8, 2, 6, 5, 6, 12, 4], [9, 6, 1, 5, 2, 5, 5, 8, 8], 19)
    assert proven(solver, items) == 33


@given(tiny_instances())
def test_exact_solvers_agree_with_brute_force(instance):
    assert {proven(solver, instance) for solver in EXACT} == {brute_force(instance)}


@given(tiny_instances(tops=(10**12, 2**57)))
def test_amounts_whose_products_overflow_are_exact(instance):
    assert {proven(solver, instance) for solver in CORE_SOLVERS} == {brute_force(instance)}


@given(tiny_instances(tops=(3, 40, 2**57)))
def test_greedy_has_half_of_the_optimum_and_a_true_bound(instance):
    answer, optimum = Greedy().run(instance), brute_force(instance)
    profit = score(instance, answer.solution)
    assert optimum <= min(2 * profit, answer.bound)
    assert answer.optimal == (profit == answer.bound)


def test_ratios_that_round_alike_are_sorted_exactly():
    rng = np.random.default_rng(0)
    profits, weights = 2**54 + rng.integers(4, size=(2, 101))
    items = arrange(profits, weights, 2**55)
    ratios = list(map(Fraction, items.profits.tolist(), items.weights.tolist(), strict=True))
    assert ratios == sorted(ratios, reverse=True)
    assert sorted(items.origin) == list(range(101))


@pytest.mark.parametrize(
    "generator",
    [*(Pisinger(name, 300) for name in CLASSES), MultiGroup(c=10**5, g=6, eps=0.01, s=50)],
    ids=repr,
)
def test_lists_of_states_agree_with_the_full_table(generator):
    for seed in range(3):
        instance = drawn(
            generator, 40 if generator == Pisinger("similar-weights", 300) else 300, seed
        )
        solvers = Bellman(), Minknap(), Combo(), Combo(crowd=1)
        assert len({proven(solver, instance) for solver in solvers}) == 1


@pytest.mark.parametrize("name", ["strongly-correlated", "inverse-strongly-correlated"])
def test_the_surrogate_proves_what_minknap_cannot(name):
    instance, budget = drawn(Pisinger(name, 10**6, 0.5), 3000), Budget(ticks=1e8)
    assert Combo().run(instance, 0, budget).optimal
    assert not Minknap().run(instance, 0, budget).optimal


@pytest.mark.parametrize(
    ("solver", "ticks"),
    [
        *((solver, 1e6) for solver in EXACT),
        *((kind(megabytes=0.5), None) for kind in (Bellman, Minknap, Combo)),
    ],
    ids=repr,
)
def test_out_of_time_or_memory_the_answer_is_unproven_and_bounded(solver, ticks):
    instance = drawn(MultiGroup(c=10**7, g=8, eps=0), 400)
    answer, optimum = solver.run(instance, 0, Budget(ticks)), proven(Combo(), instance)
    assert not answer.optimal
    assert 0.98 * optimum < score(instance, answer.solution) <= optimum < answer.bound
    assert answer.ticks < 2e7


def test_a_target_stops_the_search():
    instance = drawn(MultiGroup(c=10**7, g=8, eps=0), 400)
    whole = Combo().run(instance)
    tick, target = whole.trace[len(whole.trace) // 2]
    answer = Combo().run(instance, 0, Budget(target=target))
    assert (answer.ticks, score(instance, answer.solution)) == (tick, target)
    assert tick < whole.ticks


@pytest.mark.parametrize("solver", EXACT, ids=repr)
def test_pauses_do_not_change_the_course(solver, monkeypatch):
    instance = drawn(Pisinger("circle", 3000, 0.3), 70)
    usual = solver.run(instance)
    monkeypatch.setattr(anytime, "SLICE_TICKS", 5000)
    paused = solver.run(instance)
    assert (paused.ticks, paused.trace) == (usual.ticks, usual.trace)


def test_all_of_pisingers_published_optima_are_proven():
    folder, rows = published("pisinger")
    instances = KNAPSACK.instances(folder)
    assert len(instances) == len(rows)
    for instance in instances:
        optimum = int(rows[instance.name]["optimum"])
        assert {proven(solver, instance) for solver in (Minknap(), Combo())} == {optimum}


def test_the_quick_ones_of_jookens_published_optima_are_proven():
    folder, rows = published("jooken")
    quick = {name: row for name, row in rows.items() if 0 < float(row["combo_seconds"]) < 3}
    assert len(quick) > 10
    for name, row in quick.items():
        assert proven(Combo(), KNAPSACK.read(folder / name)) == int(row["optimum"])


@pytest.mark.parametrize(
    ("solver", "ticks"),
    [
        (Greedy(), 159_950),
        (Bellman(), 53_764_897),
        (Expknap(), 50_976_419),
        (Minknap(), 53_691_957),
        (Combo(), 10_580_911),
    ],
    ids=repr,
)
def test_golden_results_on_which_the_boards_rest(solver, ticks):
    instances = drawn(Pisinger("circle", 3000, 0.3), 70), drawn(MultiGroup(c=10**6, g=8), 300)
    assert sum(answer.ticks for answer in solver.solve(instances, 0, Budget(5e7))) == ticks
