"""``Configuration`` for plain reinforcement learning: the action is the configuration alone."""

import math
from collections.abc import Generator
from contextlib import suppress
from statistics import fmean
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs

from l2o_envs.core.arrays import Floats, Observation
from l2o_envs.core.boxes import Step
from l2o_envs.core.environment import since_reset
from l2o_envs.core.errors import InputError, whole_number
from l2o_envs.envs.configuration import Configuration
from l2o_envs.scenarios.tuning.actions import Brief, Request, Result
from l2o_envs.scenarios.tuning.target import TRAINING_SEEDS

#: Yields batches of requests, and is sent their results.
type Asking = Generator[list[Request], list[Result]]

DEFAULT_RUNS = 10
FORBIDDEN_PENALTY = 0.1


class Contest:
    """Configurations that take turns on one set of tasks. The lowest total cost is the incumbent.

    It only asks for runs, so it can stand on either side of the environment.

    Attributes
    ----------
    tasks
        Pairs of instance and seed. No instance has a second before all have one.
    best
        The incumbent's cost on each task. It is empty until the default has been run.
    forbidden
        Whether the last configuration was.
    """

    def __init__(self, brief: Brief, runs: int, rng: np.random.Generator) -> None:
        count = brief.instances
        order = np.resize(rng.permutation(count), runs if brief.seeded else min(runs, count))
        self.tasks = [
            (i, (k - k % count + i) % TRAINING_SEEDS) for k, i in enumerate(order.tolist())
        ]
        self.brief, self.spent, self.forbidden = brief, 0.0, False
        self.incumbent = self._last = brief.space.default
        self.best: list[float] = []
        self._default_level = self._gap = self._reached = 0.0

    def enter(self, action: Any) -> Asking:
        """Run the configuration that an action stands for. Before the first, run the default."""
        point = self._point(action)
        if not self.best:
            self.best = yield from self._run(self.incumbent, self.tasks, math.inf)
            self._default_level = self.level(self.best)
        self._last, self.forbidden = point, not self.brief.space.allowed(point)
        if self.forbidden:
            yield from self._run(point, self.tasks[:1], math.inf)  # to be charged the fee
            self._gap, self._reached = math.inf, 0.0
            return
        costs = yield from self._race(point)
        self._gap = self.level(costs) - self.level(self.best[: len(costs)])
        self._reached = len(costs) / len(self.tasks)
        if math.fsum(costs) < math.fsum(self.best):
            yield [Request(point, cap=0, slot=0)]
            self.incumbent, self.best = point, costs

    def level(self, costs: list[float]) -> float:
        """A mean cost on the scale of the environment's rewards, or 0 for no runs."""
        return math.asinh(fmean(costs) / self.brief.cost_scale) if costs else 0.0

    def observation(self) -> Observation:
        """What ``ConfigurationOnly`` shows."""
        shown = {
            "forbidden": self.forbidden,
            "gap": math.tanh(self._gap),
            "incumbent": 2 * self.incumbent - 1,
            "last": 2 * self._last - 1,
            "lead": math.tanh(self._default_level - self.level(self.best)),
            "reached": self._reached,
            "remaining": max(1 - self.spent / self.brief.budget, 0),
        }
        return {key: np.array(value, np.float32, ndmin=1) for key, value in shown.items()}

    def _point(self, action: Any) -> Floats:
        array, size = np.asarray(action), len(self.brief.space)
        if not (array.dtype.kind in "fiu" and array.shape == (size,) and (abs(array) <= 1).all()):
            raise ValueError(f"expected an action of {size} numbers from -1 to 1, not {action!r}")
        return self.brief.space.snap((array.astype(float) + 1) / 2)

    def _race(self, point: Floats) -> Generator[list[Request], list[Result], list[float]]:
        """A configuration's costs, until its runtimes have used up the incumbent's total.

        Batches double in size: a bad configuration is out after one run, and a good one still
        keeps several workers busy.
        """
        if self.brief.cutoff is None:
            return (yield from self._run(point, self.tasks, math.inf))
        costs, room = list[float](), math.fsum(self.best)
        while tasks := self.tasks[len(costs) : 2 * len(costs) or 1]:
            costs += yield from self._run(point, tasks, max(room, math.ulp(0)))
            room = math.fsum(self.best) - math.fsum(costs)
            if room <= 0:
                break
        return costs

    def _run(
        self, point: Floats, tasks: list[tuple[int, int]], cap: float
    ) -> Generator[list[Request], list[Result], list[float]]:
        results = yield [Request(point, *task, cap) for task in tasks]
        self.spent += sum(result.work for result in results)
        # The grid of caps may round one down by a hair, which must not let a stopped run win.
        return [max(r.cost, cap * (1 + 1e-9)) if r.capped else r.cost for r in results]


