"""Algorithm configuration (Hutter et al., 2009): one episode is one tuning run."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium import spaces

from l2o_envs.core.arrays import Floats, Observation
from l2o_envs.core.boxes import Step, box, checked_actions
from l2o_envs.core.environment import Environment, NoEpisodeError, since_reset
from l2o_envs.core.errors import InputError, check_positive, choose, whole_number
from l2o_envs.core.parallel import Workers
from l2o_envs.core.problem import PathLike, Task
from l2o_envs.scenarios.scenario import Outcome, Run
from l2o_envs.scenarios.tuning.actions import COST_BOUND, SHORTEST_CAP, Brief, Request
from l2o_envs.scenarios.tuning.catalog import load_target
from l2o_envs.scenarios.tuning.log import Entry, Log
from l2o_envs.scenarios.tuning.space import Values
from l2o_envs.scenarios.tuning.target import TRAINING_SEEDS, Target

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The share of the budget that asking for a forbidden configuration costs.
FORBIDDEN_FEE = 1e-3
#: An episode also ends after this many steps in a row that ask for no run.
IDLE_STEPS = 100
#: A reset drops the target's remembered runs when there are more than this.
_MEMORY_LIMIT = 200_000


@dataclass(frozen=True)
class Tuning:
    """One of several independent episodes on a target: what a benchmark's case is."""

    target: Target
    number: int
    slots: int = 1

    @property
    def name(self) -> str:
        return f"{self.target.name}#{self.number}"

    @property
    def n(self) -> int:
        """The number of parameters."""
        return len(self.target.space)

    @property
    def summary(self) -> str:
        return f"episode {self.number} on {self.target.name}"

    @property
    def digest(self) -> str:
        return f"{self.number:08x}{self.target.digest[8:]}"

    def score(self, solution: Any) -> float:
        """The test result of some configurations, which must fit the slots."""
        return self.target.score(self.target.checked(solution, self.slots))


class _Asked(NamedTuple):
    request: Request
    values: Values
    allowed: bool
    run: Run | None


