from collections import Counter
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from l2o_envs import load_scenario
from l2o_envs.problems.knapsack.generators import GRID, MultiGroup
from l2o_envs.problems.knapsack.problem import KNAPSACK
from l2o_envs.scenarios.catalog import RECORDED, recording_of
from l2o_envs.scenarios.race import prove
from l2o_envs.solvers.knapsack.combo import Minknap

ID = "l2o/SolverSelection-v0"


def test_every_fold_has_every_family_range_and_size():
    table = load_scenario("knapsack")
    assert table.performance.shape == (1152, 3, 1)
    kinds = [
        Counter(name.rpartition("-")[0] for name in table.subset(table.folds == fold).names)
        for fold in (1, 2, 3, 4)
    ]
    assert kinds == [kinds[0]] * 4
    assert len(kinds[0]) == 13 * 4 * 4 + 4


@pytest.mark.parametrize("name", ["circle-1e3-200-30", "multi-group-50-301"])
def test_running_live_gives_what_was_recorded(name):
    table, env = load_scenario("knapsack"), gymnasium.make(ID, scenario="knapsack")
    buys = [table.menu.buy(group) for group in range(len(table.menu.groups))]
    for solver in 1, 2:
        episodes = []
        for instance in name, table.instance(table.names.index(name)):
            env.reset(options={"instance": instance})
            steps = [env.step(action) for action in [*buys, table.menu.try_for(0, 0), solver]]
            episodes.append([step[1:] for step in steps])
        assert data_equivalence(*episodes)


def test_new_instances_run_live():
    env = gymnasium.make(ID, scenario="knapsack", n=60, distribution="circle")
    instance = env.reset(seed=0)[1]["instance"]
    assert env.step(1)[4]["objective"] == Minknap().run(instance).ticks


def test_a_run_finishes_only_with_a_proof_within_the_cap():
    (instance,) = KNAPSACK.generate(300, 1, "strongly-correlated")
    ticks = Minknap().run(instance).ticks
    assert prove(Minknap(), instance, ticks).value == ticks
    assert prove(Minknap(), instance, ticks - 1) == (np.inf, ticks - 1, "")
    assert not prove(Minknap(megabytes=1e-6), instance, 10 * ticks).finished


@pytest.mark.parametrize("name", RECORDED)
def test_a_stopped_recording_goes_on_and_gives_the_stored_table(name, tmp_path):
    whole, journal, seen = recording_of(name), tmp_path / "journal", []
    for count in 1, 2:
        few = replace(whole, names=whole.names[:count], stored=tmp_path / "table")
        few.record(journal, watch=seen.append)
    assert seen == [1, 2]
    for part in "performance", "features", "feature_costs":
        np.testing.assert_allclose(getattr(few.table, part), getattr(whole.table, part)[:2], 1e-5)


def test_draws_from_the_grid_reach_each_of_its_values():
    rng = np.random.default_rng(0)
    drawn = [MultiGroup.from_grid(rng) for _ in range(100)]
    for name in GRID.keys() - {"n"}:
        assert {getattr(generator, name) for generator in drawn} == set(GRID[name])
