import pytest

from l2o_envs import InputError
from l2o_envs.solvers.tsp.lk import LinKernighan
from l2o_leaderboards import harden, load_agent
from l2o_leaderboards.agents import identify

IDLE = {"restart": "never", "patience": 3}


def test_a_change_without_effect_is_refused():
    with pytest.raises(InputError, match=r"patience would have no effect.*shake or fresh, not nev"):
        load_agent("lk", **IDLE)
    with pytest.raises(InputError, match="patience would have no effect: it needs restart"):
        harden("tsp-lk", configuration=IDLE)


def test_a_default_or_an_active_setting_is_taken():
    assert load_agent("lk", restart="never", patience=LinKernighan().patience).restart == "never"
    assert load_agent("lk", restart="fresh", patience=3).patience == 3


def test_an_object_is_recorded_with_settings_that_load_again():
    assert identify(LinKernighan(**IDLE)) == ("lk", {"restart": "never"})
