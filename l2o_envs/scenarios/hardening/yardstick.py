"""The measures of hardness."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from l2o_envs.core.errors import InputError, check_positive, choose
from l2o_envs.scenarios.editing.editor import Editor
from l2o_envs.scenarios.hardening.gauge import Gauge, Tally
from l2o_envs.scenarios.hardening.opponents import (
    Configured,
    Opponent,
    has_fixed_runs,
    users_target,
)
from l2o_envs.scenarios.scenario import Outcome
from l2o_envs.scenarios.tuning.target import TRAINING_SEEDS

MEASURES = {
    "work": "the work to reach the optimum, up to the cutoff",
    "gap": "the percentage by which the optimum is missed",
    "ratio": "the opponent's work over the rival's",
}
#: On the logarithmic scale, a gap of this many percent is added, so that 0 has a place.
_GAP_FLOOR = 0.01
#: A rival's run counts for at least this share of the cutoff, so that a ratio is finite.
_LEAST_SHARE = 1e-12


@dataclass(frozen=True, eq=False)
class Yardstick(Gauge):
    """An opponent, and how its trouble with an instance is measured.

    Attributes
    ----------
    cutoff
        The longest run. By default, one that suits the instance's size or a user's target.
    test_seeds
        How many runs an instance's score rests on.
    """

    opponent: Opponent
    measure: str = "work"
    rival: Opponent | None = None
    cutoff: float | None = None
    test_seeds: int = 10

    maximize = True

    def __post_init__(self) -> None:
        choose("measure", self.measure, MEASURES)
        if (self.measure == "ratio") != (self.rival is not None):
            raise InputError("the measure is a ratio if, and only if, there is a rival")
        if has_fixed_runs(self.opponent) or has_fixed_runs(self.rival):
            if self.measure != "gap":
                raise InputError("the target's runs all take the same work; only a gap tells")
        elif self.measure == "gap" and isinstance(self.opponent, Configured):
            raise InputError("the target runs until it has the optimum; a gap needs a solver")
        if self.rival and self.rival.editor is not self.editor:
            raise InputError("the opponent and the rival solve different problems")
        if self.rival and _unit(self.rival) != _unit(self.opponent):
            raise InputError(f"the rival counts {_unit(self.rival)}, not {_unit(self.opponent)}")
        check_positive("the cutoff", self.cutoff)
        if (self.cutoff or 0) > (own := _own_cutoff(self.opponent) or math.inf):
            raise InputError(f"the cutoff is beyond the target's own of {own:g}; raise that one")

    @property
    def editor(self) -> Editor[Any]:
        return self.opponent.editor

    @property
    def unit(self) -> str:
        return {"work": _unit(self.opponent), "gap": "percent", "ratio": "times"}[self.measure]

    @property
    def identity(self) -> str:
        rival = self.rival and self.rival.identity
        return repr((self.opponent.identity, self.measure, rival, self.cutoff, self.test_seeds))

    @property
    def repeats(self) -> int:
        return 1 if self.measure == "gap" else 2

    @property
    def stock(self) -> int:
        return len(own.training) if (own := users_target(self.opponent)) else 0

    def own_starts(self, count: int) -> list[Any]:
        """All training instances of a user's target."""
        opponent = cast(Configured, self.opponent)
        return [*map(opponent.editing.original, opponent.target.training)]

    def level(self, cost: float) -> float:
        return math.log(cost + _GAP_FLOOR if self.measure == "gap" else max(cost, 1e-12))

    def cap(self, n: int) -> float:
        """The cutoff for a size. For a gap there may be none, and the solver decides."""
        if self.cutoff or self.measure == "gap":
            return self.cutoff or math.inf
        return _own_cutoff(self.opponent) or self.editor.cutoff(n)

    def tally(self, instance: Any, seeds: Sequence[int], thorough: bool = False) -> Tally:
        """Run the opponent, and the rival, with each seed."""
        return Tally.pooled(self._runs(instance, seeds, thorough))

    def _test_runs(self, instance: Any) -> list[Tally]:
        """Against a thorough reference, on seeds that no episode uses."""
        first = TRAINING_SEEDS + int(instance.digest[:5], 16)
        return self._runs(instance, range(first, first + self.test_seeds), thorough=True)

    def _runs(self, instance: Any, seeds: Sequence[int], thorough: bool) -> list[Tally]:
        terms = instance, seeds, (cap := self.cap(instance.n)), thorough
        if self.measure == "gap":
            return [Tally(gap, 1, 1) for gap in self.opponent.gaps(*terms)]
        own = [_tally_of(outcome, cap) for outcome in self.opponent.race(*terms)]
        if self.rival is None:
            return own
        # A rival that crashes at once must not pass for a fast one.
        return [
            tally._replace(
                below=max(rival.work, _LEAST_SHARE * cap) if rival.finished else cap,
                failure=tally.failure or _tally_of(rival, cap).failure,
            )
            for tally, rival in zip(own, self.rival.race(*terms), strict=True)
        ]


def _tally_of(outcome: Outcome, cap: float) -> Tally:
    if outcome.finished:
        return Tally(outcome.work, 1, 1)
    if outcome.work >= cap:
        return Tally(outcome.work, 1, 1, unfinished=1)
    return Tally(outcome.work, 1, 1, failure=outcome.failure or "it gave no result")


def _own_cutoff(opponent: Opponent) -> float | None:
    """That of a user's program, which is never run for longer."""
    return own.cutoff if (own := users_target(opponent)) else None


def _unit(opponent: Opponent) -> str:
    return opponent.target.unit if isinstance(opponent, Configured) else "ticks"
