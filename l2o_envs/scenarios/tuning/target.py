"""A solver to configure, with its instances, and the runs that are known of it."""

import hashlib
import math
import re
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol, Self

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError, InvalidSolutionError, check_positive
from l2o_envs.core.parallel import ALONE, Workers
from l2o_envs.scenarios.editing.posing import Editing
from l2o_envs.scenarios.scenario import PENALTY, Outcome, Run, Scenario
from l2o_envs.scenarios.tuning.lazy import Lazy
from l2o_envs.scenarios.tuning.memory import Memory
from l2o_envs.scenarios.tuning.space import Space, Values

#: Runs a configuration on an instance with a seed, and gives up at the cap. It is sent to workers.
type Perform = Callable[[Values, Any, int, float], Outcome]
#: Tuning uses the seeds below this, and testing those from it on.
TRAINING_SEEDS = 2**20
#: The cost of a run without a result, where the target is judged by quality.
FAILED = 1e30
#: The number of an instance that was made in an episode is this, plus the start of its hash.
MADE = 2**64
_MADE_PREFIX = "made:"


class Reduction(Protocol):
    """A study of the training instances, by which a target has fewer parameters than its solver."""

    def expand(self, values: Values) -> Values:
        """A configuration as the target's ``source`` takes it."""

    def figures(self) -> dict[str, Any]:
        """For a report: a ``summary`` with what it cost, and the ``groups`` of tied parameters."""

    def save(self, folder: Path) -> list[str]:
        """Write what it found, and return the names of the files."""


