"""The benchmarks on finding a feasible point. Every program is generated around a solution."""

from functools import cache, partial

from l2o_envs.envs.feasibility_pump import BUDGET, Pumping
from l2o_envs.problems.mip.problem import MIP
from l2o_leaderboards.benchmark import Benchmark, Case
from l2o_leaderboards.splits import TEST_SEED, VALIDATION_SEED

#: Each split's seed and number of programs.
_SPLITS = {"test": (TEST_SEED, 200), "validation": (VALIDATION_SEED, 50)}


@cache
def _cases(family: str, n: int, split: str, limit: int | None) -> list[Case]:
    seed, count = _SPLITS[split]
    programs = MIP.generate(n, min(limit or count, count), family, seed)
    return [Case(f"#{index}", Pumping(program)) for index, program in enumerate(programs)]


def _benchmark(name: str, family: str, n: int, programs: str) -> Benchmark:
    return Benchmark(
        name,
        f"the share of {_SPLITS['test'][1]} {programs} left unsolved by {BUDGET} projections",
        "pump",
        {split: partial(_cases, family, n, split) for split in _SPLITS},
        environment="l2o/FeasibilityPump-v0",
        failure=BUDGET + 1,
    )


PUMP_BENCHMARKS = (
    _benchmark("pump-gap", "tight-assignment", 50, "assignment problems with 50 jobs"),
    _benchmark("pump-stochastic", "stochastic", 20, "stochastic programs with 20 scenarios"),
    _benchmark("pump-sat", "sat", 75, "satisfiable formulas with 75 variables"),
)
