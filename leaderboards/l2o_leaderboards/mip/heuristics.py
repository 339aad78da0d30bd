"""The benchmarks on primal heuristics, scored against default SCIP on the same clock."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

from l2o_envs.envs.bnb_heuristic import BUDGET, BnBHeuristic
from l2o_envs.problems.mip.problem import MIP
from l2o_envs.solvers.mip.heuristics import DefaultHeuristics
from l2o_envs.solvers.mip.running import Solve
from l2o_envs.solvers.mip.tree_search import Control
from l2o_leaderboards.benchmark import Benchmark, Case
from l2o_leaderboards.mip.harvest import best_harvest
from l2o_leaderboards.mip.miplib import miplib, miplib_optima
from l2o_leaderboards.references import Reference, read_references, write_references
from l2o_leaderboards.splits import generated_splits

_GISP, _MIPLIB = "bnb-heuristic-gisp", "bnb-heuristic-miplib"
_MIPLIB_BUDGET = 10_000


class OwnHeuristics(BnBHeuristic):
    """SCIP's own heuristics under the environment's other settings. There is nothing to decide."""

    def control(self, case: Solve) -> Control:
        return DefaultHeuristics()


class DefaultScip(OwnHeuristics):
    """SCIP with no setting changed. It sees the program in the same order as the agents."""

    parameters: ClassVar[dict[str, Any]] = {"misc/usesymmetry": 7, "timing/enabled": True}


#: The reference lines, by the endings of their files. Scores are shares of the first.
LINES = {
    "default": ("default SCIP", DefaultScip),
    "own": ("SCIP's heuristics, environment's settings", OwnHeuristics),
}


_FORESTS = partial(MIP.generate, 100, distribution="gisp")
_HARVESTS = {split.name: split for split in generated_splits(_GISP, _FORESTS, 60, 20).values()}


def solves(name: str, limit: int | None = None) -> dict[str, Solve]:
    """The first cases of ``bnb-heuristic-miplib``, or of ``bnb-heuristic-gisp[-validation]``."""
    if name == _MIPLIB:
        programs = enumerate(miplib(list(miplib_optima())[:limit]))
        return {x.name: Solve(x, _MIPLIB_BUDGET, k, best) for k, (x, best) in programs}
    pinned: Sequence[Any] = _HARVESTS[name](limit)
    return {x.name: Solve(x.instance, BUDGET, k, x.reference) for k, x in enumerate(pinned)}


def store_heuristic_lines(name: str, watch: Callable[[str], object] = print) -> None:
    """Find and store the best known objectives and the reference lines of one of those sets."""
    if pinned := _HARVESTS.get(name):
        programs: Sequence[Any] = pinned.instances(pinned.count)
        write_references(
            name, (Reference.of(f"#{k}", x, best_harvest(x)) for k, x in enumerate(programs))
        )
    cases = solves(name)
    for ending, (label, rules) in LINES.items():
        rows = [Reference.of(key, case, rules.replay(case, [0])) for key, case in cases.items()]
        write_references(f"{name}-{ending}", rows)
        watch(f"{name}, {label}: {sum(row.objective for row in rows) / len(rows):.4f}")


def _line(name: str, ending: str, count: int) -> list[float]:
    return [row.objective for row in read_references(f"{name}-{ending}")[:count]]


def _cases(name: str, limit: int | None) -> list[Case]:
    cases = solves(name, limit)
    pairs = zip(cases.items(), _line(name, "default", len(cases)), strict=True)
    return [Case(key, case, baseline=default, group=name) for (key, case), default in pairs]


def _lines(cases: Sequence[Case]) -> Mapping[str, Sequence[float]]:
    name = cases[0].group
    return {label: _line(name, ending, len(cases)) for ending, (label, _) in LINES.items()}


def _benchmark(name: str, summary: str, **splits: str) -> Benchmark:
    return Benchmark(
        name,
        f"the primal integral over default SCIP's, {summary}",
        BnBHeuristic.problem.name,
        {split: partial(_cases, cases) for split, cases in splits.items()},
        environment="l2o/BnBHeuristic-v0",
        lines=_lines,
        slow=True,
        rests_on=("pyscipopt",),
    )


HEURISTIC_BENCHMARKS = (
    _benchmark(_GISP, "on 60 forests of 100 parcels", test=_GISP, validation=f"{_GISP}-validation"),
    _benchmark(_MIPLIB, "on 25 small programs of MIPLIB", test=_MIPLIB),
)
