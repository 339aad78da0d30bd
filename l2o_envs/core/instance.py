"""A base for the instances of a small problem."""

import hashlib
import json
from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class BaseInstance:
    """A frozen dataclass of numbers and arrays. A subclass adds its fields, and its size ``n``."""

    name: str = field(default="", kw_only=True)

    @property
    def n(self) -> int:
        """The size: by default, the length of the subclass's first field."""
        return len(self._parts()[0])

    @property
    def summary(self) -> str:
        """A few words from which a user sees that the file was understood."""
        return f"size {self.n:,}"

    @cached_property
    def digest(self) -> str:
        """A hash of all fields but the name, which is the same on every machine."""
        numbers = json.dumps([part.tolist() for part in self._parts()])
        return hashlib.sha256(numbers.encode()).hexdigest()

    def _parts(self) -> list[np.ndarray]:
        return [np.asarray(getattr(self, each.name)) for each in fields(self)[1:]]
