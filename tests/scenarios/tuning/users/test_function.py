import math
import os
import sys
import time
from functools import partial

import cloudpickle
import gymnasium
import numpy as np
import pytest

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.tuning.users.function import function_target

SPACE = {"x": (0.0, 4.0), "kind": ["a", "b"], "n": {"range": [1, 9], "when": "kind == b"}}
DEFAULT = {"kind": "a", "x": 2.0}


def run(target, cap=math.inf, **values):
    perform = cloudpickle.loads(cloudpickle.dumps(target.perform))
    return perform(DEFAULT | values, target.instances[0], 7, cap)


def test_a_function_gets_what_it_names():
    seen = []

    def whole(seed, configuration, instance, other=1):
        seen.append((configuration, instance, seed, other))

    def singly(x, n, **rest):
        seen.append((x, n, rest))

    function_target(whole, SPACE, ["i", "j"]).perform(DEFAULT, "i", 7, math.inf)
    function_target(singly, SPACE).perform(DEFAULT, None, 7, math.inf)
    assert seen == [(DEFAULT, "i", 7, 1), (2.0, None, {"kind": "a"})]


def test_an_episode_on_a_plain_function_is_scored_by_it():
    target = function_target(lambda x: -((x - 1) ** 2), {"x": (0.0, 4.0)}, objective="maximize")
    env = gymnasium.make("l2o_envs:l2o/Configuration-v0", target=target, budget=1).unwrapped
    env.reset(seed=0)
    assert env.step(env.encode({"x": 3.0}, incumbent=True))[4]["objective"] == -4
    assert (target.seeded, target.cutoff) == (False, None)


def test_a_third_of_the_instances_is_held_out_and_features_follow_the_rest():
    features = [[number, math.nan] for number in range(9)]
    target = function_target(lambda configuration, instance: 0, SPACE, range(9), features=features)
    assert (len(target.test), sorted([*target.training, *target.test])) == (3, list(range(9)))
    assert target.features.tolist() == [[target.instances[each]] for each in target.training]


@pytest.mark.parametrize("cutoff", [None, 60])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: lambda **_: 1 / 0, "ZeroDivisionError: division by zero"),
        (lambda: lambda **_: sys.exit(3), "SystemExit: 3"),
        (lambda: lambda **_: math.nan, "gave nan as its result"),
        (lambda: lambda **_: None, "returned None, which is no cost"),
        (lambda: lambda **_: "3", "returned '3', which is no cost"),
    ],
)
def test_an_exception_or_a_useless_result_is_a_failed_run(make, cause, cutoff):
    outcome = run(function_target(make(), SPACE, cutoff=cutoff))
    assert outcome[:2] == (math.inf, 1)
    assert cause in outcome.failure
    assert repr(DEFAULT) in outcome.failure


def test_a_function_may_count_its_own_work():
    settings = {"objective": "runtime", "work": "steps", "cutoff": 100}
    target = function_target(lambda configuration, cap: np.int64(min(40, cap)), SPACE, **settings)
    assert [run(target, cap)[:2] for cap in (39, 40)] == [(math.inf, 39), (40, 40)]


def test_a_child_is_kept_until_it_hangs_or_dies_and_then_replaced(folder, survivors):
    pids = folder / "pids"

    def solve(x, **_):
        pids.write_text(str(os.getpid()))
        if x == 0:
            os._exit(5)
        return sum(range(10**15)) if x == 1 else time.sleep(0.01)  # no signal interrupts a sum

    target = function_target(solve, SPACE, objective="runtime", cutoff=60)
    assert run(target).value >= 0.01
    first = survivors()
    assert run(target).finished
    assert survivors() == first != [os.getpid()]
    hung = run(target, cap=0.5, x=1)
    assert (hung[:2], survivors()) == ((math.inf, 0.5), [])
    assert "was stopped" in hung.failure
    crashed = run(target, x=0)
    assert "exited with code 5" in crashed.failure
    assert crashed.work < 60
    assert run(target).finished


def test_the_version_tells_functions_and_instances_apart():
    def scaled(configuration, instance, factor):
        return factor

    def version(factor=1, instances=(1, 2), **more):
        return function_target(partial(scaled, factor=factor), SPACE, instances, **more).version

    assert version() == version(budget=5)
    assert len({version(), version(2), version(instances=(1, 3)), version(version="b")}) == 4


@pytest.mark.parametrize(
    ("function", "keys", "cause"),
    [
        (lambda config: 0, {}, "needs 'config'"),
        (lambda configuration, /: 0, {}, "by name"),
        (lambda x: 0, {}, "never gets kind, n"),
        (lambda configuration, instance: 0, {}, "there are no instances"),
        (lambda configuration: 0, {"instances": [1]}, "never reach"),
        (lambda configuration, instance: 0, {"instances": []}, "needs instances"),
        (lambda configuration: 0, {"objective": "runtime"}, "needs a cutoff"),
        (lambda configuration: 0, {"cutof": 1}, "cutof: unknown setting"),
        (lambda configuration: 0, {"features": [[1], [2]]}, "a row for each instance"),
        (3, {}, "not a callable"),
    ],
)
def test_a_function_that_does_not_fit_is_refused(function, keys, cause):
    with pytest.raises(InputError, match=cause):
        function_target(function, SPACE, **keys)
