"""SCIP as a target: its work to prove a mixed-integer program optimal or infeasible."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyscipopt

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError, choose
from l2o_envs.problems.mip.instance import MIPInstance
from l2o_envs.problems.mip.problem import MIP
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.sources import Options, Split
from l2o_envs.scenarios.tuning.space import Space, Values
from l2o_envs.scenarios.tuning.target import Target
from l2o_envs.scenarios.tuning.targets.instances import chosen_split, described
from l2o_envs.solvers.mip.parameters import ScipParameters
from l2o_envs.solvers.mip.scip import PROVEN, Scip
from l2o_envs.solvers.parameters import configuration_space

#: For each family, an n at which the default configuration needs a tenth of a second or so.
SIZES = {
    "set-cover": 150,
    "gisp": 45,
    "auction": 120,
    "facility-location": 10,
    "service-placement": 20,
    "assignment": 25,
    "tight-assignment": 20,
    "stochastic": 6,
    "sat": 100,
}
#: Unless it is given, the cutoff is ``MARGIN`` times the longest of so many runs of the default.
PILOTS, MARGIN = 5, 4
#: Those runs are given up after this much work, which is minutes or more.
PILOT_CAP = 1e7
#: The budget, in cutoffs.
CUTOFFS = 20
#: Fewer test instances than this get several seeds each.
_TEST_RUNS = 10


def scip(options: Options) -> Target:
    """SCIP on generated programs, or on MPS and LP files."""
    family = options.distribution or next(iter(SIZES))
    split = chosen_split(MIP, options, family, choose("distribution", family, SIZES))
    cutoff = options.cutoff or _cutoff(split)
    return Target(
        "mip-scip",
        Space(configuration_space(ScipParameters)),
        perform,
        *split,
        cutoff,
        budget=CUTOFFS * cutoff,
        unit="iterations",
        test_seeds=math.ceil(_TEST_RUNS / len(split.test)),
        load_features=partial(described, features_of, split.instances, split.training),
        describe=partial(described, features_of, split.instances),
        version=" ".join([pyscipopt.__version__, *(program.digest for program in split.instances)]),
    )


def solver_of(values: Values) -> Scip:
    """The solver that a configuration stands for."""
    return Scip.model_validate(values)


def perform(values: Values, program: MIPInstance, seed: int, cap: float) -> Outcome:
    """Solve a program to a proof. A solution is checked."""
    found = solver_of(values).attempt(program, seed, cap)
    if found.interrupted:
        raise KeyboardInterrupt
    if found.fault or found.status not in PROVEN:
        cause = found.fault or f"SCIP stopped early: {found.status}"
        return Outcome(math.inf, found.work, cause).under(cap)
    return Outcome(found.work, found.work).under(cap)


def features_of(programs: Sequence[MIPInstance]) -> Floats:
    """The logarithms of the rows, the nonzeros, and the binary, integer and other variables."""
    return np.log1p(list(map(_counts, programs)))


def _counts(program: MIPInstance) -> list[int]:
    binary, integer = program.binary.sum(), program.integer.sum()
    return [program.m, program.matrix.nnz, binary, integer - binary, program.n - integer]


def _cutoff(split: Split) -> float:
    longest = 0.0
    for index in split.training[:PILOTS]:
        if not (outcome := perform({}, split.instances[index], 0, PILOT_CAP)).finished:
            cause = outcome.failure or f"SCIP needs over {PILOT_CAP:,.0f} iterations"
            raise InputError(f"{split.names[index]}: {cause}; give a cutoff")
        longest = max(longest, outcome.work)
    return float(f"{MARGIN * longest:.2g}")
