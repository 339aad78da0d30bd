"""The timed schedule of an assignment, and its check. The environment shares no code with this.

A solution lists each bay's crane. Both are numbered from 0, from left to right. A crane starts a
bay as soon as it and all cranes to its right have finished the bays to the left of that one.
"""

from bisect import bisect
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from l2o_envs.core.arrays import Ints, as_array
from l2o_envs.core.errors import InvalidSolutionError
from l2o_envs.problems.cranes.instance import CraneInstance


def makespan(instance: CraneInstance, solution: ArrayLike) -> float:
    """Check an assignment, and return the time at which its last bay is done."""
    assigned = as_array(solution)
    if assigned.shape != (instance.n,) or assigned.dtype.kind not in "iu":
        raise InvalidSolutionError(f"a solution has a crane's number for each of {instance.n} bays")
    if len(wrong := np.flatnonzero((assigned < 0) | (assigned >= instance.cranes))):
        raise InvalidSolutionError(
            f"bay {wrong[0]} has crane {assigned[wrong[0]]}, "
            f"which is not one of 0 to {instance.cranes - 1}"
        )
    starts = start_times(instance, assigned)
    check_schedule(instance, assigned, starts)
    return float((starts + instance.times).max())


def start_times(instance: CraneInstance, assigned: Ints) -> Ints:
    """When each bay is begun. The assignment may be that of the first bays only."""
    starts, finished = [], [0] * instance.cranes
    for crane, time in zip(assigned.tolist(), instance.times.tolist(), strict=False):
        starts.append(max(finished[crane:]))
        finished[crane] = starts[-1] + time
    return np.array(starts, np.int64)


def check_schedule(instance: CraneInstance, assigned: Ints, starts: Ints) -> None:
    """Follow any timed schedule, and refuse it where the cranes cannot stand as it says."""
    cranes: list[int] = assigned.tolist()
    for bay, crane in enumerate(cranes):
        if crane > bay or instance.cranes - crane > instance.n - bay:
            side = "left" if crane > bay else "right"
            raise InvalidSolutionError(
                f"crane {crane} at bay {bay} leaves no room for the cranes to its {side}"
            )
    ends: list[int] = (starts + instance.times).tolist()
    busy: list[int] = []
    for time, bay in sorted(zip(starts.tolist(), range(instance.n), strict=True)):
        if ends[bay] > time:
            busy = [other for other in busy if ends[other] > time]
            busy.insert(place := bisect(busy, bay), bay)
            for left, right in pairwise(busy[max(place - 1, 0) : place + 2]):
                if not 0 < (apart := cranes[right] - cranes[left]) <= right - left:
                    fault = "leaves no room for those between" if apart > 0 else "is out of order"
                    raise InvalidSolutionError(
                        f"at time {time}, crane {cranes[left]} at bay {left} "
                        f"with crane {cranes[right]} at bay {right} {fault}"
                    )


def crane_lines(instance: CraneInstance, assigned: Ints) -> list[str]:
    """A line for each crane: its bays, with neighbours as a range, and when it is done."""
    ends, lines = start_times(instance, assigned) + instance.times, []
    for crane in range(instance.cranes):
        if len(bays := np.flatnonzero(assigned == crane)):
            runs = np.split(bays, np.flatnonzero(np.diff(bays) > 1) + 1)
            ranges = " ".join(
                f"{run[0]}-{run[-1]}" if run[1:].size else f"{run[0]}" for run in runs
            )
            lines.append(f"Crane {crane}, done at {ends[bays[-1]]}: bays {ranges}")
        else:
            lines.append(f"Crane {crane}: idle")
    return lines
