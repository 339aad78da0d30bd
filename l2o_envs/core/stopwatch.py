"""Timing a piece of work without the compiling that it sets off."""

import time

from l2o_envs.core.jit import compiler


class Stopwatch:
    """Runs from when it is made, but not while kernels compile or load."""

    def __init__(self) -> None:
        self._start = time.perf_counter(), time.process_time(), compiler.seconds

    def read(self) -> tuple[float, float]:
        """The wall seconds and the CPU seconds so far."""
        wall, cpu, compiling = self._start
        whole = time.perf_counter() - wall
        seconds = whole - (compiler.seconds - compiling)
        # Compiling is timed on the wall. On a busy machine that is more than all the CPU time.
        return seconds, (time.process_time() - cpu) * (seconds / whole if whole else 1.0)
