"""The one place where work is spread over processes."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from l2o_envs.core.errors import whole_number

T = TypeVar("T")
R = TypeVar("R")


def parallel_map(function: Callable[[T], R], items: Iterable[T], jobs: int = 1) -> Iterator[R]:
    """Yield ``function(item)`` in order, computed by ``jobs`` processes; -1 is all cores."""
    if jobs != -1 and whole_number("jobs", jobs, 1, 10_000) == 1:
        return map(function, items)
    import joblib

    pool = joblib.Parallel(n_jobs=jobs, return_as="generator")
    results: Iterator[R] = pool(map(joblib.delayed(function), items))
    return results
