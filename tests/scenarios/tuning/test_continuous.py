import numpy as np
import pytest

from l2o_baselines.configurators.random_search import RandomSearch
from l2o_envs.core.errors import InputError
from l2o_envs.envs.configuration import Configuration
from l2o_envs.scenarios.scenario import Outcome, Run
from l2o_envs.scenarios.tuning.catalog import load_target
from l2o_envs.solvers.continuous.solver import PopulationSearch


def test_the_cost_is_the_logarithm_of_the_error_down_to_a_floor():
    target = load_target("continuous", n=4)
    assert target.names[:4:3] == ["sphere-4-0", "rastrigin-4-3"]
    error = PopulationSearch().minimize(target.instances[3], 4000, 7).value
    assert target.run(Run((), 3, 7)) == pytest.approx(Outcome(np.log10(error), 1))
    assert target.run(Run((), 0, 7)) == Outcome(-8, 1)


def test_each_method_has_only_its_own_parameters_and_all_give_a_result():
    target = load_target("continuous", n=2)
    points = np.random.default_rng(0).choice([0, 0.5, 1], (60, len(target.space)))
    for instance, values in enumerate(target.space.decode_all(points)[0]):
        assert ("weight" in values) == (values["method"] == "de") != ("inertia" in values)
        assert target.run(Run(tuple(values.items()), instance, 0)).finished


def test_tuning_beats_the_default_on_the_test_instances():
    target = load_target("continuous", n=5, distribution="rastrigin")
    env, search, done = Configuration(target, budget=300), RandomSearch(tasks=5), False
    observation, info = env.reset(seed=0)
    search.reset(info)
    while not done:
        observation, _, done, _, info = env.step(search(observation))
    assert info["objective"] < target.score({}) - 0.1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"distribution": "banana"}, "choose from sphere"),
        ({"n": 1}, "n must be"),
        ({"cutoff": 5}, "no cutoff"),
        ({"instances": "folder"}, "not files"),
    ],
)
def test_options_that_do_not_apply_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        load_target("continuous", **options)
