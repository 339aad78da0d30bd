"""Building a parallel portfolio (Lindauer et al., 2017): one episode is one construction."""

from collections.abc import Generator, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, cast

import numpy as np
from gymnasium import spaces

from l2o_envs.core.arrays import Floats, Observation
from l2o_envs.core.boxes import Step, box
from l2o_envs.core.edit import Edit
from l2o_envs.core.environment import since_reset
from l2o_envs.core.problem import PathLike, Task
from l2o_envs.envs.configuration import Configuration, Tuning
from l2o_envs.scenarios.editing.editor import FEATURE_BOUND
from l2o_envs.scenarios.editing.posing import Editing
from l2o_envs.scenarios.tuning.actions import Request
from l2o_envs.scenarios.tuning.log import Entry, Log
from l2o_envs.scenarios.tuning.portfolio_actions import Order, PortfolioBrief
from l2o_envs.scenarios.tuning.target import Target, made_number

#: The least share of the budget that a new instance costs.
EDIT_FEE = 1e-4


class Portfolio(Configuration):
    """``Configuration`` with several slots, in which new training instances can be made.

    The members run side by side, each with its own seed, and each test run counts for the best.

    Action
    ------
    That of ``Configuration``, whose last number names the slot that the configuration takes. If
    the target's problem has mutators, six more follow: an instance made earlier, to stand in for
    the training instance; a mutator; and its stroke. With a mutator nothing is run, and the
    instance's mutant is added to the training instances. ``encode`` and ``encode_edit`` build
    actions.

    Observation
    -----------
    That of ``Configuration``, and which slots are ``filled``. With mutators, also whether the step
    has ``edited`` an instance, that one's features as ``traits``, and ``made``, the logarithm of
    one more than the number of new instances.

    Rewards
    -------
    The last is minus the portfolio's cost on the test instances, scaled like ``cost``. All others
    are 0.

    Episode end
    -----------
    As for ``Configuration``. The first slot starts with the default, and the others empty. A new
    instance takes from the budget the search for its best solution, and at least a ten-thousandth.

    Arguments
    ---------
    slots
        The most members that the portfolio may have. The rest are those of ``Configuration``.
    """

    problem: Task[Tuning] = Task("portfolio", maximize=False, objective=Tuning.score)
    brief: PortfolioBrief

    def __init__(
        self, target: Target | PathLike = "tsp-mixed", *, slots: int = 4, **arguments: Any
    ) -> None:
        super().__init__(target, slots=slots, **arguments)
        editing, seen = self._target.editing, dict(cast(spaces.Dict, self.observation_space))
        seen["filled"] = spaces.MultiBinary(slots)
        self.brief = PortfolioBrief(
            **vars(self.brief),
            mutators=tuple(editing.editor.mutators) if editing else (),
            load_traits=partial(_traits, editing, self._target.training) if editing else None,
        )
        if editing:
            traits = box(-FEATURE_BOUND, FEATURE_BOUND, len(editing.editor.feature_names))
            seen |= {"edited": spaces.MultiBinary(1), "made": box(0, 50), "traits": traits}
        self.action_space = box(-1, 1, self.brief.width)
        self.observation_space = cast(Any, spaces.Dict(seen))
        self._mutants: list[Any] = []

    @property
    def made(self) -> list[Any]:
        """The instances that this episode has made."""
        return self._mutants[: since_reset(self.log).edits]

    def encode_edit(self, instance: int, edit: Edit) -> Floats:
        """The action that adds a mutant of a training instance, or of one made before."""
        action: Floats = self.brief.encode([Order(instance, edit)])[0]
        return action

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin an episode, with the target's own training instances alone."""
        self._mutants, self._posed = [], {}
        return super().reset(seed=seed, options=options)

    def _steps(self, log: Log, requests: Sequence[Request | Order]) -> Generator[Step]:
        for kind, batch in groupby(requests, type):
            yield from (self._edits if kind is Order else super()._steps)(log, cast(Any, [*batch]))

    def _edits(self, log: Log, orders: Sequence[Order]) -> Iterator[Step]:
        editing, first = cast(Editing, self._target.editing), len(self._mutants)
        for instance, edit in orders:
            made, seed = self._made_place(instance), self._seed_offset + len(self._mutants)
            parent = (
                editing.original(self._number(instance)) if made is None else self._mutants[made]
            )
            self._mutants.append(editing.editor.apply(parent, edit._replace(seed=seed)))
        mutants = self._mutants[first:]
        posings = list(self._workers.map(editing.pose, mutants))
        for mutant, (posed, work) in zip(mutants, posings, strict=True):
            self._posed[made_number(mutant.digest)] = posed
            log.add_edit(work := max(work, EDIT_FEE * self.brief.budget))
            self._idle = 0
            news = {
                "edited": np.ones(1, np.int8),
                "traits": editing.editor.features(mutant),
                "work": np.array([min(work / self.brief.budget, 1)]),
            }
            yield self._observe(log, None) | news, 0.0, False, False, {}

    def _made_place(self, instance: int) -> int | None:
        beyond = instance - self.brief.instances
        return beyond % len(self._mutants) if beyond >= 0 and self._mutants else None

    def _number(self, instance: int) -> int:
        if (made := self._made_place(instance)) is not None:
            return made_number(self._mutants[made].digest)
        return super()._number(instance % self.brief.instances)

    def _observe(self, log: Log, entry: Entry | None) -> Observation:
        seen = super()._observe(log, entry)
        seen["filled"] = np.array([values is not None for values in log.slots], np.int8)
        if editing := self._target.editing:
            seen["edited"], seen["made"] = np.zeros(1, np.int8), np.log1p([log.edits])
            seen["traits"] = np.zeros(len(editing.editor.feature_names))
        return seen


def _traits(editing: Editing, numbers: Sequence[int]) -> Floats:
    return np.array([editing.editor.features(editing.original(number)) for number in numbers])