def answer(env: Configuration, asking: Asking) -> dict[str, Any] | None:
    """Run all that is asked for. If that ends the episode, return its last info."""
    with suppress(StopIteration):
        requests = next(asking)
        while True:
            steps = env.step_many(env.brief.encode(requests))
            *_, ended, _, info = steps[-1]
            if ended:
                return info
            requests = asking.send([env.brief.result(step[0]) for step in steps])
    return None


class ConfigurationOnly(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Propose configurations, and leave the instances, seeds, caps and incumbent to the wrapper.

    Each step runs a configuration on the same tasks, which a reset draws from the training
    instances. It is stopped once its runtimes add up to the incumbent's, and becomes the incumbent
    if its total is lower. The first step also runs the default.

    Action Space
    ------------
    A float32 from -1 to 1 for each parameter, over its range. A forbidden configuration is not run,
    and takes a thousandth of the budget.

    Observation Space
    -----------------
    All float32, within -1 and 1. The ``incumbent`` and the ``last`` configuration, as actions.
    Whether the last was ``forbidden``, the share of the tasks that it ``reached``, and its ``gap``
    on them to the incumbent before it. The incumbent's ``lead`` over the default, and the
    ``remaining`` share of the budget. A gap or lead is the tanh of a difference of levels, and a
    level is ``asinh(mean cost / brief.cost_scale)``.

    Rewards
    -------
    The fall in the incumbent's level on the tasks, which counts as 0 before the first step, less
    0.1 for a forbidden configuration. The last reward brings the sum to that of ``Configuration``:
    minus the final incumbent's level on the test instances.

    Parameters
    ----------
    env
        A ``Configuration`` with one slot. Its steps pass by any wrappers in between.
    runs
        The number of tasks. Where seeds do not matter, each instance is at most one.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], runs: int = DEFAULT_RUNS) -> None:
        RecordConstructorArgs.__init__(self, runs=runs)
        super().__init__(env)
        if not (isinstance(env.unwrapped, Configuration) and env.unwrapped.brief.slots == 1):
            raise InputError("ConfigurationOnly wraps a Configuration environment with one slot")
        self._core, self.runs = env.unwrapped, checked_runs(runs)
        self.action_space = spaces.Box(-1, 1, (len(self._core.brief.space),), np.float32)
        blank = Contest(self._core.brief, 1, np.random.default_rng(0)).observation()
        self.observation_space = spaces.Dict(
            {key: spaces.Box(-1, 1, array.shape, np.float32) for key, array in blank.items()}
        )
        self._contest: Contest | None = None
        self._paid = 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin an episode, and draw its tasks."""
        _, info = self.env.reset(seed=seed, options=options)
        self._contest, self._paid = Contest(self._core.brief, self.runs, self.np_random), 0.0
        return self._contest.observation(), info

    def step(self, action: Any) -> Step:
        """Try a configuration. The last step's info has the ``objective`` and the ``solution``."""
        contest = since_reset(self._contest)
        before = contest.level(contest.best)
        if last := answer(self._core, contest.enter(action)):
            contest.spent = math.inf
            reward = self._core.episode_return(last["objective"]) - self._paid
        else:
            reward = before - contest.level(contest.best) - FORBIDDEN_PENALTY * contest.forbidden
        self._paid += reward
        return contest.observation(), reward, last is not None, False, last or {}


def checked_runs(runs: object) -> int:
    """The number of a contest's tasks, if it is a valid one."""
    return whole_number("runs", runs, 1, 100_000)
