"""The driver that runs a search in slices, under a budget."""

import math
import signal
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import ClassVar

from l2o_envs.core.agents import DEFAULT_BUDGET, Answer, Budget, Interrupted
from l2o_envs.core.arrays import Array
from l2o_envs.core.clock import NEVER, Clock, new_clock, resume
from l2o_envs.core.jit import now
from l2o_envs.core.problem import TARGET_TOLERANCE, Instance
from l2o_envs.core.random import Stream, stream
from l2o_envs.core.settings import Settings

#: Python sees the time and Ctrl-C only between kernels, so they return this often.
SLICE_TICKS = 10_000_000

#: What a search yields at a pause: its best solution, a function that the driver calls once for
#: it after the search has stopped and that gives None if there is none, or None where the last
#: of those still holds. An ``Answer`` in a solution's place adds a bound or a proof.
type Progress = Array | Answer | Callable[[], Array | Answer | None] | None


@dataclass(frozen=True)
class Stopgap:
    """The progress of a search whose first solution takes long: one that is quick to make.

    It is taken if the seconds run out or at Ctrl-C. A budget in ticks waits for the search's own.
    """

    solution: Callable[[], Array]

    def __call__(self) -> Array:
        return self.solution()


class SerialSolver[InstanceT: Instance](Settings):
    """A solver that takes one instance at a time, and that Ctrl-C stops with an answer."""

    @abstractmethod
    def run(self, instance: InstanceT, seed: int = 0, budget: Budget = DEFAULT_BUDGET) -> Answer:
        """Solve one instance. Ctrl-C returns the best solution so far."""

    def solve(
        self, instances: Sequence[InstanceT], seed: int = 0, budget: Budget = DEFAULT_BUDGET
    ) -> list[Answer]:
        """Solve each instance in turn. Ctrl-C raises ``Interrupted``."""
        answers = []
        for instance in instances:
            answers.append(self.run(instance, seed, budget))
            if answers[-1].interrupted:
                raise Interrupted(answers[-1])
        return answers


class AnytimeSolver[InstanceT: Instance](SerialSolver[InstanceT]):
    """A solver that can be stopped at any time. Its fields are its parameters."""

    #: The clock keeps costs, so a maximiser reports minus each objective to it.
    maximize: ClassVar[bool] = False

    @abstractmethod
    def search(self, instance: InstanceT, rng: Stream, clock: Clock) -> Iterator[Progress]:
        """Search, yielding the best solution so far whenever the clock asks for a pause.

        The search charges all its work to the clock and reports each new best objective to
        it. It yields a first solution early, and may end when it has nothing left to try.
        Where the pauses fall must not change its course. The clock's horizon may.
        """

    def default_ticks(self, instance: InstanceT) -> int:
        """The work to spend when the budget has neither ticks nor seconds.

        About 10 ms at size 100, 1 s at 1,000 and 6 s at 100,000.
        """
        return min(1000 * max(instance.n, 30) ** 2, 3 * 10**9 + 25_000 * instance.n)

    def run(self, instance: InstanceT, seed: int = 0, budget: Budget = DEFAULT_BUDGET) -> Answer:
        start, seconds = now(), budget.seconds or math.inf
        allowed = budget.ticks or (NEVER if budget.seconds else self.default_ticks(instance))
        limit = int(min(allowed, NEVER))
        sign = -1 if self.maximize else 1
        target = -math.inf if budget.target is None else sign * budget.target
        clock = new_clock(target + TARGET_TOLERANCE * abs(budget.target or 0))
        meter = clock.meter[0]
        meter["horizon"] = limit

        trace = resume(clock, min(SLICE_TICKS, limit))
        search = self.search(instance, stream(seed), clock)
        best = next(progress for progress in search if progress is not None)
        with deferred_interrupt() as interrupt:
            while not (
                meter["ticks"] >= (end := NEVER if isinstance(best, Stopgap) else limit)
                or meter["best"] <= meter["target"]
                or (elapsed := now() - start) >= seconds
                or interrupt.is_set()
            ):
                if budget.seconds:
                    expected = (int(meter["ticks"]) + 1) * seconds / max(elapsed, 1e-6)
                    meter["horizon"] = min(expected, limit)
                trace += resume(clock, min(int(meter["ticks"]) + SLICE_TICKS, end))
                try:
                    best = best if (progress := next(search)) is None else progress
                except StopIteration:
                    break
            ticks, trace = int(meter["ticks"]), trace + resume(clock, limit)
            found = best() if callable(best) else best
        if not isinstance(found, Answer):
            found = Answer(None if found is None else found.astype(int))
        objectives = [(tick, sign * cost) for tick, cost in trace]
        return replace(found, ticks=ticks, trace=objectives, interrupted=interrupt.is_set())


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C into a flag, so that it never lands in the middle of a move."""
    interrupt = threading.Event()
    ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not ours or threading.current_thread() is not threading.main_thread():
        yield interrupt
        return

    def defer(*_: object) -> None:
        interrupt.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, defer)
    try:
        yield interrupt
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
