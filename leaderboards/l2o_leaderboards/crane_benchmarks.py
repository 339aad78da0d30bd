"""The benchmark on quay cranes. Its references are ``instance.bound``, which none can beat."""

from itertools import product

from l2o_envs.core.random import spawn_seeds
from l2o_envs.problems.cranes.generators import distributions
from l2o_envs.problems.cranes.instance import CraneInstance
from l2o_envs.problems.cranes.problem import CRANES
from l2o_leaderboards.benchmark import Benchmark
from l2o_leaderboards.splits import VALIDATION_SEED, PinnedSet, public_split

_SIZES = list(product((200, 250, 300, 2000, 2500, 3000), (4, 5, 8, 10)))


def _generated(count: int) -> list[CraneInstance]:
    """Ships of the same sizes and times."""
    seeds = spawn_seeds(VALIDATION_SEED, count).reshape(-1, 1)
    cases = zip(_SIZES[:count], seeds, strict=True)
    return [distributions(cranes)["uniform"](n, seed)[0] for (n, cranes), seed in cases]


CRANE_BENCHMARK = Benchmark(
    "cranes",
    "Jooken et al.'s 24 ships of 200 to 3,000 bays and 4 to 10 cranes, against a lower bound",
    "cranes",
    {
        "test": public_split("cranes", len(_SIZES), CRANES, "qcsp/{}.dat"),
        "validation": PinnedSet("cranes-validation", len(_SIZES), _generated),
    },
)
