"""The cases of ``everything.py``: a module for each kind, and here what they share."""

from collections.abc import Callable
from typing import NamedTuple

from l2o_envs.problems import problem_named

SEED = 20_270
type Job = Callable[[], object]


class Case(NamedTuple):
    """``prepare(size)`` gives the job to time. A job may return its own seconds.

    It may also give several jobs by name, which are timed in turn.
    With ``warm``, an untimed run comes first, to import modules and load kernels. Its size is
    another, so that no result is remembered.
    """

    name: str
    prepare: Callable[[int], Job | dict[str, Job]]
    sizes: tuple[int, int]
    warm: bool = True

    def jobs(self, size: int) -> dict[str, Job]:
        jobs = self.prepare(size)
        return jobs if isinstance(jobs, dict) else {"": jobs}


def generated(problem: str, n: int):
    return problem_named(problem).generate(n, 1, seed=SEED)[0]
