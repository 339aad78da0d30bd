"""PyVRP (Wouda, Lan and Kool, 2024) with its default parameters, on one thread.

It computes in whole numbers. Other data are scaled up as its own reader does it, but rounded to
the safe side, so that what is feasible for it is feasible for us.
"""

import math
import warnings
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy import pyvrp

from l2o_envs.core.agents import DEFAULT_BUDGET, Answer, Budget
from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.errors import InputError, require
from l2o_envs.core.jit import now
from l2o_envs.problems.vrp.instance import VRPInstance
from l2o_envs.problems.vrp.routes import join_routes
from l2o_envs.solvers.anytime import SerialSolver, deferred_interrupt

#: It keeps full matrices.
MAX_CUSTOMERS = 10_000
#: What one of its iterations counts as, which is about its nanoseconds at 100 customers.
ITERATION_TICKS = 1_000_000
_DEFAULT_TICKS = 10**9
#: Fractions are scaled until the largest is this large: Solomon's by 1,000, as PyVRP does itself.
_RESOLUTION = 20_000
#: The most that it charges for one unit of overload or lateness.
_MAX_PENALTY = 100_000
_LARGEST = 2**60
_NOISE = 1e-13


class PyVRP(SerialSolver[VRPInstance]):
    """PyVRP's iterated local search. Ticks set the number of its iterations."""

    def model_post_init(self, _: Any, /) -> None:
        require("pyvrp", extra="peers")

    def run(self, instance: VRPInstance, seed: int = 0, budget: Budget = DEFAULT_BUDGET) -> Answer:
        deadline = now() + (budget.seconds or math.inf)
        limit = budget.ticks or (math.inf if budget.seconds else _DEFAULT_TICKS)
        data, unit = problem_data(instance)
        target, ticks = budget.target or 0.0, count(0, ITERATION_TICKS)
        with deferred_interrupt() as interrupt, warnings.catch_warnings():
            warnings.simplefilter("ignore", pyvrp.exceptions.PenaltyBoundWarning)

            def stop(cost: int) -> bool:
                spent = next(ticks) >= limit or now() >= deadline
                return spent or cost * unit <= target * (1 + _NOISE) or interrupt.is_set()

            result = pyvrp.solve(data, stop, seed % 2**32, collect_stats=False)
        routes = ([x.idx + 1 for x in route if x.is_client()] for route in result.best.routes())
        return Answer(
            join_routes(routes) if result.is_feasible() else None,
            ticks=result.num_iterations * ITERATION_TICKS,
            interrupted=interrupt.is_set(),
        )


def problem_data(instance: VRPInstance) -> tuple[Any, float]:
    """An instance as PyVRP takes it, and what one unit of its cost is worth."""
    if instance.n > MAX_CUSTOMERS:
        raise InputError(f"pyvrp takes at most {MAX_CUSTOMERS:,} customers, not {instance.n:,}")
    distances = instance.distances()
    factor = _factor(distances)
    lengths = _up(distances * factor)
    fixed_cost = int(_up(instance.vehicle_cost / instance.distance_cost * factor))
    # Where a route is very dear, the least breach of a constraint must still cost about as much.
    step = max(int(lengths.max() + fixed_cost) // _MAX_PENALTY, 1)
    capacity, demands, pickups = _loads(instance, factor, step)
    durations, ready, due, service = _times(instance, distances, factor, step)
    clients = [
        pyvrp.Client(x, [demands[x]], [pickups[x]], service[x], ready[x], due[x])
        for x in range(1, instance.n + 1)
    ]
    fleet = pyvrp.VehicleType(
        instance.fleet, [capacity], fixed_cost=fixed_cost, tw_early=ready[0], tw_late=due[0]
    )
    places = [pyvrp.Location(x, y) for x, y in instance.sites.points.tolist()]
    depot = pyvrp.Depot(0, ready[0], due[0])
    data = pyvrp.ProblemData(places, clients, [depot], [fleet], [lengths], [durations])
    return data, instance.distance_cost / factor


def _loads(instance: VRPInstance, factor: float, step: int) -> tuple[int, Ints, Ints]:
    """The capacity, the demands and the pickups, scaled by at least a factor and then by a step."""
    loads = np.append(instance.demands, instance.pickups)
    room = min(instance.capacity, math.ceil(loads.sum() + len(loads)))
    factor = max(factor, _factor(np.append(loads, room)))
    capacity = int(_down(room * factor))
    demands, pickups = step * np.minimum(_up(loads * factor), capacity).reshape(2, -1)
    return step * capacity, demands, pickups


def _times(instance: VRPInstance, distances: Floats, factor: float, step: int) -> list[Ints]:
    """The travel times, the windows' two ends and the service times, likewise."""
    if not instance.timed:
        zeros = np.zeros(distances.shape, np.int64)
        return [zeros, zeros[0], zeros[0] + np.iinfo(np.int64).max, zeros[0]]
    times = distances if instance.times is None else instance.times
    ready, due = instance.windows.T
    last_return = ready.max() + (instance.service + times.max(axis=1) + 1).sum()
    due = np.minimum(due, np.ceil(last_return))
    factor = max(factor, _factor(times, ready, due, instance.service))
    early, late = _up(ready * factor), _down(due * factor)
    # A window that holds no whole number opens too early, so its service lasts longer.
    head_start = np.maximum(early - late, 0)
    service = _up(instance.service * factor) + head_start
    return [step * x for x in (_up(times * factor), early - head_start, late, service)]


def _factor(leading: Floats, *others: Floats) -> float:
    """The least power of ten that makes all values whole, or the leading ones precise enough."""
    factor, largest = 1.0, leading.max() or 1
    while largest * factor < _RESOLUTION:
        parts = leading[:1], leading, *others  # a matrix's first row mostly settles it
        if all((_up(x * factor) == _down(x * factor)).all() for x in parts):
            break
        factor *= 10
    return factor


def _up(values: ArrayLike) -> Ints:
    if np.asarray(values).max() > _LARGEST:
        raise InputError("the instance's numbers are too far apart for pyvrp's whole numbers")
    return np.asarray(np.ceil(np.multiply(values, 1 - _NOISE)), np.int64)


def _down(values: ArrayLike) -> Ints:
    return np.asarray(np.floor(np.multiply(values, 1 + _NOISE)), np.int64)
