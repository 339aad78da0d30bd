"""Running one of SCIP's own primal heuristics at a node, on request.

SCIP calls its heuristics by priority. One plugin of ours stands just before the controlled ones
and switches on the one that is asked for. Another stands just behind them, switches it off and
notes what it did. So it sees the very LP that the agent saw, and no other of them runs.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from pyscipopt import SCIP_HEURTIMING, SCIP_LPSOLSTAT, SCIP_RESULT, SCIP_SOLORIGIN, Heur, Model

from l2o_envs.core.arrays import Array, Observation
from l2o_envs.solvers.mip.heuristic_features import NodeFeatures, squashed
from l2o_envs.solvers.mip.sub_mips import SubMipMeter
from l2o_envs.solvers.mip.tree_search import Control, Decide, TreeSearch

_DIVE = {
    "maxlpiterofs": 2**30,
    **dict.fromkeys(["maxdiveubquot", "maxdiveubquotnosol"], 0.0),
}
_SUB_MIP = {"nodesofs": 2**30, "minnodes": 1, "maxnodes": 50, "minfixingrate": 0.0}
#: Action k runs the k-th of these. The parameters lift the limits by which it might decline.
HEURISTICS: dict[str, dict[str, Any]] = {
    "coefdiving": _DIVE,
    "fracdiving": _DIVE,
    "pscostdiving": _DIVE,
    "veclendiving": _DIVE,
    "linesearchdiving": _DIVE,
    "distributiondiving": _DIVE,
    "actconsdiving": _DIVE,
    "farkasdiving": _DIVE | {"rootsuccess": False, "objdynamism": 0.0},
    "guideddiving": _DIVE,
    "feaspump": {"maxlpiterofs": 2**30, "maxsols": -1, "beforecuts": False},
    "rens": _SUB_MIP,
    "rins": _SUB_MIP | {"nwaitingnodes": 0},
}
ACTIONS = ("none", *HEURISTICS)
#: SCIP's other heuristics that dive or solve sub-MIPs in the tree, and are on by default.
SWITCHED_OFF = (
    "adaptivediving",
    "conflictdiving",
    "objpscostdiving",
    "rootsoldiving",
    "alns",
    "crossover",
    "gins",
    "lpface",
)
#: What is counted for each heuristic: ``idle`` in decisions since its last call, and ``failures``
#: in calls since its last success, which is a new incumbent.
RECORD_FIELDS = "calls", "successes", "work", "idle", "failures"
RECORD = np.dtype([(name, float) for name in RECORD_FIELDS])
#: What is counted for the solve: ``stalled`` is the work since the last new incumbent.
PROGRESS = "depth", "decisions", "work", "incumbents", "stalled"
_ALL = np.ones(len(ACTIONS), np.int8)
_PRIORITY = 10**8
_TIMING = SCIP_HEURTIMING.AFTERLPLOOP


class HeuristicControl(Control):
    """Asks once at each node whose LP is solved and fractional, before SCIP branches."""

    def install(self, search: TreeSearch, decide: Decide) -> None:
        self.search, self.decide, self.meter = search, decide, SubMipMeter(search)
        self.configure(model := search.model)
        for name, plugin, priority in (
            ("l2o-choose", _Chooser(self), _PRIORITY + 1),
            ("l2o-note", _Hook(search, self.note), _PRIORITY - 1),
        ):
            model.includeHeur(plugin, name, "runs what is asked", "?", priority, timingmask=_TIMING)

    @staticmethod
    def configure(model: Model) -> None:
        """Keep SCIP from running a dive or a sub-MIP unasked, and from declining one."""
        for name in SWITCHED_OFF:
            model.setParam(f"heuristics/{name}/freq", -1)
        for name, own in HEURISTICS.items():
            shared = {"priority": _PRIORITY, "freq": -1, "freqofs": 0, "maxdepth": -1}
            model.setParams({f"heuristics/{name}/{k}": v for k, v in (shared | own).items()})

    def begin(self) -> None:
        """A solve starts."""
        self.record = np.zeros(len(HEURISTICS), RECORD)
        self._table = self.record.view(float).reshape(len(HEURISTICS), -1)
        self._idle = self.record["idle"]
        self._decisions, self._node, self._running = 0, -1, 0
        self.restart()

    def restart(self) -> None:
        """A tree starts, of a program that may have been presolved further."""
        self._features: NodeFeatures | None = None

    def choose(self) -> None:
        """Ask, if there is something to decide, and switch on what is asked for."""
        search, model = self.search, self.search.model
        self.note()  # SCIP skips that if it is interrupted, and it may be told to go on
        if model.getNTotalNodes() == self._node or not self._is_open():
            return
        self._node = model.getNTotalNodes()
        self._running = self.decide(self.observation())
        self._decisions += 1
        self._idle += 1
        if self._running:
            self._before = search.work, len(search.trace)
            self._switch(on=True)

    def note(self) -> None:
        """Switch off the heuristic that has just run, and add to its record."""
        if not self._running:
            return
        self._switch(on=False)
        row, (work, incumbents) = self.record[self._running - 1], self._before
        success, self._running = len(self.search.trace) > incumbents, 0
        row["calls"] += 1
        row["successes"] += success
        row["work"] += self.search.work - work
        row["idle"], row["failures"] = 0, 0 if success else row["failures"] + 1

    def _switch(self, *, on: bool) -> None:
        # The frequency goes with the timing, because a sub-MIP inherits only the frequency.
        model, name = self.search.model, ACTIONS[self._running]
        model.setIntParam(f"heuristics/{name}/freq", 1 if on else -1)
        model.setHeurTiming(name, _TIMING if on else 0)

    def _is_open(self) -> bool:
        model = self.search.model
        return bool(
            model.getLPSolstat() == SCIP_LPSOLSTAT.OPTIMAL
            and model.isLPSolBasic()
            and model.getNLPBranchCands()
            and model.isLT(model.getLPObjVal(), model.getCutoffbound())
        )

    def observation(self) -> Observation:
        """What the agent sees of the node."""
        search, model = self.search, self.search.model
        self._features = self._features or NodeFeatures(model)
        node, fractional = self._features.describe()
        work, trace = search.work, search.trace
        stalled = work - trace[-1][0] if trace else work
        progress = model.getDepth(), self._decisions, work, len(trace), stalled
        return {
            "node": node,
            "fractional": fractional,
            "record": squashed(self._table),
            "progress": squashed(np.array(progress, float)),
            "budget_used": np.array([work / search.budget], np.float32),
            "action_mask": self._mask(),
        }

    def _mask(self) -> Array:
        model, mask = self.search.model, _ALL.copy()
        if not model.getNSols() or model.getBestSol().getOrigin() == SCIP_SOLORIGIN.ORIGINAL:
            mask[ACTIONS.index("guideddiving")] = mask[ACTIONS.index("rins")] = 0
        if model.getDepth() == 0 and self.record["calls"][(pump := ACTIONS.index("feaspump")) - 1]:
            mask[pump] = 0  # after a restart, it declines the root
        return mask


class _Hook(Heur):  # type: ignore[misc]
    """A heuristic that only calls a function."""

    def __init__(self, search: TreeSearch, call: Callable[[], None]) -> None:
        self.search, self.call = search, call

    def heurexec(self, heurtiming: int, nodeinfeasible: bool) -> dict[str, int]:
        if not nodeinfeasible:
            self.search.guarded(self.call, None)
        return {"result": SCIP_RESULT.DIDNOTRUN}


class _Chooser(_Hook):
    """It also tells the control when a solve or a tree starts."""

    def __init__(self, control: HeuristicControl) -> None:
        super().__init__(control.search, control.choose)
        self.control = control

    def heurinit(self) -> None:
        self.control.begin()

    def heurinitsol(self) -> None:
        self.control.restart()


class DefaultHeuristics(Control):
    """Decides nothing, and leaves SCIP's heuristics as they are, but on the same clock."""

    def install(self, search: TreeSearch, decide: Decide) -> None:
        self.meter = SubMipMeter(search)
