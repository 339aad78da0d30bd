"""Bases for the classes of instances."""

import hashlib
import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np


class Digested(ABC):
    """Equal to any other of its class with the same digest, whatever their names."""

    @property
    @abstractmethod
    def digest(self) -> str:
        """A hash of all that decides the objective."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


@dataclass(frozen=True, eq=False)
class BaseInstance(Digested):
    """The instance of a small problem. A subclass adds fields, which hold numbers and arrays."""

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
