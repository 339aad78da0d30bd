from collections import Counter

import numpy as np
import pytest
from pydantic import ValidationError

from l2o_baselines.heuristics import Always, Bandit, FixedFrequency, ScipSchedule
from l2o_envs.solvers.mip.heuristic_features import squashed
from l2o_envs.solvers.mip.heuristics import ACTIONS, HEURISTICS


def seen(depth=0, decisions=0, work=0, masked=(), **records):
    """An observation. A heuristic's record is its calls, its successes and its work."""
    return {
        "progress": squashed(np.array([depth, decisions, work, 0, 0], float)),
        "record": squashed(
            np.array([[*records.get(name, (0, 0, 0)), 0, 0] for name in HEURISTICS], float)
        ),
        "action_mask": np.array([name not in masked for name in ACTIONS], np.int8),
    }


def test_always_runs_its_heuristic_unless_that_is_masked():
    assert ACTIONS[Always("rins")(seen())] == "rins"
    assert Always("rins")(seen(masked=["rins"])) == 0
    with pytest.raises(ValidationError, match="unknown heuristic 'ryns'"):
        Always("ryns")


def test_a_fixed_frequency_counts_decisions():
    policy = FixedFrequency(every=7)
    assert [k for k in range(5000) if policy(seen(decisions=k))] == list(range(0, 5000, 7))


def test_scips_schedule_follows_its_published_depths_and_priorities():
    policy = ScipSchedule()
    at_root = [ACTIONS[policy(seen(depth=0 if k == 0 else 1))] for k in range(5)]
    assert at_root == ["farkasdiving", "feaspump", "rens", "rins", "none"]
    deeper = [ACTIONS[policy(seen(depth=depth))] for depth in (2, 3, 1, 14, 9)]
    assert deeper == ["pscostdiving", "fracdiving", "distributiondiving", "veclendiving", "none"]


def test_scips_schedule_passes_over_a_diver_that_has_had_its_share():
    record = {"pscostdiving": (9, 0, 3000)}  # its share is 10% of the tree's work, and 1000 more
    assert ScipSchedule()(seen(depth=2, work=3000 + 19_000, **record)) == 0
    assert ScipSchedule()(seen(depth=2, work=3000 + 21_000, **record)) != 0


def test_the_bandit_prefers_successes_per_iteration_and_keeps_to_the_mask():
    record = dict.fromkeys(HEURISTICS, (20, 0, 20_000))
    record |= {"rins": (20, 15, 2000), "rens": (20, 8, 4000), "feaspump": (20, 10, 40_000)}
    policy = Bandit()
    chosen = Counter(ACTIONS[policy(seen(masked=["rins"], **record))] for _ in range(100))
    assert chosen["rens"] > 90
    assert chosen["rins"] == 0
