"""The benchmark on branching, and SCIP's own rules as what it compares with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

from l2o_envs.envs.bnb_branching import BnBBranching
from l2o_envs.problems.mip.problem import MIP
from l2o_envs.solvers.mip.running import Solve
from l2o_envs.solvers.mip.tree_search import Control, Decide, TreeSearch
from l2o_leaderboards.benchmark import Benchmark, Case
from l2o_leaderboards.references import Reference, read_references, write_references
from l2o_leaderboards.splits import TEST_SEED, VALIDATION_SEED, PinnedSet

NAME = "bnb-branching-setcover"
#: A hundred times what pseudocost branching takes, so that only a very poor rule is cut off.
_SETS, _BUDGET = 800, 1_000_000


@dataclass(frozen=True)
class _OwnRule(Control):
    """Puts one of SCIP's rules first, and asks nothing."""

    rule: str

    def install(self, search: TreeSearch, decide: Decide) -> None:
        search.model.setParam(f"branching/{self.rule}/priority", 10**6)


def scip_nodes(case: Solve, rule: str) -> float:
    """The objective of one of SCIP's own branching rules, with all else as in the environment."""

    class Unattended(BnBBranching):
        def control(self, case: Solve) -> Control:
            return _OwnRule(rule)

    return Unattended.replay(case, [0])


def _solves(seed: int, count: int) -> list[Solve]:
    return [Solve(program, _BUDGET) for program in MIP.generate(_SETS, count, "set-cover", seed)]


#: Each split is stored with the nodes of pscost, and the test split with those of relpscost too.
_TEST = PinnedSet(f"{NAME}-pscost", 50, partial(_solves, TEST_SEED))
_VALIDATION = PinnedSet(f"{NAME}-validation-pscost", 20, partial(_solves, VALIDATION_SEED))
_RELIABILITY = f"{NAME}-relpscost"


def _cases(pinned: PinnedSet, limit: int | None) -> list[Case]:
    return [Case(case.name, case.instance, baseline=case.reference) for case in pinned(limit)]


def _lines(cases: Sequence[Case]) -> Mapping[str, Sequence[float]]:
    default = {row.name: row.objective for row in read_references(_RELIABILITY)}
    return {
        "SCIP's pscost": [cast(float, case.baseline) for case in cases],
        "SCIP's default, relpscost": [default[case.name] for case in cases],
    }


def store_branching_lines() -> None:
    """Run SCIP's own rules again."""
    for name, pinned, rule in (
        (_VALIDATION.name, _VALIDATION, "pscost"),
        (_TEST.name, _TEST, "pscost"),
        (_RELIABILITY, _TEST, "relpscost"),
    ):
        solves = enumerate(cast(list[Solve], pinned.instances(pinned.count)))
        write_references(name, [Reference.of(f"#{k}", x, scip_nodes(x, rule)) for k, x in solves])


BRANCHING_BENCHMARK = Benchmark(
    NAME,
    f"nodes over those of SCIP's pseudocost rule, on {_TEST.count} set covers of 400 by {_SETS}",
    "branching",
    {"test": partial(_cases, _TEST), "validation": partial(_cases, _VALIDATION)},
    environment="l2o/BnBBranching-v0",
    lines=_lines,
    slow=True,
    rests_on=("pyscipopt",),
)
