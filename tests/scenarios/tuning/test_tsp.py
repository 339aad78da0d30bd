import math
import pickle
from itertools import permutations

import numpy as np
import pytest

from l2o_envs.core.agents import Budget
from l2o_envs.core.errors import InputError
from l2o_envs.problems.tsp.instance import objective
from l2o_envs.scenarios.scenario import Run
from l2o_envs.scenarios.tsp.targets import best_known
from l2o_envs.scenarios.tuning.catalog import load_target
from l2o_envs.scenarios.tuning.targets import tsp
from l2o_envs.solvers.tsp.lk import LinKernighan


@pytest.mark.parametrize("name", tsp.SOLVERS)
def test_the_default_is_the_solvers_own_and_the_joint_target_runs_it_alike(name):
    single, joint = (load_target(f"tsp-{x}", n=30) for x in (name, "joint"))
    default = single.space.decode(single.space.default)
    assert tsp.SOLVERS[name](**default) == tsp.SOLVERS[name]()
    chosen = joint.space.decode(joint.space.encode({"solver": name}))
    assert chosen == {"solver": name} | {f"{name}.{key}": x for key, x in default.items()}
    outcome = single.run(Run(tuple(default.items()), 0, 1))
    assert outcome.finished
    assert joint.run(Run(tuple(chosen.items()), 0, 1)) == outcome


def test_the_work_is_what_the_solver_needs_to_reach_the_best_known_tour():
    target = load_target("tsp-lk")
    instance, length = target.instances[0]
    work = target.run(Run((), 0, 3)).work
    enough, half = (LinKernighan().run(instance, 3, Budget(x)) for x in (work, work / 2))
    assert objective(instance, enough.solution) == pytest.approx(length, rel=1e-10)
    assert objective(instance, half.solution) > length


def test_a_capped_run_is_the_full_run_cut_short():
    target = load_target("tsp-joint", n=40)
    for values in target.space.decode_all(target.space.sample(np.random.default_rng(0), 12))[0]:
        full = target.perform(values, target.instances[0], 0, 1e7)
        for cap in full.work / 3, full.work - 1, full.work:
            assert target.perform(values, target.instances[0], 0, cap) == full.under(cap)


def test_the_default_instances_need_no_search_and_their_lengths_are_the_best_known(monkeypatch):
    monkeypatch.setattr(tsp, "best_known", None)
    goals = list(load_target("tsp-eax").instances)
    assert len({goal.instance for goal in goals}) == 80
    assert goals[1].length == pytest.approx(best_known(goals[1].instance), rel=1e-10)


def test_a_users_files_are_solved_to_their_optima(tmp_path):
    rng = np.random.default_rng(0)
    for name in "abc":
        np.save(tmp_path / name, rng.random((7, 2)))
    (tmp_path / "notes.txt").write_text("no instance")
    target = pickle.loads(pickle.dumps(load_target("tsp-lk", instances=tmp_path)))
    assert (len(target.training), len(target.test)) == (2, 1)
    assert np.isfinite(target.features).all()
    for instance, length in target.instances:
        tours = ([0, *rest] for rest in permutations(range(1, 7)))
        assert length == pytest.approx(min(objective(instance, tour) for tour in tours))
    assert target.score({}) < target.cutoff


def test_the_cutoff_follows_the_size_unless_it_is_given():
    small, large = (load_target("tsp-lk", n=n, distribution="grid") for n in (100, 1000))
    assert large.names[0] == "grid-1000-0"
    assert large.cutoff / small.cutoff == large.budget / small.budget == 100
    assert load_target("tsp-lk", n=100, cutoff=1000).run(Run((), 0, 0))[:2] == (math.inf, 1000)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n": 2}, "n must be"),
        ({"distribution": "planted"}, "unknown distribution"),
        ({"test_instances": "a.tsp"}, "no instances to tune on"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        load_target("tsp-lk", **options)
