"""What a generator may ask of an episode and what it hears back, as flat arrays and as types."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from l2o_envs.core.arrays import Floats, Observation
from l2o_envs.core.edit import Edit
from l2o_envs.scenarios.editing.coding import WIDTH, EditCode

#: The thirds of an action's last number.
_KEEP = False, None, True


class Probe(NamedTuple):
    """One action: measure an instance, or the result of an edit of it.

    Attributes
    ----------
    instance
        The starts are numbered first, and then the mutants in the order made. ``None`` is the
        instance kept for the start whose turn it is.
    keep
        Whether what is measured becomes the instance kept for its start. With ``None`` it does if
        it seems at least as good.
    """

    instance: int | None = None
    edit: Edit | None = None
    keep: bool | None = None


class Finding(NamedTuple):
    """An instance's number, its features, and its level over all its measurements.

    The ``level`` is its gauge's, less that of the starts together.
    """

    instance: int
    level: float
    features: Floats


@dataclass(frozen=True, eq=False)
class Brief:
    """All that a generator may know before its first step. It also encodes the actions.

    Attributes
    ----------
    budget
        The number of steps.
    starts
        What the first measurement of each start found.
    """

    mutators: tuple[str, ...]
    budget: int
    starts: tuple[Finding, ...] = ()

    width = WIDTH + 1

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Brief) and repr(self) == repr(other)

    @property
    def _code(self) -> EditCode:
        return EditCode(self.mutators, 2 / (len(self.mutators) + 1) - 1)

    def encode(self, probes: Sequence[Probe]) -> Floats:
        """An action for each probe: the instance, mutator, stroke and keeping, from -1 to 1."""
        code = self._code
        return np.array([[*code.encode(*x[:2]), (_KEEP.index(x.keep) - 1) / 1.5] for x in probes])

    def decode(self, actions: Floats) -> list[Probe]:
        """Undo ``encode``."""
        code = self._code
        return [
            Probe(*code.decode(edit), _KEEP[min(int((keep + 1) * 1.5), 2)])
            for *edit, keep in actions.tolist()
        ]

    def result(self, observation: Observation) -> Finding:
        """Read the last measurement out of an observation."""
        number = round(np.expm1(observation["number"].item()))
        return Finding(number, observation["level"].item(), observation["features"])
