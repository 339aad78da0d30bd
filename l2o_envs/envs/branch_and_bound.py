"""What the environments inside SCIP share: an episode is a solve that waits at each decision."""

from abc import abstractmethod
from collections import OrderedDict
from hashlib import sha256
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np
from gymnasium import spaces
from pyscipopt import Model

from l2o_envs.core.arrays import Array, Observation
from l2o_envs.core.boxes import Step
from l2o_envs.core.environment import (
    Environment,
    NoEpisodeError,
    checked_choice,
    given_instance,
    since_reset,
)
from l2o_envs.core.errors import InvalidSolutionError
from l2o_envs.core.suspension import Suspended
from l2o_envs.problems.mip.conversion import BorrowedModel
from l2o_envs.problems.mip.source import ProgramSource
from l2o_envs.solvers.mip.running import Running, Solve, Standing, check_budget, draw_standing
from l2o_envs.solvers.mip.tree_search import Control, TreeSearch

if TYPE_CHECKING:
    from matplotlib.axes import Axes


#: So many episodes' objectives are remembered, so that scoring them need not replay them.
_REMEMBERED = 10_000


class BranchAndBound(Environment):
    """The shell around a control. A subclass gives the spaces, the control and the measure.

    An episode with no decision in it, as when presolving settles the program, has one step, for
    which the mask allows action 0.
    """

    #: The family and the n of the programs, unless others are given.
    usual: ClassVar[tuple[str, int]]
    #: SCIP's parameters, beyond those that the control sets.
    parameters: ClassVar[dict[str, Any]] = {}
    _played: ClassVar[OrderedDict[tuple[type, str, bytes], float]] = OrderedDict()

    def __init__(
        self,
        n: int | None,
        distribution: Any,
        instances: object,
        budget: float | None,
        render_mode: str | None,
    ) -> None:
        super().__init__(render_mode)
        check_budget(budget)
        self.source, self.budget = ProgramSource(n, distribution, instances, self.usual), budget
        self._running: Running | None = None
        self._suspended: Suspended[Observation] | None = None
        self._mask: Array | None = None

    @abstractmethod
    def control(self, case: Solve) -> Control:
        """A new control for an episode."""

    @classmethod
    def control_for(cls, model: Model, **arguments: Any) -> Control:
        """The control for a user's own model, given a policy's arguments for the environment."""
        env = cast(Any, cls)(**arguments | {"instances": [model]})
        return cast(Control, env.control(Solve(env.source.pool[0], None)))

    @abstractmethod
    def objective(self, case: Solve, search: TreeSearch, ended: Standing | None) -> float:
        """What the solve has cost so far, which is asked at each step; or in all, once ended."""

    @abstractmethod
    def illegal_return(self, decisions: int) -> float:
        """The return after a masked action: below any other, and rising with the decisions."""

    def episode_return(self, objective: float) -> float:
        """What an episode's rewards sum to if it ends with that objective."""
        return -objective

    @staticmethod
    def arguments_for(case: Solve) -> dict[str, Any]:
        """The arguments of an environment that can play a case."""
        return {"instances": [case.program], "budget": case.budget}

    @classmethod
    def replay(cls, case: Solve, decisions: Any) -> float:
        """The objective of a list of actions, which must be legal and end the episode."""
        actions = np.asarray(decisions)
        if actions.ndim != 1 or actions.dtype.kind not in "iu":
            raise InvalidSolutionError("a solution is a list of actions, which are whole numbers")
        if (known := cls._played.get(cls._key(case, actions))) is not None:
            return known
        with cls(**cls.arguments_for(case)) as env:
            env.reset(options={"instance": case})
            for count, action in enumerate(actions.tolist(), 1):
                if action not in env.action_space or not env.action_masks()[action]:
                    raise InvalidSolutionError(f"action {count}, {action}, is not legal there")
                *_, ended, _, info = env.step(action)
                if ended != (count == len(actions)):
                    fate = "ends" if ended else "goes on"
                    raise InvalidSolutionError(f"the solve {fate} after {count} actions")
        return float(info["objective"])

    @property
    def model(self) -> BorrowedModel:
        """SCIP's model, to read while an episode runs. It is freed when that ends."""
        if self._mask is None or since_reset(self._running).last is not None:
            raise NoEpisodeError
        return BorrowedModel(since_reset(self._running).model)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin a solve, of ``options["instance"]`` if there is one, up to its first decision."""
        super().reset(seed=seed)
        case = self._case(given_instance(options))
        self.close()
        self.case, self._decisions, self._paid = case, list[int](), 0.0
        self._running = Running(case, self.control(case), self.parameters)
        self._suspended = Suspended(self._running.solve)
        return self._shown(self._suspended.start()), {"instance": case}

    def step(self, action: Any) -> Step:
        """Decide. The last step's info has the ``objective``, the ``solution`` and the standing."""
        mask, running = self.action_masks(), since_reset(self._running)
        if not mask[action := checked_choice(action, len(mask))]:
            self.close()
            reward = self.illegal_return(len(self._decisions)) - self._paid
            return self._blank(), reward, True, False, {"illegal_action": True}
        self._decisions.append(action)
        self._mask = None  # until the next question, so that Ctrl-C asks for a reset
        observation = None if running.last else cast(Any, self._suspended).resume(action)
        objective = self.objective(self.case, running.search, running.last)
        reward, self._paid = (due := self.episode_return(objective)) - self._paid, due
        if observation is not None:
            return self._shown(observation), reward, False, False, {}
        self._played[self._key(self.case, np.array(self._decisions))] = objective
        if len(self._played) > _REMEMBERED:
            self._played.popitem(last=False)
        last = {"illegal_action": False, "objective": objective, "solution": self._decisions}
        return self._blank(), reward, True, False, last | self.standing()._asdict()

    def action_masks(self) -> Array:
        """Which actions are legal, where MaskablePPO looks for it."""
        return since_reset(self._mask)

    def standing(self) -> Standing:
        """How far the solve has come."""
        return since_reset(self._running).standing()

    def score(self, instance: Solve, solution: Any) -> float:
        """Replay a list of actions on the case that a reset's info names."""
        return self.replay(instance, solution)

    def close(self) -> None:
        """Stop the solve, and free its model."""
        self._mask = None
        if self._suspended is not None:
            self._suspended.close()

    def draw(self, axes: Axes) -> None:
        """The best objective and the dual bound."""
        draw_standing(self.standing(), axes)

    def _case(self, given: Any) -> Solve:
        if isinstance(given, Solve):
            self.source.fitting(given.program)
            return given
        program = self.source.draw(self.np_random) if given is None else self.source.fitting(given)
        return Solve(program, self.budget, int(self.np_random.integers(2**30)))

    def _shown(self, observation: Observation | None) -> Observation:
        observation = observation or self._blank()
        self._mask = observation["action_mask"].astype(bool)
        return observation

    def _blank(self) -> Observation:
        """What is seen where there is nothing to decide."""
        parts = cast(spaces.Dict, self.observation_space).items()
        blank = {key: np.zeros(cast(Any, part.shape), part.dtype) for key, part in parts}
        blank["action_mask"][0] = 1
        return blank

    @classmethod
    def _key(cls, case: Solve, actions: Array) -> tuple[type, str, bytes]:
        return cls, case.digest, sha256(actions.astype("<i8").tobytes()).digest()
