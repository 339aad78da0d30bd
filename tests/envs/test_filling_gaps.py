import json
import math
import pickle
from functools import cache

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from l2o_envs.core.errors import InputError
from l2o_envs.envs.instance_generation import InstanceGeneration
from l2o_envs.scenarios.editing import EDITORS, editor_of
from l2o_envs.scenarios.instance_space.placing import place_instances
from l2o_envs.scenarios.instance_space.sources import load_space
from l2o_leaderboards import analyze_space, harden

recorded = cache(load_space)


@cache
def small(problem):
    """Some instances of one size, and their space."""
    editor = editor_of(problem)
    families = [editor.family] * 3 if editor.family else [*editor.problem.distributions][:3]
    drawn = (editor.problem.generate(20, 8, family, k) for k, family in enumerate(families))
    instances = [editor.adopt(x) for each in drawn for x in each]
    return instances, analyze_space(instances=instances, problem=problem, most_features=4).space


def distances(space, instances, point):
    return np.linalg.norm(place_instances(space, instances).coordinates - point, axis=1)


def aimed(**arguments):
    usual = {"space": small("tsp")[1], "point": (0.5, -1), "n": 20, "count": 2, "budget": 20}
    return InstanceGeneration(**usual | arguments)


def played(env):
    env.reset(seed=0)
    return env.step_many(np.random.default_rng(0).uniform(-1, 1, (env.brief.budget, 7)))


@pytest.mark.parametrize("problem", EDITORS)
def test_the_files_land_nearer_to_an_empty_place_than_any_instance(problem, tmp_path):
    instances, space = small(problem)
    corners = space.mesh.sites[space.mesh.triangles[space.mesh.areas.argmax()]]
    point = corners.mean(axis=0)
    report = harden(space, point=point, instances=instances, count=2, budget=240, out=tmp_path)
    before, after = distances(space, instances, point), distances(space, tmp_path, point)
    assert after.max() < before.min() == pytest.approx(report.clearance, abs=1e-4)
    figures = json.loads((tmp_path / "report/result.json").read_text())
    assert figures["cost_before"] == pytest.approx(np.sort(before)[:2].mean(), abs=1e-4)
    assert figures["nearer"] == 2
    assert figures["cost_after"] == pytest.approx(after.mean(), abs=1e-4)


@pytest.mark.parametrize("name", ["tsp", "knapsack"])
def test_a_recorded_space_starts_from_its_nearest_instances_and_fills_its_gap(name):
    space = recorded(name)
    report = harden(space, gap=2, count=2, budget=200)
    away = np.linalg.norm(space.coordinates - space.gaps[1][:2], axis=1)
    starts = [away[space.names.index(pair.start.name)] for pair in report.pairs]
    assert starts == pytest.approx([space.gaps[1].radius] * 2, abs=1e-4)
    nearest_start = min(pair.before.cost for pair in report.pairs)
    assert distances(space, report.instances, space.gaps[1][:2]).max() < nearest_start


@pytest.mark.parametrize("agent", ["random-mutants", "evolution", "zoo:tsp-generator-ppo"])
def test_every_generator_comes_nearer(agent):
    if agent.startswith("zoo:"):
        pytest.importorskip("torch")
    report = harden(small("tsp")[1], agent, point=(1, 1), n=20, count=2, budget=100)
    assert report.factor < 0.8


def test_diverse_ends_no_farther_than_its_starts():
    instances, space = small("tsp")
    report = harden(space, point=space.coordinates[0], instances=instances[:1] * 4, budget=200)
    assert all(pair.after.cost <= pair.before.cost for pair in report.pairs)


def test_variety_is_not_bought_with_much_distance_far_from_the_point():
    report = harden(small("tsp")[1], point=(30, 30), n=20, count=3, budget=24)
    assert all(pair.after.cost < pair.before.cost + 0.11 for pair in report.pairs)


def test_rewards_offsets_and_the_score_follow_from_the_places():
    space, steps = small("tsp")[1], played(env := aimed())
    case, (observation, *_, last) = env.pedigree.case, steps[-1]
    before, after = (
        distances(space, x, (0.5, -1)).mean() for x in (case.starts, last["instances"])
    )
    assert last["solution"]
    assert env.score(case, last["solution"]) == last["objective"] == pytest.approx(after, abs=1e-4)
    assert sum(step[1] for step in steps) == pytest.approx(10 * (before - after), abs=1e-3)
    assert env.problem.sign(case) == 1
    latest = env.pedigree.variants[env.brief.result(observation).instance].instance
    places = place_instances(space, [latest, last["instances"][0]]).coordinates
    offsets = np.array([observation["offset"], observation["kept_offset"]])
    assert places + offsets == pytest.approx(np.array([[0.5, -1]] * 2), abs=1e-4)


def test_it_is_a_gymnasium_environment_whose_gauge_can_go_to_a_worker():
    check_env(env := aimed(), skip_render_check=True)
    instances, sent = small("tsp")[0], pickle.loads(pickle.dumps(env.gauge))
    assert sent.judge(instances) == env.gauge.judge(instances)


def test_a_case_can_be_played_again_and_is_known_by_its_point():
    case = aimed().reset(seed=0)[1]["instance"]
    again = InstanceGeneration(**InstanceGeneration.arguments_for(case))
    assert again.reset()[1]["instance"] == case != aimed(point=(0, 0)).reset(seed=0)[1]["instance"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"space": None}, "a point needs a space"),
        ({"space": "nowhere"}, "nowhere is no instance space"),
        ({"space": 3}, "is no instance space"),
        ({"opponent": "tsp-lk"}, "takes no opponent"),
        ({"cutoff": 5}, "takes no cutoff"),
        ({"point": (1, 2, 3)}, "a point is x and y"),
        ({"point": 1.5}, "a point is x and y"),
        ({"point": (0, math.nan)}, "from -50 to 50"),
        ({"space": "tsp", "point": 6}, "the gap must be a whole number from 1 to 5"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        aimed(**arguments)


@pytest.mark.parametrize(
    ("problem", "message"), [(None, "not ours to compute"), ("sat", "is no feature of sat")]
)
def test_a_space_on_other_features_is_refused(problem, message):
    with pytest.raises(InputError, match=message):
        aimed(space=small("tsp")[1].model_copy(update={"problem": problem})).reset()