class Configuration(Environment):
    """Tune a solver: run configurations on training instances until the budget is spent.

    Action
    ------
    A configuration, a training instance, a seed, a cap, and whether the configuration becomes the
    incumbent, each from -1 to 1. ``encode`` builds one. A forbidden configuration is not run and
    cannot become the incumbent; it counts as failed, and takes a thousandth of the budget.

    Observation
    -----------
    The last run's ``cost``, as ``asinh(cost / brief.cost_scale)``; whether it was ``censored`` at
    its cap or ``failed``; its ``work`` and the ``remaining`` work, as shares of the budget. For
    each slot the ``incumbent``'s point, the ``incumbent_cost`` over its runs that were not capped,
    scaled alike, and ``incumbent_runs``, the logarithm of one more than their number.

    Rewards
    -------
    The last is minus the final incumbent's cost on the test instances, scaled like ``cost``. All
    others are 0.

    Episode end
    -----------
    When the budget is spent, or after 100 steps in a row that ask for no run. The incumbent starts
    as the default configuration.

    Arguments
    ---------
    target
        A name from ``l2o list targets``, a TOML file, or a ``Target``.
    instances, test_instances, n, distribution, cutoff
        Replace the target's own.
    budget
        In the target's unit of work, or in runs where it is judged by quality.
    split
        With ``"validation"``, a third of the training instances stand in for the test instances.
    slots
        The most configurations that the incumbent may have, as in ``Portfolio``.
    jobs, cluster
        The processes, or the address of a Dask scheduler, for ``step_many`` and the test runs.

    Attributes
    ----------
    brief
        The space, the instances' features and the limits. The reset's info has it too.
    log
        The episode's runs and incumbents so far.
    """

    problem: Task[Tuning] = Task("configuration", maximize=False, objective=Tuning.score)

    def __init__(
        self,
        target: Target | PathLike = "tsp-lk",
        *,
        budget: float | None = None,
        split: str = "test",
        slots: int = 1,
        jobs: int = 1,
        cluster: str | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(render_mode)
        target = self._given = load_target(target, **options)
        if choose("split", split, {"test": False, "validation": True}):
            target = target.for_validation()
        check_positive("the budget", budget)
        self._target, self._workers = target, Workers(jobs, cluster)
        self.brief = brief = Brief(
            target.space,
            len(target.training),
            target.features,
            target.cutoff,
            budget or target.budget,
            target.seeded,
            whole_number("slots", slots, 1, 64),
        )
        self.action_space = box(-1, 1, brief.width)
        self.observation_space = _observation_space(len(brief.space), slots)
        self.log: Log | None = None
        self._running, self._idle, self._seed_offset = False, 0, 0
        self._posed: dict[int, Any] = {}

    @staticmethod
    def arguments_for(case: Tuning) -> dict[str, Any]:
        """The arguments of an environment that can play a case."""
        return {"target": case.target, "slots": case.slots}

    def encode(
        self,
        configuration: Values,
        instance: int = 0,
        seed: int = 0,
        cap: float = math.inf,
        incumbent: bool = False,
        slot: int = 0,
    ) -> Floats:
        """The action that runs a configuration. Parameters left out have their defaults."""
        point = self.brief.space.encode(configuration)
        request = Request(point, instance, seed, cap, slot if incumbent else None)
        action: Floats = self.brief.encode([request])[0]
        return action

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin an episode. Its seed shifts all the seeds that the agent asks for."""
        super().reset(seed=seed)
        for name, value in (options or {}).items():
            if name != "instance" or getattr(value, "target", None) is not self._given:
                raise InputError(f"unknown reset option {name!r}; an environment has one target")
        if len(self._target.memory) > _MEMORY_LIMIT and self._target.memory.on_new is None:
            self._target.memory.forget()
        self._seed_offset = int(self.np_random.integers(TRAINING_SEEDS))
        self.log, self._running, self._idle = Log(self.brief), True, 0
        return self._observe(self.log, None), {"instance": self._target.name, "brief": self.brief}

    def step(self, action: Any) -> Step:
        """Take an action. The last step's info has the ``objective`` and the ``solution``."""
        return self.step_many([action])[0]

    def step_many(self, actions: Sequence[Any] | Floats) -> list[Step]:
        """Run a batch in parallel. The steps are those that ``step`` gives, up to the last."""
        log, steps = self.log, []
        if log is None or not self._running:
            raise NoEpisodeError
        requests = self.brief.decode(checked_actions(actions, self.action_space))
        with closing(self._steps(log, requests)) as taken:
            for step in taken:
                steps.append(step)
                if log.spent >= self.brief.budget or self._idle >= IDLE_STEPS:
                    self._running = False
                    break
        if not self._running:
            observation, *_, info = steps[-1]
            last = self.outcome()
            reward = self.episode_return(last["objective"])
            steps[-1] = observation, reward, True, False, info | last
        return steps

    def _steps(self, log: Log, requests: Sequence[Request]) -> Generator[Step]:
        batch = list(self._read(requests))
        runs = [asked.run for asked in batch if asked.run]
        with closing(self._target.outcomes(runs, self._workers, self._posed)) as outcomes:
            for asked in batch:
                entry = self._commit(log, asked, next(outcomes) if asked.run else None)
                failure = entry and entry.outcome.failure
                info = {"failure": failure} if failure else {}
                yield self._observe(log, entry), 0.0, False, False, info

    def _read(self, requests: Sequence[Request]) -> Iterator[_Asked]:
        target = self._target
        configurations, allowed = target.space.decode_all([request.point for request in requests])
        for request, values, legal in zip(requests, configurations, allowed.tolist(), strict=True):
            seed = (request.seed + self._seed_offset) % TRAINING_SEEDS * target.seeded
            run = Run(tuple(values.items()), self._number(request.instance), seed, request.cap)
            yield _Asked(request, values, legal, run if legal and request.cap else None)

    def _number(self, instance: int) -> int:
        """The target's number for a training instance."""
        return self._target.training[instance]

    def _commit(self, log: Log, asked: _Asked, outcome: Outcome | None) -> Entry | None:
        brief, (request, values, allowed, _) = self.brief, asked
        if allowed and request.slot is not None:
            log.promote(request.slot, values)
        self._idle = self._idle + 1 if allowed and outcome is None else 0
        if not allowed:
            outcome = Outcome(math.inf, FORBIDDEN_FEE * brief.budget, "it is forbidden")
        if outcome is None:
            return None
        work = max(outcome.work, SHORTEST_CAP * (brief.cutoff or 0))
        censored = allowed and not outcome.finished and outcome.work >= request.cap
        capped = censored and request.cap < (brief.cutoff or 0)
        cost = request.cap if capped else self._target.cost(outcome)
        entry = Entry(values, request.instance, cost, work, censored, capped, outcome)
        log.add(entry)
        return entry

    def _observe(self, log: Log, entry: Entry | None) -> Observation:
        scale, budget = self.brief.cost_scale, self.brief.budget
        runs, costs = zip(*map(log.standing, log.slots), strict=True)
        return {
            "censored": np.array([bool(entry and entry.censored)], np.int8),
            "cost": np.array([math.asinh(entry.cost / scale) if entry else 0.0]),
            "failed": np.array([bool(entry and entry.failed)], np.int8),
            "incumbent": log.points.flatten(),
            "incumbent_cost": np.array([math.asinh(cost / scale) for cost in costs]),
            "incumbent_runs": np.log1p(runs),
            "remaining": np.array([max(1 - log.spent / budget, 0)]),
            "work": np.array([min(entry.work / budget, 1) if entry else 0.0]),
        }

    def outcome(self) -> dict[str, Any]:
        """The last step's info. It can be had at any time, at the price of the test runs."""
        solution = [dict(values) for values in since_reset(self.log).incumbents]
        objective = self.score(None, solution)
        return {"illegal_action": False, "objective": objective, "solution": solution}

    def score(self, instance: object, solution: Any) -> float:
        """Run a list of configurations on the test instances. The target is the only instance."""
        return self._target.score(self._target.checked(solution, self.brief.slots), self._workers)

    def episode_return(self, objective: float) -> float:
        """What an episode's rewards sum to if it ends with that objective."""
        return math.asinh(
            (objective if self._target.maximize else -objective) / self.brief.cost_scale
        )

    def draw(self, axes: Axes) -> None:
        """The runs and the incumbent over the budget."""
        axes.set_position((0.14, 0.1, 0.83, 0.87))
        since_reset(self.log).draw(axes)


def _observation_space(size: int, slots: int) -> Any:
    return spaces.Dict(
        {
            "censored": spaces.MultiBinary(1),
            "cost": box(-COST_BOUND, COST_BOUND),
            "failed": spaces.MultiBinary(1),
            "incumbent": box(0, 1, slots * size),
            "incumbent_cost": box(-COST_BOUND, COST_BOUND, slots),
            "incumbent_runs": box(0, 50, slots),
            "remaining": box(0, 1),
            "work": box(0, 1),
        }
    )
