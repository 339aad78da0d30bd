"""The vehicle routing search in slices of equal work, each with one neighbourhood."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from l2o_envs.core.arrays import Array, Observation
from l2o_envs.core.clock import Clock, new_clock
from l2o_envs.core.environment import checked_choice
from l2o_envs.core.playing import actor, reset_policy
from l2o_envs.core.random import Stream, word
from l2o_envs.problems.vrp.instance import VRPInstance
from l2o_envs.solvers.anytime import AnytimeSolver, Progress
from l2o_envs.solvers.vrp.data import prepare
from l2o_envs.solvers.vrp.neighborhoods import NEIGHBORHOODS
from l2o_envs.solvers.vrp.search import Annealing, Search, begin
from l2o_envs.solvers.vrp.solver import NeighborhoodSearch
from l2o_envs.solvers.work import Work, finish, spend

#: A slice has so many ticks for each customer, and a smaller instance counts as one of 50.
SLICE_TICKS, _FEWEST_CUSTOMERS = 4000, 50

SEARCH = (
    *("progress", "temperature", "solved", "fill"),
    *("horizon", "excess", "gained", "stalled", "unserved"),
)
INSTANCE = "customers", "stops", "remoteness", "returns", "tightness", "fleet", "charge"
#: What a neighbourhood did in its latest slice; the slices since then; and its share of them all.
RECORD = (
    *("tries", "improved", "worsened", "accepted", "bests", "gain", "loss", "advance"),
    *("age", "share"),
)
_COUNTED, _AGE, _SHARE = list(RECORD[:5]), RECORD.index("age"), RECORD.index("share")
#: An observation holds log(1 + x) times this.
_SQUASH, _BOUND = 0.2, 10.0
_ONE_HOT = np.eye(len(NEIGHBORHOODS))


def make_spaces() -> tuple[spaces.Discrete[Any], spaces.Dict]:
    """The actions and the observations, which are the same for all instances."""
    parts: dict[str, spaces.Space[Any]] = {
        "search": spaces.Box(0, _BOUND, (len(SEARCH),)),
        "instance": spaces.Box(0, _BOUND, (len(INSTANCE),)),
        "record": spaces.Box(0, _BOUND, (len(NEIGHBORHOODS), len(RECORD))),
        "action_mask": spaces.MultiBinary(len(NEIGHBORHOODS)),
    }
    return spaces.Discrete(len(NEIGHBORHOODS)), spaces.Dict(parts)


def slice_ticks(instance: VRPInstance) -> int:
    """The work of one step."""
    return SLICE_TICKS * max(instance.n, _FEWEST_CUSTOMERS)


def amounts(record: Array) -> dict[str, float]:
    """The counts and the amounts in one row of an observation's record, by their names."""
    return dict(zip(RECORD[:_SHARE], np.expm1(record[:_SHARE] / _SQUASH).tolist(), strict=True))


