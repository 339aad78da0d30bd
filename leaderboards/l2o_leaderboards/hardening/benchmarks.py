"""The benchmarks on hard instances: independent episodes, each from one uniform instance.

An objective counts as a multiple of the mean hardness of uniform instances. That of one start
would be noise, so the references file has the hardness of several hundred others.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from statistics import fmean
from typing import Any, cast

import l2o_zoo
from l2o_envs.core.agents import DEFAULT_BUDGET, Budget
from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.editing import editor_of
from l2o_envs.scenarios.hardening.case import Hardening
from l2o_envs.scenarios.hardening.opponents import Solving
from l2o_envs.scenarios.hardening.setup import load_yardstick
from l2o_envs.scenarios.hardening.yardstick import Yardstick
from l2o_leaderboards.benchmark import Benchmark, Case
from l2o_leaderboards.references import Reference, read_references

CITIES, ITEMS = 50, 30
_SEEDS = {"test": 7101, "validation": 7102, "uniform": 7103}

_load_once = cache(l2o_zoo.load)


@dataclass(frozen=True)
class ZooSolver:
    """A model that is loaded when it first runs, and is known by its weights and settings."""

    name: str

    @property
    def loaded_as(self) -> tuple[str, Mapping[str, Any]]:
        card = l2o_zoo.describe(self.name)
        return card.sha256, card.settings

    def solve(
        self, instances: Sequence[Any], seed: int = 0, budget: Budget = DEFAULT_BUDGET
    ) -> Any:
        """Let the model solve them."""
        return cast(Any, _load_once(self.name)).solve(instances, seed, budget)


@dataclass(frozen=True)
class Contest:
    """A benchmark's yardstick, which is made on first use, its episodes and the steps of each."""

    name: str
    summary: str
    yardstick: Callable[[], Yardstick]
    episodes: int
    steps: int
    rests_on: tuple[str, ...] = ()
    n: int = CITIES
    parts: str = "cities"

    def benchmark(self) -> Benchmark:
        """Its row of the catalog."""
        size = f"{self.n} {self.parts}"
        return Benchmark(
            self.name,
            f"{self.summary}, in {self.episodes} episodes of {self.steps} steps on {size}",
            "generation",
            {split: partial(self._cases, split) for split in ("test", "validation")},
            environment="l2o/InstanceGeneration-v0",
            arguments={"budget": self.steps},
            lines=_uniform_line,
            slow=True,
            rests_on=self.rests_on,
        )

    def measure_uniform(self, count: int) -> list[Reference]:
        """Score unedited instances, as the rows of the references file."""
        return [
            Reference.of(case.name, case, case.score([])) for case in self._draw("uniform", count)
        ]

    def uniform(self) -> list[float]:
        """The stored hardness of each uniform instance."""
        rows = read_references(self.name)
        if not self._draw("uniform", 1)[0].digest.startswith(rows[0].digest):
            raise InputError(f"the opponent is not the one that {self.name} pins")
        return [row.objective for row in rows]

    def _cases(self, split: str, limit: int | None) -> list[Case]:
        baseline = fmean(self.uniform())
        return [
            Case(x.name, x, baseline=baseline) for x in self._draw(split, self.episodes)[:limit]
        ]

    def _draw(self, split: str, count: int) -> list[Hardening]:
        editor = (yardstick := self.yardstick()).editor
        drawn = editor.problem.generate(self.n, count, "uniform", _SEEDS[split])
        return [Hardening(yardstick, [editor.adopt(x)], f"#{k}") for k, x in enumerate(drawn)]


def _uniform_line(cases: Sequence[Case]) -> Mapping[str, Sequence[float]]:
    return {"uniform instances": [cast(float, case.baseline) for case in cases]}


@cache
def _lk() -> Yardstick:
    return load_yardstick("tsp-lk", cutoff=1e8)


@cache
def _attention() -> Yardstick:
    """It decodes greedily, so one run says all."""
    return Yardstick(Solving(ZooSolver("tsp-attention"), editor_of("tsp")), "gap", test_seeds=1)


@cache
def _combo() -> Yardstick:
    return load_yardstick("combo", cutoff=1e9)


CONTESTS = {
    contest.name: contest
    for contest in (
        Contest("harden-lk", "lk's work over that on uniform instances", _lk, 10, 300),
        Contest(
            "harden-neural",
            "tsp-attention's gap over that on uniform ones",
            _attention,
            8,
            50,
            ("torch",),
        ),
        Contest(
            "harden-knapsack",
            "combo's work over that on uniform instances",
            _combo,
            10,
            150,
            n=ITEMS,
            parts="items",
        ),
    )
}
HARDENING_BENCHMARKS = tuple(contest.benchmark() for contest in CONTESTS.values())
