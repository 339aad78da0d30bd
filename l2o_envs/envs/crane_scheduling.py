"""Give a ship's bays to quay cranes, from left to right."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium import spaces

from l2o_envs.core.arrays import Array, Floats, Ints, Records, Seeds
from l2o_envs.core.dynamics import DENSE, EPISODE_FIELDS, FINISHED, ILLEGAL, RUNNING, Dynamics, pay
from l2o_envs.core.errors import InputError, choose, whole_number
from l2o_envs.core.jit import inline, kernel
from l2o_envs.core.single import SingleEnv
from l2o_envs.core.vector import BatchEnv
from l2o_envs.problems.cranes.drawing import draw_schedule
from l2o_envs.problems.cranes.generators import DEFAULT_CRANES, distributions
from l2o_envs.problems.cranes.instance import MAX_CRANES, CraneInstance
from l2o_envs.problems.cranes.problem import CRANES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: ``idle`` is the time that the cranes have spent waiting, and ``work`` that of all bays.
_EPISODE = np.dtype(
    [*EPISODE_FIELDS, *((name, "i8") for name in ("n", "cranes", "work", "scale", "idle"))],
    align=True,
)
#: ``longest`` is the longest time from this bay on.
_BAY = np.dtype([(name, "i8") for name in ("time", "longest", "crane", "start")], align=True)


class Quay(NamedTuple):
    """Each row's bays, with an empty one after the last, and when each crane can start another."""

    episodes: Records
    bays: Records
    ready: Ints


class View(NamedTuple):
    """The observation, whose keys these are."""

    times: Floats
    assigned: Ints
    next_bay: Floats
    ready: Floats
    present: Array
    action_mask: Array


class CraneScheduling(Dynamics[CraneInstance]):
    """Give the next bay to a crane, so that the ship is done as early as possible.

    Bays come from left to right, and cranes take no time to travel. They cannot cross, so a
    crane starts a bay when it and all cranes to its right have finished their earlier ones.

    Arguments
    ---------
    cranes
        How many the generated ships have: by default four, or one for every two bays if fewer.
        Beside ``instances``, the number to pad to.
    reward
        ``"dense"`` (default) or ``"sparse"``.

    Action
    ------
    The number of a crane, from the left. It must leave room for the others at both ends of the
    quay, and be at least as many bays from each crane that works at the same time as their
    numbers differ. Some crane always does.

    Observation
    -----------
    For each bay, ``times`` as a share of the longest and the crane ``assigned``, or -1. For each
    crane, ``action_mask``, ``present`` (not padding) and when it is ``ready``, in units of
    ``instance.bound``. ``next_bay`` has its time in those units, and the shares of the bays and
    of the work that are left. The last observation's mask allows the first crane.

    Rewards
    -------
    They sum to ``-makespan / instance.bound``. A dense reward is minus the rise of a lower bound
    on the makespan. A masked action after ``t`` bays brings the sum to ``t / n - cranes - 1``.

    Episode end
    -----------
    After n steps, or at a masked action.
    """

    problem = CRANES

    def __init__(
        self, width: int, cranes: int | None = None, reward: str = "dense", **source: Any
    ) -> None:
        super().__init__(width, **source)
        self.dense, n = choose("reward", reward, DENSE), self.n
        if cranes is None:
            cranes = max((ship.cranes for ship in self.source.pool), default=DEFAULT_CRANES)
        else:
            cranes = whole_number("cranes", cranes, 1, min(MAX_CRANES, n))
            self.source.problem = replace(CRANES, distributions=distributions(cranes))
        self.cranes, self.episodes = cranes, np.zeros(width, _EPISODE)
        self._check_fit(self.source.pool)
        self._given = np.full(width, None)
        ready = np.zeros((width, cranes), np.int64)
        self.quay = Quay(self.episodes, np.zeros((width, n + 1), _BAY), ready)
        self.accept(spaces.Discrete(cranes))
        kinds: dict[str, Any] = {
            "times": spaces.Box(0, 1, (n,)),
            "assigned": spaces.Box(-1, cranes - 1, (n,), np.int32),
            "next_bay": spaces.Box(0, 1, (3,)),
            "ready": spaces.Box(0, cranes, (cranes,)),
            "present": spaces.MultiBinary(cranes),
            "action_mask": spaces.MultiBinary(cranes),
        }
        arrays = {key: np.zeros((width, *kind.shape), kind.dtype) for key, kind in kinds.items()}
        self.view = View(**arrays)
        self.observe({key: (arrays[key], kind) for key, kind in kinds.items()})

    @staticmethod
    def arguments_for(instance: CraneInstance) -> dict[str, Any]:
        return {"n": instance.n, "cranes": instance.cranes}

    def load(self, rows: Ints, instances: Sequence[CraneInstance], seeds: Seeds) -> None:
        self._check_fit(instances)
        times, sizes, cranes = self.quay.bays["time"], self.episodes["n"], self.episodes["cranes"]
        times[rows] = 0
        for row, ship in zip(rows.tolist(), instances, strict=True):
            times[row, : ship.n], sizes[row], cranes[row] = ship.times, ship.n, ship.cranes
            self._given[row] = ship
        _start(self.quay, self.view, rows)

    def step_call(self) -> tuple[Any, ...]:
        return _step, self.quay, self.view, self.actions, self.dense

    def instance(self, row: int) -> CraneInstance:
        ship: CraneInstance = self._given[row]
        return ship

    def outcomes(self, rows: Ints) -> tuple[Floats, Ints]:
        if (self.episodes["status"][rows] != FINISHED).any():
            raise InputError("the schedule is not complete")
        return self.quay.ready[rows, 0].astype(float), self.view.assigned[rows].astype(np.int64)

    def episode_return(self, row: int, objective: float) -> float:
        return -objective / max(self.instance(row).bound, 1)

    def draw(self, row: int, axes: Axes) -> None:
        assigned = self.view.assigned[row]
        draw_schedule(axes, self.instance(row), assigned[assigned >= 0])

    def _check_fit(self, instances: Sequence[CraneInstance]) -> None:
        for ship in instances:
            if ship.cranes > self.cranes:
                raise InputError(
                    f"{ship.name or 'the instance'} has {ship.cranes} cranes, "
                    f"but the environment was made for cranes={self.cranes}"
                )


