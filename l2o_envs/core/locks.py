"""Keeping a second process from writing the same results."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from l2o_envs.core.errors import InputError


@contextmanager
def exclusively(lock: Path, refusal: str) -> Iterator[None]:
    """Hold a lock file, whose folder is made if need be, or refuse at once."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise InputError(refusal) from None
    with held:
        yield
