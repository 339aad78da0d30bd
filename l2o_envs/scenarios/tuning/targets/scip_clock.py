"""Running SCIP on a work clock whose unit is the simplex iteration.

Iterations alone would make cuts and sub-MIPs free, and tuning would exploit that. So these have
fixed charges, rounded from a regression of CPU time on the counts over random configurations.
"""

import json
import math
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

from pyscipopt import SCIP_EVENTTYPE, SCIP_STAGE, Eventhdlr, Model

from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.solvers.anytime import deferred_interrupt

START = 1000
_PER_EVENT = {
    SCIP_EVENTTYPE.PRESOLVEROUND: 15,
    SCIP_EVENTTYPE.NODEFOCUSED: 8,
    SCIP_EVENTTYPE.ROWADDEDLP: 10,
    SCIP_EVENTTYPE.FIRSTLPSOLVED: 0,
    SCIP_EVENTTYPE.LPSOLVED: 0,
}
#: By the table of SCIP's statistics that counts the calls. The heuristics all solve sub-MIPs.
_PER_CALL = {
    "separator": {"aggregation": 40, "gomory": 100, "zerohalf": 10, "rapidlearning": 500},
    "heuristics": {
        **dict.fromkeys(["alns", "crossover", "dins", "dks", "mutation", "proximity"], 500),
        **dict.fromkeys(["rens", "repair", "rins", "scheduler", "zeroobj"], 500),
        **dict.fromkeys(["gins", "localbranching", "lpface", "trustregion"], 5000),
    },
}
#: Statistics are slow to read. They are read after so much other work, and whenever it has doubled.
_FIRST_READING = 5000
_PROVEN = "optimal", "infeasible", "unbounded", "inforunbd"
_LARGEST_LIMIT = 2**31 - 1


class Clock(Eventhdlr):  # type: ignore[misc]
    """Counts a model's work, and interrupts it once that is above the cap.

    The count never falls and never runs ahead of the truth, so a run that is interrupted would
    have ended above the cap too.
    """

    def __init__(self, cap: float, interrupt: Event) -> None:
        self.cap, self.interrupt, self.next_reading = cap, interrupt, _FIRST_READING
        self.events, self.iterations, self.calls = START, 0, 0

    @property
    def work(self) -> int:
        """The work up to the last event."""
        return self.events + self.iterations + self.calls

    def eventinit(self) -> None:
        for kind in _PER_EVENT:
            self.model.catchEvent(kind, self)

    def eventexec(self, event: Any) -> None:
        self.events += _PER_EVENT[kind := event.getType()]
        if self.model.getStage() == SCIP_STAGE.SOLVING:
            self.count_iterations()
        if kind == SCIP_EVENTTYPE.NODEFOCUSED and self.work - self.calls >= self.next_reading:
            self.next_reading *= 2
            self.count_calls()
        if self.work > self.cap or self.interrupt.is_set():
            self.model.interruptSolve()

    def count_iterations(self) -> None:
        """Catch up with the simplex iterations. SCIP counts those of strong branching apart."""
        self.iterations = self.model.getNLPIterations() + self.model.getNStrongbranchLPIterations()

    def count_calls(self) -> None:
        """Catch up with the separators and heuristics, which PySCIPOpt reports only in a file."""
        with TemporaryDirectory() as folder:
            self.model.writeStatisticsJson(str(path := Path(folder, "statistics.json")))
            tables = json.loads(path.read_text(errors="replace"))
        self.calls = sum(
            charge * tables.get(table, {}).get("plugins", {}).get(plugin, {}).get("calls", 0)
            for table, charges in _PER_CALL.items()
            for plugin, charge in charges.items()
        )


def solve(model: Model, cap: float = math.inf) -> Outcome:
    """Solve a model, or stop soon after the cap. The work is all that was done, even beyond it."""
    model.setParams({"misc/catchctrlc": False, "timing/enabled": False})
    if cap < _LARGEST_LIMIT:  # there are no events within one LP
        model.setParam("lp/iterlim", math.ceil(cap))
    with deferred_interrupt() as interrupt:
        model.includeEventhdlr(clock := Clock(cap, interrupt), "work", "counts the work")
        try:
            model.optimize()
            status = model.getStatus()
        except Exception as error:  # PySCIPOpt has no class of its own, even for a failed LP
            status = str(error)
    if interrupt.is_set():
        raise KeyboardInterrupt
    if status not in _PROVEN:
        return Outcome(math.inf, clock.work, f"SCIP stopped early: {status}")
    clock.count_iterations()
    clock.count_calls()
    return Outcome(clock.work, clock.work)
