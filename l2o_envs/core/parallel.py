"""The one place where work is spread over processes."""

import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from l2o_envs.core.errors import InputError, require, whole_number

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Workers:
    """``jobs`` local processes, with -1 for all cores, or the Dask scheduler at an address."""

    jobs: int = 1
    cluster: str | None = None

    def __post_init__(self) -> None:
        if self.jobs != -1:
            whole_number("jobs", self.jobs, 1, 10_000)

    def map(
        self, function: Callable[[T], R], items: Iterable[T], *, ordered: bool = True
    ) -> Generator[R, None, None]:
        """Yield ``function(item)``, in order or else as soon as it is done. Closing stops it."""
        if self == ALONE:
            yield from map(function, items)
            return
        import joblib

        backend = self.cluster and joblib.parallel_config("dask", client=_client(self.cluster))
        with backend or nullcontext():
            pool = joblib.Parallel(
                n_jobs=-1 if self.cluster else self.jobs,
                return_as="generator" if ordered else "generator_unordered",
                batch_size=1,
            )
        results = pool(map(joblib.delayed(function), items))
        try:
            for result in results:  # noqa: UP028  # which would close it without the filter
                yield result
        finally:
            with warnings.catch_warnings(action="ignore"):  # that results were left unused
                results.close()


ALONE = Workers()


@cache
def _client(address: str) -> Any:
    require("distributed", extra="cluster")
    import distributed

    try:
        client = distributed.Client(address, timeout=10)
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler with workers answers at {address}: {error}") from None
    return client
