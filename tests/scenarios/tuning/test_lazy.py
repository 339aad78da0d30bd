import os
from dataclasses import replace

from l2o_envs.core.parallel import Workers
from l2o_envs.scenarios.scenario import Outcome, Run
from l2o_envs.scenarios.tuning.catalog import load_target
from l2o_envs.scenarios.tuning.lazy import Lazy


def test_workers_prepare_the_instances_that_their_runs_need():
    target = replace(
        load_target("continuous"),
        instances=Lazy(lambda source: (source, os.getpid()), range(120)),
        perform=lambda values, instance, seed, cap: Outcome(instance[0], 1.0),
    )
    outcomes = target.outcomes([Run((), number, 0) for number in (7, 3, 7)], Workers(2))
    assert [outcome.value for outcome in outcomes] == [7, 3, 7]
    here = [target.instances[number][1] == os.getpid() for number in (3, 7, 8)]
    assert here == [False, False, True]
