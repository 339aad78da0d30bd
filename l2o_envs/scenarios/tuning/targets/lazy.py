"""Instances that are made when a run first needs them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


class Lazy(Sequence[T]):
    """What ``make`` gives for each of some sources, made at most once."""

    def __init__(self, make: Callable[[Any], T], sources: Sequence[Any]) -> None:
        self._make, self._sources = make, sources
        self._made: dict[int, T] = {}

    def __len__(self) -> int:
        return len(self._sources)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[place] for place in range(len(self))[index]]
        if index not in self._made:
            self._made[index] = self._make(self._sources[index])
        return self._made[index]
