"""Branch and cut on SCIP, over the edges that the root LP could not rule out."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pyscipopt import SCIP_PARAMSETTING, SCIP_RESULT, Conshdlr, Model, quicksum

from l2o_baselines.tsp.exact.cuts import Cut, Point
from l2o_baselines.tsp.exact.incumbent import TOLERANCE, Incumbent
from l2o_baselines.tsp.exact.relaxation import Core
from l2o_envs.core.random import Stream

_PARAMETERS = {
    "limits/gap": TOLERANCE / 4,
    "misc/catchctrlc": False,
    "misc/scaleobj": False,
    # SCIP sees only the degree equations, whose symmetries and dual arguments ignore subtours.
    "misc/usesymmetry": 0,
    "misc/allowstrongdualreds": False,
    # Less strong branching than the default is a little faster here.
    "branching/relpscost/maxreliable": 1,
    "branching/relpscost/initcand": 10,
    "branching/relpscost/inititer": 40,
    "conflict/enable": False,
    "presolving/maxrestarts": 0,
    "separating/maxstallroundsroot": 3,
}


def branch_and_cut(
    best: Incumbent, core: Core, rng: Stream, must_stop: Callable[[], bool], seconds: float
) -> bool:
    """Improve the best tour until it is optimal, and tell whether the search got that far."""
    model = Model()
    try:
        model.hideOutput()
        for switch in model.setPresolve, model.setHeuristics, model.setSeparating:
            switch(SCIP_PARAMSETTING.OFF)
        model.setParams(_PARAMETERS | {"limits/time": min(max(seconds, 0.0), 1e20)})
        handler = _TourHandler(best, core, rng, must_stop)
        if not handler.build(model):
            return False
        model.setObjlimit(best.cutoff)
        model.optimize()
        # "infeasible" says that no tour is below the cutoff.
        return model.getStatus() in ("optimal", "gaplimit", "infeasible")
    finally:
        model.free()


class _TourHandler(Conshdlr):  # type: ignore[misc]
    """The constraint that the chosen edges form one cycle. SCIP fixes the methods' names."""

    def __init__(
        self, best: Incumbent, core: Core, rng: Stream, must_stop: Callable[[], bool]
    ) -> None:
        self.best, self.core, self.rng, self.must_stop = best, core, rng, must_stop
        self.variables: list[Any] = []
        self.columns: list[Any] = []

    def build(self, model: Any) -> bool:
        """State the problem, and tell whether there was time to."""
        incident: list[list[Any]] = [[] for _ in self.best.tour]
        for a, b in self.core.edges.tolist():
            if self.must_stop():
                return False
            self.variables.append(model.addVar(vtype="B", obj=self.best.costs[a, b]))
            incident[a].append(self.variables[-1])
            incident[b].append(self.variables[-1])
        for variables in incident:
            model.addCons(quicksum(variables) == 2)
        # Negative priorities: only solutions that are whole and have degree 2 are checked.
        last = -2_000_000
        model.includeConshdlr(
            self, "tour", "one cycle", enfopriority=last, chckpriority=last, sepafreq=1
        )
        model.addPyCons(model.createCons(self, "tour", propagate=False))
        return True

    def conslock(self, constraint: Any, kind: Any, positive: int, negative: int) -> None:
        for variable in self.variables:
            self.model.addVarLocksType(variable, kind, positive + negative, positive + negative)

    def consinitlp(self, constraints: Any) -> dict[str, Any]:
        self.columns = [self.model.getTransformedVar(variable) for variable in self.variables]
        return {"infeasible": self._add(self.core.cuts, force=True) == SCIP_RESULT.CUTOFF}

    def conssepalp(self, *_: Any) -> dict[str, Any]:
        if self.must_stop():
            self.model.interruptSolve()
        point = self._point([column.getLPSol() for column in self.columns])
        cuts = point.subtour_cuts() + point.comb_cuts(self.rng)
        return {"result": self._add(cuts, force=False) if cuts else SCIP_RESULT.DIDNOTFIND}

    def consenfolp(self, *_: Any) -> dict[str, Any]:
        point = self._point([column.getLPSol() for column in self.columns])
        if self._accept(point):
            return {"result": SCIP_RESULT.FEASIBLE}
        return {"result": self._add(point.subtour_cuts(), force=True)}

    def consenfops(self, *_: Any) -> dict[str, Any]:
        return self.conscheck(None, None)

    def conscheck(self, constraints: Any, solution: Any, *_: Any) -> dict[str, Any]:
        point = self._point([self.model.getSolVal(solution, edge) for edge in self.variables])
        return {"result": SCIP_RESULT.FEASIBLE if self._accept(point) else SCIP_RESULT.INFEASIBLE}

    def _point(self, values: list[float]) -> Point:
        return Point(len(self.best.tour), self.core.edges, np.array(values))

    def _accept(self, point: Point) -> bool:
        self.best.offer(tour := point.tour())
        return tour is not None

    def _add(self, cuts: list[Cut], force: bool) -> Any:
        model, infeasible = self.model, False
        for cut in cuts:
            row = model.createEmptyRowUnspec(lhs=None, rhs=cut.limit, local=False)
            model.cacheRowExtensions(row)
            for edge, coefficient in cut.terms(self.core.edges):
                model.addVarToRow(row, self.columns[edge], coefficient)
            model.flushRowExtensions(row)
            infeasible |= model.addCut(row, forcecut=force)
            model.addPoolCut(row)
            model.releaseRow(row)
        return SCIP_RESULT.CUTOFF if infeasible else SCIP_RESULT.SEPARATED