class CraneSchedulingEnv(SingleEnv):
    dynamics_type = CraneScheduling


class CraneSchedulingVectorEnv(BatchEnv):
    dynamics_type = CraneScheduling


@inline
def clear(quay: Quay, row: int) -> None:
    """Take all bays back from the cranes."""
    episode = quay.episodes[row]
    episode.status, episode.steps, episode.idle = RUNNING, 0, 0
    for crane in range(quay.ready.shape[1]):
        quay.ready[row, crane] = 0


@inline
def allows(quay: Quay, row: int, crane: int) -> bool:
    """Whether a crane can take the next bay and leave room for all the others."""
    episode = quay.episodes[row]
    bay = episode.steps
    if not episode.cranes - episode.n + bay <= crane <= min(bay, episode.cranes - 1):
        return False
    start = quay.ready[row, crane]
    end = start + quay.bays[row, bay].time
    for apart in range(1, crane):
        other = quay.bays[row, bay - apart]
        if crane - other.crane > apart and max(start, other.start) < min(
            end, other.start + other.time
        ):
            return False
    return True


@inline
def assign(quay: Quay, row: int, crane: int) -> None:
    """Give the next bay to a crane. Those to its left wait until it is done."""
    episode = quay.episodes[row]
    bay = quay.bays[row, episode.steps]
    bay.crane, bay.start = crane, quay.ready[row, crane]
    end = quay.ready[row, crane] = bay.start + bay.time
    while crane > 0 and quay.ready[row, crane - 1] < end:
        crane -= 1
        episode.idle += end - quay.ready[row, crane]
        quay.ready[row, crane] = end
    episode.steps += 1


@inline
def bound_after(quay: Quay, row: int, crane: int) -> int:
    """A lower bound on the makespan if a crane takes the next bay. After the last it is exact."""
    episode, last = quay.episodes[row], quay.episodes[row].cranes - 1
    end, idle = quay.ready[row, crane] + quay.bays[row, episode.steps].time, episode.idle
    earliest = end if crane == last else quay.ready[row, last]
    while crane > 0 and quay.ready[row, crane - 1] < end:
        crane -= 1
        idle += end - quay.ready[row, crane]
    share = int((episode.work + idle + last) / episode.cranes)  # exact, and quicker than //
    longest: int = earliest + quay.bays[row, episode.steps + 1].longest
    return max(share, longest, end, quay.ready[row, 0])


@kernel
def _start(quay: Quay, view: View, rows: Ints) -> None:
    for row in rows:
        episode, bays, longest = quay.episodes[row], quay.bays[row], 0
        episode.reward, episode.paid, episode.work = 0.0, 0.0, 0
        for bay in range(len(bays) - 1, -1, -1):
            longest = bays[bay].longest = max(longest, bays[bay].time)
            episode.work += bays[bay].time
        episode.scale = max(1, longest, -(-episode.work // episode.cranes))
        for bay in range(len(bays) - 1):
            view.times[row, bay], view.assigned[row, bay] = bays[bay].time / max(longest, 1), -1
        clear(quay, row)
        _show(quay, view, row)


@kernel
def _step(quay: Quay, view: View, actions: Ints, dense: bool) -> int:
    stopped = 0
    for row, crane in enumerate(actions):
        episode = quay.episodes[row]
        episode.reward = 0.0
        if episode.status == RUNNING and not view.action_mask[row, crane]:
            pay(episode, episode.steps / episode.n - episode.cranes - 1)
            episode.status, episode.steps = ILLEGAL, episode.steps + 1
        elif episode.status == RUNNING:
            bound, view.assigned[row, episode.steps] = bound_after(quay, row, crane), crane
            assign(quay, row, crane)
            if episode.steps == episode.n:
                episode.status = FINISHED
            if dense or episode.status == FINISHED:
                pay(episode, -bound / episode.scale)
            _show(quay, view, row)
        stopped += episode.status != RUNNING
    return stopped


@inline
def _show(quay: Quay, view: View, row: int) -> None:
    episode = quay.episodes[row]
    left = episode.work + episode.idle
    for crane in range(quay.ready.shape[1]):
        left -= quay.ready[row, crane]
        view.ready[row, crane] = quay.ready[row, crane] / episode.scale
        view.present[row, crane] = crane < episode.cranes
        view.action_mask[row, crane] = allows(quay, row, crane)
    view.action_mask[row, 0] |= episode.status == FINISHED
    view.next_bay[row, 0] = quay.bays[row, episode.steps].time / episode.scale
    view.next_bay[row, 1] = 1 - episode.steps / episode.n
    view.next_bay[row, 2] = left / max(episode.work, 1)
