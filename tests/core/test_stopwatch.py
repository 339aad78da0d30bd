import time

import pytest

from l2o_envs.core.jit import compiler
from l2o_envs.core.stopwatch import Stopwatch


@pytest.mark.parametrize("share", [1.0, 0.25])
def test_compiling_is_not_charged_however_busy_the_machine(monkeypatch, share):
    wall = 100.0
    monkeypatch.setattr(time, "perf_counter", lambda: wall)
    monkeypatch.setattr(time, "process_time", lambda: share * wall)
    stopwatch = Stopwatch()
    wall += 32
    monkeypatch.setattr(compiler, "seconds", compiler.seconds + 30)
    assert stopwatch.read() == pytest.approx((2, 2 * share))
