import math
import pickle
from itertools import permutations, product

import numpy as np
import pytest

from l2o_envs import Budget, InputError
from l2o_envs.core.edit import Edit, Stroke
from l2o_envs.core.errors import InvalidSolutionError
from l2o_envs.envs.portfolio import Portfolio
from l2o_envs.problems.vrp.instance import VRPInstance
from l2o_envs.problems.vrp.problem import VRP
from l2o_envs.scenarios.hardening.setup import load_yardstick
from l2o_envs.scenarios.scenario import Run
from l2o_envs.scenarios.tuning.catalog import load_target
from l2o_envs.scenarios.tuning.targets import vrp
from l2o_envs.scenarios.vrp.reference import QUICK
from l2o_envs.solvers.vrp.neighborhoods import NEIGHBORHOODS
from l2o_envs.solvers.vrp.solver import NeighborhoodSearch

EQUAL = dict.fromkeys(NEIGHBORHOODS, 1.0)


def folder_of(path, instances):
    for number, instance in enumerate(instances):
        VRP.write(path / f"{number}.vrp", instance)
    return path


def optimum(instance):
    best = math.inf
    for order in permutations(range(1, instance.n + 1)):
        for cuts in product([[], [0]], repeat=instance.n - 1):
            stops = [
                x
                for customer, cut in zip(order, [*cuts, []], strict=True)
                for x in (customer, *cut)
            ]
            try:
                best = min(best, VRP.objective(instance, stops))
            except InvalidSolutionError:
                continue
    return best


def test_a_run_costs_the_solvers_gap_after_the_cutoffs_ticks():
    target = load_target("vrp", n=40, cutoff=2e6)
    instance, best, _ = target.instances[0]
    solver = NeighborhoodSearch(blink=0.2, weights=EQUAL | {"swap-5": 30})
    found = VRP.objective(instance, solver.run(instance, 3, Budget(2e6)).solution)
    outcome = target.run(Run((("blink", 0.2), ("swap-5", 30)), 0, 3))
    assert outcome[:2] == (pytest.approx(100 * (found / best - 1), abs=1e-7), 1)
    assert outcome.value


def test_any_configuration_runs():
    target = load_target("vrp-few-shot")
    points = [
        *target.space.sample(np.random.default_rng(0), 20),
        *np.outer([0, 1], target.space.default > -1),
    ]
    for number, values in enumerate(target.space.decode_all(points)[0]):
        assert target.perform(values, target.instances[number], 0, math.inf).value < vrp.WORST_GAP


def test_a_users_files_are_measured_against_their_optima(tmp_path):
    small = [x.replace(capacity=50, vehicle_cost=30) for x in VRP.generate(4, 3, "pickup-delivery")]
    target = pickle.loads(pickle.dumps(load_target("vrp", instances=folder_of(tmp_path, small))))
    assert np.isfinite(target.features).all()
    for instance, best, _ in target.instances:
        assert best == pytest.approx(optimum(instance))
    assert target.score({}) == 0


def test_a_run_that_cannot_fit_the_fleet_has_the_stated_penalty(tmp_path):
    three_loads = VRPInstance([[0, 0], [0, 1], [1, 0], [0, -1]], 6, 10, vehicles=2)
    target = load_target("vrp", instances=folder_of(tmp_path, [three_loads]), cutoff=1e6)
    outcome = target.run(Run((), 0, 0))
    assert outcome.value == 100
    assert "fleet" in outcome.failure


@pytest.mark.parametrize("name", ["vrp", "vrp-few-shot"])
def test_the_own_instances_need_no_search_and_their_costs_are_hard_to_beat(name, monkeypatch):
    monkeypatch.setattr(vrp, "best_known", None)
    target = load_target(name)
    assert len({goal.instance for goal in target.instances}) == len(target.names)
    assert 0 < np.mean([target.run(Run((), number, 0)).value for number in range(5)]) < 10


def test_the_few_are_alike_and_the_tested_are_not():
    target = load_target("vrp-few-shot")
    instances, spare = target.editing.originals, target.for_validation()
    few, tested = (
        {(instances[k].capacity, instances[k].windows[0, 1]) for k in numbers}
        for numbers in (target.training, target.test)
    )
    assert (len(few), len(tested)) == (1, 6)
    assert not set(spare.test) & {*target.test, *target.training}
    assert all(x.timed and x.pickups.any() and x.vehicle_cost for x in instances)


def test_a_clusters_weight_is_that_of_all_its_neighbourhoods():
    full, tied = (load_target(name, n=20, cutoff=2e6) for name in ("vrp", "vrp-clustered"))
    groups = tied.reduction.groups
    assert sorted(name for members in groups.values() for name in members) == sorted(NEIGHBORHOODS)
    assert len(tied.space) == len(full.space) - len(NEIGHBORHOODS) + len(groups) < len(full.space)
    assert set(tied.reduction.instances) <= {tied.names[k] for k in tied.training}
    spelled = dict.fromkeys(groups["cluster-1"], 100.0)
    runs = [
        [Run(tuple(x.items()), k, 0) for k in range(6)] for x in ({"cluster-1": 100.0}, spelled, {})
    ]
    assert [*tied.outcomes(runs[0])] == [*full.outcomes(runs[1])] != [*full.outcomes(runs[2])]


def test_a_new_instance_costs_the_runs_that_its_reference_takes():
    env = Portfolio("vrp-few-shot")
    env.reset(seed=0)
    env.step(env.encode_edit(0, Edit("rush", Stroke(0.5, 0.5, 0.5, 0.5))))
    env.step(env.encode({}, instance=5))
    assert env.log.spent == QUICK + 1


def test_hardness_is_the_gap_after_the_cutoff_of_the_best_member():
    (instance,) = VRP.generate(50, 1, "uchoa")
    short, long, both = (
        load_yardstick("vrp", cutoff=ticks, configurations=[{}] * members).tally(
            instance, range(4), True
        )
        for ticks, members in ((1.2e6, 1), (6e6, 1), (1.2e6, 3))
    )
    assert 0 <= long.cost < short.cost
    assert both.cost < short.cost


@pytest.mark.parametrize("arguments", [{"measure": "work"}, {"rival": "vrp"}])
def test_runs_of_one_length_are_not_compared_by_their_work(arguments):
    with pytest.raises(InputError, match="only a gap"):
        load_yardstick("vrp", **arguments)