@dataclass(frozen=True, eq=False, repr=False)
class Target(Scenario):
    """A parameterised solver, and the instances to tune and to test it on.

    A run names its configuration by ``tuple(values.items())``. Where the target is judged by
    quality, each run's work is 1, so that the budget is a number of runs.

    Attributes
    ----------
    instances, names
        What ``perform`` is handed, and what reports call it. The sequence may be lazy.
    training, test
        The numbers of the instances for each purpose.
    cutoff
        The longest run, in ``unit``, or ``None`` where the target is judged by quality.
    budget
        The work of an episode, unless another is given.
    seeded
        Whether the seed matters. If not, it is always 0.
    test_seeds
        How many times each test instance is run.
    load_features
        Gives a row of numbers for each instance of ``training``.
    version
        Changes whenever outcomes may, so that an old history is not taken for this target's.
    validation
        The instances that stand in for the test ones, if not a third of the training ones.
    editing
        How it runs on new instances, if it can.
    describe
        Gives the rows of ``features`` for any instances, by their numbers.
    source
        The name or the TOML file by which the real solver is found again.
    reduction
        How its space was shrunk, if it was.
    """

    name: str
    space: Space
    perform: Perform
    instances: Sequence[Any]
    names: Sequence[str]
    training: Sequence[int]
    test: Sequence[int]
    cutoff: float | None
    budget: float
    unit: str = "seconds"
    maximize: bool = False
    seeded: bool = True
    test_seeds: int = 1
    load_features: Callable[[], Floats] | None = None
    version: str = ""
    validation: Sequence[int] = ()
    editing: Editing | None = None
    describe: Callable[[Sequence[int]], Floats] | None = None
    source: str | None = None
    reduction: Reduction | None = None
    memory: Memory = field(default_factory=Memory, init=False)

    def __post_init__(self) -> None:
        if not (len(self.training) and len(self.test)):
            raise InputError(f"{self.name} needs instances both to tune on and to test on")
        if len(set(self.names)) < len(self.names):  # a history knows instances by their names
            raise InputError(f"two instances of {self.name} have the same name")
        check_positive("the budget", self.budget)
        check_positive("the cutoff", self.cutoff)

    def __repr__(self) -> str:
        return f"Target({self.name!r}, {len(self.space)} parameters)"

    @cached_property
    def features(self) -> Floats:
        """A row for each training instance. There may be no columns."""
        features = self.load_features() if self.load_features else np.empty((len(self.training), 0))
        features.flags.writeable = False
        return features

    @cached_property
    def digest(self) -> str:
        """A hash of what decides the outcomes."""
        parameters = self.space.names, self.space.default_values
        facts = self.version, parameters, self.cutoff, list(self.names), list(self.test)
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def for_validation(self) -> Self:
        """A copy that is scored on the validation instances, and not tuned on them."""
        if self.validation:
            return replace(self, test=self.validation, validation=())
        kept = len(self.training) - math.ceil(len(self.training) / 3)
        return replace(
            self,
            training=self.training[:kept],
            test=self.training[kept:],
            load_features=partial(_first_features, self, kept),
        )

    def name_of(self, number: int) -> str:
        """What an instance is called. One that was made goes by its hash."""
        return self.names[number] if number < MADE else f"{_MADE_PREFIX}{number - MADE:016x}"

    def number_of(self, name: str) -> int:
        """Undo ``name_of``."""
        if made := re.fullmatch(f"{_MADE_PREFIX}([0-9a-f]{{16}})", name):
            return made_number(made[1])
        if name not in self._numbers:
            raise InputError(f"there is no instance {name!r}")
        return self._numbers[name]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def run(self, run: Run) -> Outcome:
        return next(self.outcomes([run]))

    def outcomes(
        self, runs: Sequence[Run], workers: Workers = ALONE, made: Mapping[int, Any] | None = None
    ) -> Generator[Outcome]:
        """Yield some runs' outcomes in order. Those not known yet are performed and remembered.

        ``made`` has the instances that are not the target's own, by their numbers.
        """
        cutoff, memory = self.cutoff or math.inf, self.memory
        runs = [run if run.cap <= cutoff else run._replace(cap=cutoff) for run in runs]
        new = (run for run in dict.fromkeys(runs) if memory.recall(run) is None)
        own, others = self.instances, made or {}
        if workers != ALONE and isinstance(own, Lazy):
            unknown = (run.instance for run in runs if memory.recall(run) is None)
            own.prepare((number for number in unknown if number < MADE), workers)
        jobs = ((run, (own if run.instance < MADE else others)[run.instance]) for run in new)
        # Alone, a job is drawn when its turn comes, by when an earlier run may have settled it.
        queue = jobs if workers == ALONE else list(jobs)
        with closing(workers.map(partial(_perform, self.perform), queue, ordered=False)) as done:
            for run in runs:
                while (outcome := memory.recall(run)) is None:
                    memory.remember(*next(done))
                if run is runs[-1] and queue:  # closing a busy pool would kill its workers
                    for finished in done:
                        memory.remember(*finished)
                yield outcome

    def cost(self, outcome: Outcome) -> float:
        """What a run that had the whole cutoff counts for. Lower is better."""
        if not outcome.finished:
            return FAILED if self.cutoff is None else PENALTY * self.cutoff
        return -outcome.value if self.maximize else outcome.value

    def test_runs(self, values: Values, slot: int = 0) -> list[Run]:
        """The runs by which a configuration is judged. Each slot has seeds of its own."""
        pairs = [i for i in self.test for _ in range(self.test_seeds if self.seeded else 1)]
        first = TRAINING_SEEDS + slot * len(pairs)
        return [
            Run(tuple(values.items()), instance, (first + place) * self.seeded)
            for place, instance in enumerate(pairs)
        ]

    def best_outcomes(
        self, slots: Iterable[Sequence[Run]], workers: Workers = ALONE
    ) -> list[Outcome]:
        """For each place in some lists of runs, the best outcome there.

        Runs are capped at the best runtime so far, as they would be stopped side by side.
        """
        first, *others = slots
        best = list(self.outcomes(first, workers))
        for runs in others:
            caps = [outcome.value if self.cutoff else math.inf for outcome in best]
            capped = [
                run._replace(cap=cap or math.ulp(0)) for run, cap in zip(runs, caps, strict=True)
            ]
            pairs = zip(best, self.outcomes(capped, workers), strict=True)
            best = [min(pair, key=self.cost) for pair in pairs]
        return best

    def test_outcomes(
        self, configurations: Iterable[Values], workers: Workers = ALONE
    ) -> list[Outcome]:
        """The outcome of each test run, for the best of some configurations side by side."""
        return self.best_outcomes(map(self.test_runs, configurations, count()), workers)

    def test_costs(self, configurations: Iterable[Values], workers: Workers = ALONE) -> Floats:
        """What each of those counts for."""
        return np.array(list(map(self.cost, self.test_outcomes(configurations, workers))))

    def checked(self, solution: Any, slots: float = math.inf) -> list[Values]:
        """A configuration, or a list of them, with all their active parameters."""
        if isinstance(solution, Mapping):
            solution = [solution]
        if not (len(solution) and all(isinstance(values, Mapping) for values in solution)):
            raise InvalidSolutionError("a solution is a list of configurations")
        if len(solution) > slots:
            raise InvalidSolutionError(f"{len(solution)} configurations do not fit {slots} slots")
        try:
            points = [self.space.encode(values) for values in solution]
        except InputError as error:
            raise InvalidSolutionError(str(error)) from None
        configurations, allowed = self.space.decode_all(points)
        if not allowed.all():
            raise InvalidSolutionError("the configuration is forbidden")
        return configurations

    def score(self, solution: Any, workers: Workers = ALONE) -> float:
        """Check a list of configurations, and return its mean test result in the target's sense."""
        mean = fmean(self.test_costs(self.checked(solution), workers))
        return -mean if self.maximize else mean


def made_number(digest: str) -> int:
    """The number of a made instance, which is the same in every episode that makes it."""
    return MADE + int(digest[:16], 16)


def _first_features(target: Target, kept: int) -> Floats:
    return target.features[:kept]


def _perform(perform: Perform, job: tuple[Run, Any]) -> tuple[Run, Outcome]:
    run, instance = job
    values: Any = run.solver
    return run, perform(dict(values), instance, run.seed, run.cap)
