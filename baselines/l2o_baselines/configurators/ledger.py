"""A configurator's record of its runs, through which it asks for more."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from l2o_baselines.search import Search
from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.scenarios.tuning.actions import Brief, Request, Result
from l2o_envs.scenarios.tuning.target import TRAINING_SEEDS


class ExhaustedError(Exception):
    """A search keeps asking for what it already knows."""


class Ledger:
    """Results by configuration and task. A task is the number of a pair of instance and seed.

    The tasks go through all training instances in a random order, and then again with other seeds.
    Points must be snapped, which the space's own are.

    Attributes
    ----------
    task_limit
        How many tasks there are. Only where seeds do not matter is that finite.
    runs, spent
        How many runs this search has made, and their work.
    results
        For each configuration, by the bytes of its point: the result of each task.
    """

    #: After this many calls in a row that need no new run, a small space has been used up.
    patience: float = 1000

    def __init__(self, brief: Brief, rng: np.random.Generator) -> None:
        self.brief, self.space, self.rng = brief, brief.space, rng
        self.task_limit = math.inf if brief.seeded else brief.instances
        self.runs, self.spent, self.incumbent = 0, 0.0, brief.space.default
        self.results: dict[bytes, dict[int, Result]] = {}
        self._task_rng, self._repeats = rng.spawn(1)[0], 0
        self._tasks: list[tuple[int, int]] = []

    @property
    def remaining(self) -> float:
        """The work that is left."""
        return self.brief.budget - self.spent

    def available(self, tasks: float) -> int:
        """So many tasks, or all if there are fewer."""
        return int(min(tasks, self.task_limit))

    def task(self, number: int) -> tuple[int, int]:
        """A task's instance and seed."""
        while number >= len(self._tasks):
            instances = self._task_rng.permutation(self.brief.instances).tolist()
            seeds = self._task_rng.integers(TRAINING_SEEDS, size=len(instances)).tolist()
            self._tasks += zip(instances, seeds, strict=True)
        return self._tasks[number]

    def of(self, point: Floats) -> dict[int, Result]:
        """A configuration's results so far, by task."""
        return self.results.get(point.tobytes(), {})

    def columns(self) -> tuple[Ints, Ints, Floats, Array]:
        """By run: its row of ``results``, its instance, its cost, and whether it was capped."""
        runs = [
            (row, self.task(task)[0], result.cost, result.capped)
            for row, results in enumerate(self.results.values())
            for task, result in results.items()
        ]
        rows, instances, costs, capped = map(np.array, zip(*runs, strict=True))
        return rows, instances, costs, capped

    def run(self, jobs: Iterable[tuple[Floats, int, float]]) -> Search[list[Result]]:
        """The result of each configuration on a task under a cap, asking for those not known.

        A known result is returned as it is, even if its cost is above the cap.
        """
        jobs, new = list(jobs), dict[tuple[bytes, int], Request]()
        for point, task, cap in jobs:
            known, key = self.of(point).get(task), (point.tobytes(), task)
            if known is None or (known.capped and known.cost < cap * (1 - 1e-6)):
                cap = max(cap, new[key].cap if key in new else math.ulp(0))
                new[key] = Request(point, *self.task(task), cap)
        self._repeats = 0 if new else self._repeats + 1
        if self._repeats > self.patience:
            raise ExhaustedError
        results: list[Result] = (yield list(new.values())) if new else []
        for (configuration, task), result in zip(new, results, strict=True):
            self.results.setdefault(configuration, {})[task] = result
            self.spent += result.work
        self.runs += len(new)
        return [self.of(point)[task] for point, task, _ in jobs]

    def costs(self, points: Iterable[Floats], tasks: Sequence[int]) -> Search[Floats]:
        """Each configuration's cost on each task, without caps."""
        results = yield from self.run((point, task, math.inf) for point in points for task in tasks)
        return np.reshape([result.cost for result in results], (-1, len(tasks)))

    def promote(self, point: Floats) -> Search[None]:
        """Make a configuration the incumbent. The episode may end at any run, so do it early."""
        if not np.array_equal(point, self.incumbent):
            self.incumbent = point
            yield [Request(point, cap=0, slot=0)]
