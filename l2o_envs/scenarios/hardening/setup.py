"""From a user's arguments to a gauge, and to the instances that an episode starts from."""

from typing import Any

import numpy as np

from l2o_envs.core.errors import InputError, whole_number
from l2o_envs.scenarios.hardening.case import Hardening
from l2o_envs.scenarios.hardening.destination import Destination
from l2o_envs.scenarios.hardening.gauge import Gauge
from l2o_envs.scenarios.hardening.opponents import (
    Configured,
    Proving,
    has_fixed_runs,
    load_opponent,
)
from l2o_envs.scenarios.hardening.yardstick import Yardstick
from l2o_envs.scenarios.instance_space.sources import load_space

#: The most starts of an episode, the largest n of one, and the largest n of all together.
MAX_STARTS, MAX_SIZE, MAX_TOTAL = 10_000, 100_000, 2_000_000


def load_gauge(opponent: Any, space: Any = None, point: Any = None, **measuring: Any) -> Gauge:
    """Take a space and a point in it, a destination, or whatever ``load_yardstick`` takes."""
    if space is not None:
        refuse_beside_space(opponent=opponent, **measuring)
        return Destination.of(load_space(space), point)
    if point is not None:
        raise InputError("a point needs a space")
    if isinstance(opponent, Destination):
        refuse_beside_space(**measuring)
        return opponent
    return load_yardstick("tsp-lk" if opponent is None else opponent, **measuring)


def refuse_beside_space(**options: Any) -> None:
    """Refuse those of an opponent's options that are given."""
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"no solver is run to reach a point of a space, so it takes no {given[0]}")


def load_yardstick(
    opponent: Any,
    *,
    configurations: Any = None,
    problem: str = "tsp",
    measure: str | None = None,
    rival: Any = None,
    cutoff: float | None = None,
    test_seeds: int = 10,
) -> Yardstick:
    """Take a yardstick, or whatever ``load_opponent`` takes and the rest of one."""
    if isinstance(opponent, Yardstick):
        if configurations or measure or rival or cutoff:
            raise InputError("a Yardstick has its own measure and cutoff")
        return opponent
    first = load_opponent(opponent, configurations, problem)
    second = None if rival is None else load_opponent(rival, None, first.editor.problem.name)
    racing = isinstance(first, Configured | Proving) and not has_fixed_runs(first)
    usual = "ratio" if second else "work" if racing else "gap"
    seeds = whole_number("test_seeds", test_seeds, 1, 10_000)
    if all(isinstance(each, Proving) for each in (first, second or first)):
        seeds = 1
    return Yardstick(first, measure or usual, second, cutoff, seeds)


class Starts:
    """Draws each episode's starts: from some instances, the gauge's own, or a generator."""

    def __init__(
        self,
        gauge: Gauge,
        n: int | None,
        distribution: str | None,
        instances: Any,
        count: int | None,
    ) -> None:
        self.gauge, editor = gauge, gauge.editor
        if instances is not None and (n or distribution):
            raise InputError("give instances, or n and a distribution, but not both")
        generated = instances is None and (n is not None or distribution is not None)
        given = [] if instances is None else editor.problem.instances(instances)
        stock = 0 if given or generated else gauge.stock
        most = min(len(given) or stock or MAX_STARTS, MAX_STARTS)
        self.count = whole_number("count", (len(given) or 1) if count is None else count, 1, most)
        given = gauge.own_starts(self.count) if stock else given
        self._given = gauge.shortlist([*map(editor.adopt, given)], self.count)
        self._n = whole_number(
            "n", editor.size if n is None else n, editor.problem.sizes[0], MAX_SIZE
        )
        self._distribution = distribution or editor.family
        if (size := max((x.n for x in self._given), default=self._n)) > MAX_SIZE:
            raise InputError(f"an instance to harden has n up to {MAX_SIZE:,}, not {size:,}")
        if self.count * size > MAX_TOTAL:
            raise InputError(f"count times n is at most {MAX_TOTAL:,}, not {self.count * size:,}")
        # A family's n need not be its instances' size: a colouring has three variables a vertex.
        sample = self._given or self._generate(min(self.count, 4), 0)
        rows = max(instance.n for instance in sample)
        self._rows = rows if self._given or rows == self._n else 2 * rows
        self.view_shape = self._rows, editor.view(sample[0]).shape[1]

    def case(self, rng: np.random.Generator, chosen: Any = None) -> Hardening:
        """The chosen case, or one with the chosen instances, or else one that is drawn."""
        editor = self.gauge.editor
        if isinstance(chosen, Hardening):
            chosen = chosen.starts
        if chosen is not None:
            starts = [*map(editor.adopt, editor.problem.instances(chosen))]
        elif self._given:
            places = np.sort(rng.permutation(len(self._given))[: self.count])
            starts = [self._given[place] for place in places]
        else:
            starts = self._generate(self.count, int(rng.integers(2**63)))
        if (case := Hardening(self.gauge, starts)).n > self._rows:
            raise InputError(f"the environment was made for n={self._rows}, not {case.n}")
        return case

    def _generate(self, count: int, seed: int) -> list[Any]:
        editor = self.gauge.editor
        drawn = editor.problem.generate(self._n, count, self._distribution, seed)
        return [*map(editor.adopt, drawn)]
