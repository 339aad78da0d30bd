"""SCIP (Achterberg, 2009) as a solver of programs, every solution of which we check.

It runs in a thread. Within one LP or sub-MIP it hears of nothing, so after Ctrl-C or at the time
limit it is waited for only a moment, and otherwise left to end by itself.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from threading import Event, Thread
from typing import Any

import numpy as np
from pyscipopt import SCIP_EVENTTYPE, Model

from l2o_envs.core.agents import DEFAULT_BUDGET, Answer, Budget
from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError
from l2o_envs.problems.mip.conversion import AbandonedError, to_model
from l2o_envs.problems.mip.instance import INFINITY, MIPInstance, objective, violation
from l2o_envs.problems.mip.problem import MIP
from l2o_envs.solvers.anytime import SerialSolver, deferred_interrupt
from l2o_envs.solvers.mip.parameters import ScipParameters
from l2o_envs.solvers.mip.work_clock import WorkClock
from l2o_envs.solvers.side_by_side import GLANCE

#: The statuses that come with a proof. The last is "infeasible or unbounded".
PROVEN = "optimal", "infeasible", "unbounded", "inforunbd"
#: The ticks of an iteration, and those for each nonzero on top: rounded from CPU times on MIPLIB.
_ITERATION_TICKS, _NONZERO_TICKS = 20_000, 3
_PATIENCE_SECONDS = 1.0
#: A continuous value this close to a whole number is taken for it.
_NOISE = 1e-9


@dataclass
class Findings:
    """What a solve has come to so far.

    Attributes
    ----------
    solution, trace
        The best solution that passes our check, and the work and the objective of each such.
    fault
        What is wrong with SCIP's best solution, or why SCIP failed.
    """

    status: str = "unknown"
    work: int = 0
    solution: Floats | None = None
    trace: list[tuple[int, float]] = field(default_factory=list)
    bound: float | None = None
    fault: str = ""
    interrupted: bool = False
    error: BaseException | None = None


class Scip(ScipParameters, SerialSolver[MIPInstance]):
    """SCIP's branch and cut. Without a budget it runs until it has a proof."""

    def run(self, instance: MIPInstance, seed: int = 0, budget: Budget = DEFAULT_BUDGET) -> Answer:
        program = MIP.instance(instance)
        price = _ITERATION_TICKS + _NONZERO_TICKS * program.matrix.nnz
        cap = budget.ticks and budget.ticks / price
        deadline = time.monotonic() + (budget.seconds or math.inf)
        found = self.attempt(program, seed, cap, deadline, budget.target)
        if found.status == "inforunbd":  # so it is unbounded if it has any solution
            costless = replace(program, costs=np.zeros(program.n))
            second = self.attempt(costless, seed, cap and max(cap - found.work, 1), deadline)
            status = "unbounded" if second.solution is not None else second.status
            found = replace(second, status=status, work=found.work + second.work, bound=None)
        ticks, interrupted = found.work * price, found.interrupted
        if found.status == "unbounded":
            return Answer(None, ticks=ticks, interrupted=interrupted, unbounded=True)
        if found.fault and found.solution is None:
            raise InputError(f"{found.fault}; the program's numbers may need scaling")
        return Answer(
            found.solution,
            optimal=found.status == "optimal" and not found.fault,
            ticks=ticks,
            trace=[(work * price, value) for work, value in found.trace],
            interrupted=interrupted,
            infeasible=found.status == "infeasible",
            bound=found.bound,
        )

    def attempt(
        self,
        program: MIPInstance,
        seed: int,
        cap: float | None = None,
        deadline: float = math.inf,
        target: float | None = None,
    ) -> Findings:
        """Solve, or stop soon after the cap on the work. With a cap, the result is repeatable."""
        found, stop = Findings(), Event()

        def solve() -> None:
            try:
                with suppress(AbandonedError), _model_of(program, stop) as (model, variables):
                    self.apply(model)
                    model.setParams(_limits(seed, cap, deadline, target))
                    watch = _Watch(model, math.inf if cap is None else cap, stop)
                    watch.follow(program, variables, found, self.equip(model, seed))
            except BaseException as error:
                found.error = error

        interrupted = _run_aside(solve, stop, deadline)
        if found.error is not None:
            raise found.error
        return replace(found, trace=list(found.trace), interrupted=interrupted)

    def equip(self, model: Model, seed: int) -> Callable[[], None]:
        """Add plugins to a model, and return what raises their errors after the solve."""
        return lambda: None


class _Watch(WorkClock):
    """Keeps the findings up to date, so that another thread need not ask SCIP."""

    def follow(
        self, program: MIPInstance, variables: list[Any], found: Findings, check: Callable[[], None]
    ) -> None:
        self.program, self.variables, self.found = program, variables, found
        try:
            self.run()
        except Exception as error:  # PySCIPOpt has no class of its own, even for a failed LP
            found.fault = f"SCIP failed: {error}"
            return
        check()
        if (status := self.model.getStatus()) in PROVEN:
            self.count_calls()
        self.note_progress()
        found.status = status

    def eventexec(self, event: Any) -> None:
        super().eventexec(event)
        if (kind := event.getType()) == SCIP_EVENTTYPE.BESTSOLFOUND:
            self.note_solution()
        if kind in (SCIP_EVENTTYPE.BESTSOLFOUND, SCIP_EVENTTYPE.NODEFOCUSED):
            self.note_progress()

    def note_progress(self) -> None:
        bound = self.model.getDualbound()
        self.found.work, self.found.bound = self.work, bound if abs(bound) < INFINITY else None

    def note_solution(self) -> None:
        best, program = self.model.getBestSol(), self.program
        exact = np.array([best[variable] for variable in self.variables])
        whole = program.integer | (np.abs(exact - np.rint(exact)) < _NOISE)
        for values in np.where(whole, np.rint(exact), exact) + 0.0, exact:
            if not (fault := violation(program, values)):
                self.found.solution, self.found.fault = values, ""
                self.found.trace.append((self.work, objective(program, values)))
                return
        self.found.fault = f"in SCIP's solution, {fault}"


def _run_aside(work: Callable[[], None], stop: Event, deadline: float) -> bool:
    """Run work in a thread, which ``stop`` asks to end. Return whether Ctrl-C was pressed."""
    with deferred_interrupt() as interrupt:
        try:
            (worker := Thread(target=work, daemon=True)).start()
            while worker.is_alive() and not interrupt.is_set() and time.monotonic() < deadline:
                worker.join(GLANCE)
        finally:
            stop.set()
        worker.join(_PATIENCE_SECONDS)
    return interrupt.is_set()


@contextmanager
def _model_of(program: MIPInstance, stop: Event) -> Iterator[tuple[Model, list[Any]]]:
    model, variables = to_model(program, stop)
    try:
        yield model, variables
    finally:
        model.free()


def _limits(seed: int, cap: float | None, deadline: float, target: float | None) -> dict[str, Any]:
    """SCIP's parameters for a budget. The seed permutes the variables and the rows."""
    limits: dict[str, Any] = {
        "randomization/permutevars": True,
        "randomization/permutationseed": seed % (2**31 - 1) + 1,  # 0 permutes nothing
        "timing/enabled": deadline < math.inf,
        "limits/time": min(max(deadline - time.monotonic(), 0), INFINITY),
    }
    if cap is not None:  # with symmetry handling, two solves may take different courses
        limits["misc/usesymmetry"] = 0
    if target is not None:
        limits["limits/primal"] = float(np.clip(target, -INFINITY / 10, INFINITY / 10))
    return limits
