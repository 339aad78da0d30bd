"""A parallel portfolio (Gomes and Selman, 2001): solvers run side by side, each in a process.

The members never see a signal. This process hears Ctrl-C and SIGTERM, and asks them to stop through
their pipes. So it is all the same whether a signal goes to the process or to its whole group.
"""

import _thread
import ctypes
import math
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import Any, cast

import numpy as np
from numba.core.compiler_lock import global_compiler_lock

from l2o_envs.core.agents import DEFAULT_BUDGET, Answer, Budget, Interrupted
from l2o_envs.core.errors import InputError
from l2o_envs.problems import problem_of
from l2o_envs.solvers.anytime import AnytimeSolver, SerialSolver, deferred_interrupt

#: The seconds between two looks at the time and the signals.
GLANCE = 0.02
_SIGNALS = {signal.SIGINT, signal.SIGTERM}
_PR_SET_PDEATHSIG = 1
#: A fork has the imports, the instance and the kernels already. It is only safe on Linux.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
_WARM_UP_SIZE, _WARM_UP_TICKS = 30, 3e6

if hasattr(os, "register_at_fork"):
    # Forked while another thread compiles or loads a kernel, a member would wait for it for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


class SideBySide(SerialSolver[Any]):
    """The first member to reach the target or a proof stops the others. Else the best one wins.

    Each has the whole budget, and a seed of its own.

    Attributes
    ----------
    members
        Solvers that Ctrl-C stops with an answer, or that only answer at their end, by ``decide``.
        Those are killed when the time is up.
    select
        Gives the number of the only member to run on an instance.
    """

    members: tuple[Any, ...]
    select: Callable[[Any], int] | None = None

    def run(self, instance: Any, seed: int = 0, budget: Budget = DEFAULT_BUDGET) -> Answer:
        instance = problem_of(instance).instance(instance)
        slots = [self.select(instance)] if self.select else range(len(self.members))
        seeds = member_seeds(seed, len(self.members))
        members = {slot: self.members[slot] for slot in slots}
        _warm_up(list(members.values()), instance)
        with stop_signal() as stop, ExitStack() as stack:
            running = {
                stack.enter_context(_process(member, instance, seeds[slot], budget)): slot
                for slot, member in members.items()
            }
            answers = self._gather(running, partial(_rank, instance, budget), budget, stop)
        best = min(answers, key=lambda answer: (_rank(instance, budget, answer), answer.member))
        winner = best.member if best.solution is not None or _is_hopeless(best) else None
        return replace(best, member=winner, interrupted=stop.is_set())

    def _gather(
        self,
        running: dict[Connection, int],
        rank: Callable[[Answer], tuple[bool, float]],
        budget: Budget,
        stop: threading.Event,
    ) -> list[Answer]:
        """The members' answers, up to the first that ends the search."""
        deadline, asked = time.monotonic() + (budget.seconds or math.inf), False
        anytime = {line for line, k in running.items() if not hasattr(self.members[k], "decide")}
        answers, waiting, faults = [], set(running), []
        while waiting:
            for line in cast(list[Connection], wait(waiting, GLANCE)):
                waiting.remove(line)
                if isinstance(reply := _reply(line), Exception):
                    faults.append(reply)
                    continue
                answers.append(replace(reply, member=running[line]))
                if not rank(reply)[0]:
                    return answers
            if stop.is_set() or time.monotonic() >= deadline:
                waiting &= anytime  # which keep their own time
            if stop.is_set() and not asked:
                asked = True
                for line in waiting:
                    with suppress(OSError):
                        line.send(None)
        if len(faults) == len(running):
            raise faults[0]
        return answers or [Answer(None)]


def member_seeds(seed: int, count: int) -> list[int]:
    """Distinct seeds that any program takes. The first is the given one, if that is below 2**31."""
    stride = int(np.random.SeedSequence(seed).generate_state(1)[0]) | 1
    return [(seed + slot * stride) % 2**31 for slot in range(count)]


@contextmanager
def stop_signal() -> Iterator[threading.Event]:
    """Turn SIGTERM and the first Ctrl-C into a flag."""
    with deferred_interrupt() as stop, ExitStack() as stack:
        main = threading.current_thread() is threading.main_thread()
        if main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            signal.signal(signal.SIGTERM, lambda *_: stop.set())
            stack.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
        yield stop


def _rank(instance: Any, budget: Budget, answer: Answer) -> tuple[bool, float]:
    """Whether others might yet do better, and the objective. Lower is better in both."""
    if answer.solution is None:
        return not _is_hopeless(answer), math.inf
    problem, target = problem_of(instance), budget.target
    objective = problem.objective(instance, answer.solution)
    reached = target is not None and problem.reaches(instance, objective, target)
    return not (answer.optimal or reached), problem.sign(instance) * objective


def _is_hopeless(answer: Answer) -> bool:
    """Whether it proves that there is no best solution."""
    return answer.infeasible or answer.unbounded


def _warm_up(members: Sequence[Any], instance: Any) -> None:
    """Load or compile the kernels once, and not in every fork."""
    anytime = [member for member in members if isinstance(member, AnytimeSolver)]
    if len(anytime) > 1 and _CONTEXT.get_start_method() == "fork":
        small = problem_of(instance).generate(_WARM_UP_SIZE, 1)
        try:
            for member in anytime:
                member.solve(small, budget=Budget(_WARM_UP_TICKS))
        except Interrupted:  # its answer is for another instance
            raise KeyboardInterrupt from None


def _reply(line: Connection) -> Answer | Exception:
    try:
        reply: Answer | Exception = line.recv()
    except EOFError, OSError:
        return InputError("the solver's process ended without an answer; it may lack memory")
    return reply


@contextmanager
def _process(member: Any, instance: Any, seed: int, budget: Budget) -> Iterator[Connection]:
    """Start a member, and kill it at the end."""
    run = partial(getattr(member, "decide", None) or member.run, instance, seed, budget)
    ours, theirs = _CONTEXT.Pipe()
    process = _CONTEXT.Process(target=_serve, args=(run, theirs, os.getpid()), daemon=True)
    with ours:
        with theirs, _signals_blocked():
            process.start()
        try:
            yield ours
        finally:
            process.kill()
            process.join()


@contextmanager
def _signals_blocked() -> Iterator[None]:
    """A process that is started meanwhile keeps them blocked for good."""
    with ExitStack() as stack:
        if hasattr(signal, "pthread_sigmask"):
            before = signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _serve(run: Callable[[], Answer], line: Connection, parent: int) -> None:
    if sys.platform == "linux":  # native code may keep the listener from ever running
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:
            return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    reply: Answer | Exception = Answer(None)
    try:
        threading.Thread(target=_listen, args=(line,), daemon=True).start()
        reply = run()
    except KeyboardInterrupt:
        pass
    except Exception as error:
        reply = error
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    line.send(reply)


def _listen(line: Connection) -> None:
    """Any word from the parent is a Ctrl-C, and its death is this process's too."""
    with suppress(EOFError, OSError):
        while True:
            line.recv()
            _thread.interrupt_main()
    os._exit(1)