class Guidance:
    """A search that has just begun, and from then on what an agent sees of it."""

    def __init__(self, instance: VRPInstance, search: Search, clock: Clock) -> None:
        self.instance, self.search, self.clock = instance, search, clock
        #: The cost of the first routes. It is never 0, so that it can be a unit.
        self.start = max(search.cost, 1e-9 * instance.scale)
        self._vehicles = max(instance.demands.sum(), instance.pickups.sum()) / instance.capacity
        self._features = _features(instance, search)
        self._record = np.zeros((len(NEIGHBORHOODS), len(RECORD)))
        self._slices, self._stalled = 0, 0

    @property
    def best(self) -> float:
        """The lowest objective so far, or infinity."""
        return float(self.clock.meter["best"][0])

    def advance(self, action: Any) -> Work[None]:
        """Run a neighbourhood for one slice, and pause whenever the clock asks."""
        choice, meter = checked_choice(action, len(NEIGHBORHOODS)), self.clock.meter[0]
        record, best = self.search.record[choice], self.best
        before, end = record.copy(), meter["ticks"] + slice_ticks(self.instance)
        while True:
            pause_at = meter["pause_at"]
            meter["pause_at"] = min(pause_at, end)
            self.search.explore(_ONE_HOT[choice], self.clock)
            meter["pause_at"] = pause_at
            if meter["ticks"] >= end:
                break
            yield
        advance = best - self.best if best < math.inf else 0.0
        changes = *(record[name] - before[name] for name in ("gain", "loss")), advance
        self._slices, self._stalled = self._slices + 1, (self._stalled + 1) * (self.best == best)
        self._record[:, _AGE] += 1
        self._record[choice, :_SHARE] = [
            *(record[name] - before[name] for name in _COUNTED),
            *map(self._permyriad, changes),
            0,
        ]
        self._record[choice, _SHARE] += 1
        yield from spend(self.clock, 0)

    def observation(self) -> Observation:
        """New arrays."""
        meter, search, solved = self.clock.meter[0], self.search, self.best < math.inf
        progress = min(float(meter["ticks"] / meter["horizon"]), 1.0)
        sizes = (
            meter["horizon"] / slice_ticks(self.instance),
            self._permyriad(search.cost - self.best),
            self._permyriad(self.start - self.best),
            self._stalled,
            search.unserved,
        )
        fill = min(self._vehicles / max(np.count_nonzero(search.plan.routes["count"]), 1), 1.0)
        state = [progress, search.warmth(progress), solved, fill, *_squashed(np.array(sizes))]
        record = _squashed(self._record)
        record[:, _SHARE] = self._record[:, _SHARE] / max(self._slices, 1)
        return {
            "search": np.array(state, np.float32),
            "instance": self._features.copy(),
            "record": record,
            "action_mask": np.ones(len(NEIGHBORHOODS), np.int8),
        }

    def _permyriad(self, cost: float) -> float:
        return 1e4 * max(cost, 0.0) / self.start

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # A copied array is writeable, for which the kernels would be compiled again.
        self.search = self.search._replace(data=finish(prepare(self.instance, new_clock())))


class GuidedSearch(AnytimeSolver[VRPInstance]):
    """The search as a solver, with a policy for ``VRPNeighborhood`` choosing for each slice."""

    policy: Any

    def default_ticks(self, instance: VRPInstance) -> int:
        return NeighborhoodSearch().default_ticks(instance)

    def search(self, instance: VRPInstance, rng: Stream, clock: Clock) -> Iterator[Progress]:
        seed, (actions, _) = int(word(rng)), make_spaces()
        search = yield from begin(instance, Annealing(), rng, clock)
        guidance = Guidance(instance, search, clock)
        reset_policy(self.policy, {"instance": instance, "seed": seed, "action_space": actions})
        act = actor(self.policy, lambda: np.ones(len(NEIGHBORHOODS), bool))
        yield search.solution
        while True:
            yield from guidance.advance(act(guidance.observation()))


def _squashed(values: Array) -> Array:
    squashed: Array = np.minimum(_SQUASH * np.log1p(values), _BOUND).astype(np.float32)
    return squashed


def _features(instance: VRPInstance, search: Search) -> Array:
    """Those of ``INSTANCE``, some of them read from the first routes."""
    stops = search.current()
    routes = 1 + np.count_nonzero(stops == 0)
    charge = instance.vehicle_cost * routes / (search.cost or 1)
    trips = 2 * instance.distance_cost * instance.distances([0]).mean() * routes
    demand, returned = instance.demands.sum(), instance.pickups.sum()
    (opens, closes), (ready, due) = instance.windows[0], instance.windows[1:].T
    last = closes if closes < math.inf else np.max(due, initial=opens, where=due < math.inf)
    widths = (due.clip(opens, last) - ready.clip(opens, last)) / (last - opens or 1)
    shares = [
        trips / (search.cost or 1),
        returned / (demand + returned or 1),
        instance.timed * (1 - widths.mean()),
        (instance.fleet < instance.n) * routes / instance.fleet,
        charge,
    ]
    counts = _squashed(np.array([instance.n, instance.n / routes]))
    return np.concatenate([counts, np.clip(shares, 0, 1)], dtype=np.float32)
