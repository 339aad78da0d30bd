"""A target's instances that take long to prepare, as when a best solution must be searched for."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from l2o_envs.core.parallel import Workers


class Lazy[T](Sequence[T]):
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

    def prepare(self, indices: Iterable[int], workers: Workers) -> None:
        """Make several side by side."""
        missing = [index for index in dict.fromkeys(indices) if index not in self._made]
        made = workers.map(self._make, [self._sources[index] for index in missing])
        self._made.update(zip(missing, made, strict=True))
