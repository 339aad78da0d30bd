"""A benchmark: pinned instances, their references, and the rules for playing them."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError, InvalidSolutionError, blame, choose, whole_number
from l2o_envs.core.problem import Instance, Task
from l2o_envs.envs import rules_of
from l2o_envs.problems import problem_named
from l2o_leaderboards.scale import Metric, Scale

#: Objectives this close are the same, summed in another order.
ROUNDING = 1e-9


class Case(NamedTuple):
    """One instance of a benchmark.

    Attributes
    ----------
    reference, proven
        The objective to aim for, and whether none can be better.
    baseline, group
        The objective to improve on, and a name for the cases that are pooled with this one.
    training
        Loads what an agent is fitted to before it plays. Cases in a row may share it.
    repeats
        Where one instance is played with several seeds, a name that its cases share.
    """

    name: str
    instance: Instance
    reference: float | None = None
    proven: bool = False
    baseline: float | None = None
    group: str = ""
    training: Callable[[], Any] | None = None
    repeats: str = ""


#: Loads the first so many cases of a split, or with ``None`` all.
Split = Callable[[int | None], list[Case]]


@dataclass(frozen=True)
class Benchmark:
    """What agents are compared on.

    Attributes
    ----------
    splits
        ``test`` is what the board ranks. ``validation`` is for tuning, and ``full`` is the
        larger set that papers use.
    environment, arguments
        If given, only policies for this environment enter, made with these arguments. A solution
        cannot show that they were kept to, so the board ranks only rows that were run again.
    lines
        Gives the board's reference lines: for each name, an objective for each of some cases.
    slow
        Whether an episode takes seconds. Each is then a job of its own.
    failure
        If given, the score is the share of the episodes whose objective is at least this.
    version, sha256
        The hash, by ``digest_of``, pins the instances of the test split for that version.
    rests_on
        The outside packages that scoring runs, whose results may differ on another machine.
    tracks
        Whether the board ranks each track apart.
    """

    name: str
    summary: str
    problem_name: str
    splits: Mapping[str, Split]
    version: int = 1
    environment: str | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    lines: Callable[[Sequence[Case]], Mapping[str, Sequence[float]]] | None = None
    slow: bool = False
    failure: float | None = None
    sha256: str | None = None
    rests_on: tuple[str, ...] = ()
    tracks: bool = False

    @property
    def problem(self) -> Task[Any]:
        """What judges its solutions."""
        if self.environment is None:
            return problem_named(self.problem_name)
        task: Task[Any] = rules_of(self.environment).problem
        return task

    def cases(self, split: str = "test", limit: int | None = None) -> list[Case]:
        """Load a split, or its first ``limit`` cases."""
        if limit is not None:
            whole_number("limit", limit, 1, 10**9)
        with blame(self.name):
            load = choose("split", split, self.splits)
        cases = load(limit)
        whole = split == "test" and (limit is None or len(cases) < limit)
        if whole and self.sha256 not in (None, digest_of(cases)):
            raise InputError(
                f"{self.name}: its instances are not those that version {self.version} pins"
            )
        return cases

    def check_scored(self) -> None:
        """Refuse a decision problem."""
        if getattr(self.problem, "verdicts", None):
            raise InputError(
                f"{self.name}: {self.problem_name} has no objective to score; decide a file with "
                "l2o solve, or compare runtimes on the folder with l2o tune --instances"
            )

    def scale(self, cases: Sequence[Case]) -> Scale:
        """The metric, which depends on what the cases have to compare with, and their weights."""
        metric, maximize = self._metric(cases), self.problem.sign(cases[0].instance) < 0
        relative = metric in ("open gap", "ratio", "factor")
        weights = [(x.baseline or 0) - (x.reference or 0) if relative else 1 for x in cases]
        groups = {case.repeats or place: case.group for place, case in enumerate(cases)}
        return Scale(
            metric=metric,
            rising=maximize and metric in ("factor", "objective"),
            weights=_by_instance(cases, weights).tolist(),
            groups=np.unique(list(groups.values()), return_inverse=True)[1].tolist(),
        )

    def values(self, cases: Sequence[Case], objectives: Sequence[float]) -> Floats:
        """What each instance puts on the scale. None may beat a proven optimum."""
        metric, values = self._metric(cases), []
        for case, objective in zip(cases, objectives, strict=True):
            excess = objective - (case.reference or 0)
            excess = 0.0 if abs(excess) <= ROUNDING * abs(case.reference or 0) else excess
            cost = self.problem.sign(case.instance) * excess
            if cost < 0 and case.proven:
                raise InvalidSolutionError(
                    f"{case.name}: {objective} is better than the proven optimum {case.reference}"
                )
            if self.failure is not None:
                values.append(100.0 * (objective >= self.failure))
            elif metric == "gap":
                values.append(100 * cost / abs(case.reference or 1))
            else:
                values.append(objective if metric in ("objective", "factor") else 100 * excess)
        return _by_instance(cases, values)

    def score(self, cases: Sequence[Case], objectives: Sequence[float]) -> tuple[Metric, float]:
        """The metric's name and value."""
        scale = self.scale(cases)
        return scale.metric, scale.score(self.values(cases, objectives))

    def _metric(self, cases: Sequence[Case]) -> Metric:
        if self.failure is not None:
            return "failures"
        if cases[0].baseline is None:
            return "gap" if all(case.reference for case in cases) else "objective"
        if cases[0].reference is not None:
            return "open gap"
        return "factor" if self.problem.sign(cases[0].instance) < 0 else "ratio"


def _by_instance(cases: Sequence[Case], values: Sequence[float]) -> Floats:
    """Sum over each instance's repetitions, which are no independent evidence."""
    sums = defaultdict[str | int, float](float)
    for place, (case, value) in enumerate(zip(cases, values, strict=True)):
        sums[case.repeats or place] += value
    return np.array(list(sums.values()))


def digest_of(cases: Sequence[Case]) -> str:
    """One hash for a list of instances."""
    return hashlib.sha256("".join(case.instance.digest for case in cases).encode()).hexdigest()
