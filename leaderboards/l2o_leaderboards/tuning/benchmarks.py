"""The benchmarks on configuration and portfolios: independent episodes on built-in targets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice, product
from typing import cast

from l2o_envs.envs import rules_of
from l2o_envs.envs.configuration import Tuning
from l2o_envs.scenarios.tuning.catalog import load_target
from l2o_envs.scenarios.tuning.target import Target
from l2o_leaderboards.benchmark import Benchmark, Case

#: Tuned runs of CaDiCaL are so short that its own budget holds thousands, and SMAC3 takes minutes.
_BUDGETS = {"sat-cadical": 5e9, "sat-cadical-surrogate": 5e9}


@cache
def _target(name: str, validation: bool) -> Target:
    target = load_target(name)
    target = replace(target, budget=_BUDGETS.get(name, target.budget))
    return target.for_validation() if validation else target


def _cases(
    names: Sequence[str], count: int, slots: int, validation: bool, limit: int | None
) -> list[Case]:
    pairs = product(range(count), names)
    episodes = (Tuning(_target(name, validation), number, slots) for number, name in pairs)
    return [
        Case(x.name, x, baseline=x.target.score({}), group=x.target.name)
        for x in islice(episodes, limit)
    ]


def _default(cases: Sequence[Case]) -> Mapping[str, Sequence[float]]:
    return {"default configuration": [cast(float, case.baseline) for case in cases]}


def _benchmark(
    name: str, summary: str, targets: Sequence[str], episodes: int, slots: int = 1
) -> Benchmark:
    splits = {
        split: partial(_cases, targets, episodes, slots, split == "validation")
        for split in ("test", "validation")
    }
    environment = "l2o/Portfolio-v0" if slots > 1 else "l2o/Configuration-v0"
    problem = rules_of(environment).problem.name
    return Benchmark(
        name,
        summary,
        problem,
        splits,
        environment=environment,
        lines=_default,
        slow=True,
        rests_on=("python-sat",) if name.endswith("-sat") else (),
    )


def _portfolios(name: str, target: str, episodes: int, cost: str = "PAR10") -> Benchmark:
    summary = f"the {cost} of four members over the default's, in {episodes} episodes on {target}"
    return _benchmark(name, summary, [target], episodes, slots=4)


TUNING_BENCHMARKS = (
    _benchmark(
        "configure-surrogate",
        "tuned over default PAR10, in 20 episodes on each of two surrogates",
        ["tsp-lk-surrogate", "sat-cadical-surrogate"],
        20,
    ),
    _benchmark(
        "configure-tsp", "tuned over default PAR10, in 10 episodes on tsp-lk", ["tsp-lk"], 10
    ),
    _benchmark(
        "configure-sat",
        "tuned over default PAR10, in 10 episodes on sat-cadical",
        ["sat-cadical"],
        10,
    ),
    _portfolios("portfolio-tsp", "tsp-mixed", 10),
    _portfolios("portfolio-sat", "sat-mixed", 10),
    _portfolios("portfolio-few-shot", "tsp-few-shot", 8),
    _portfolios("portfolio-vrpspdtw", "vrp-few-shot", 8, "mean gap"),
)
