"""Find a feasible point of a mixed-integer program by projecting and rounding in turn."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from gymnasium import spaces
from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from l2o_envs.core.arrays import Floats, Observation
from l2o_envs.core.boxes import Step, box, checked_actions
from l2o_envs.core.environment import Environment, NoEpisodeError, given_instance
from l2o_envs.core.errors import InputError, InvalidSolutionError, whole_number
from l2o_envs.core.problem import Task
from l2o_envs.core.settings import Settings
from l2o_envs.problems.mip.case import ProgramCase
from l2o_envs.problems.mip.instance import INFINITY, objective
from l2o_envs.problems.mip.source import ProgramSource
from l2o_envs.solvers.mip.projection import Aim, Domains, Relaxation, unit_costs
from l2o_envs.solvers.mip.pump_features import FEATURES, Survey

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BUDGET = 100
#: An action of a puts a target sinh(REACH * a) from the rounded value: a million at most.
REACH = float(np.arcsinh(1e6))


class Outcome(Settings):
    """An episode's solution: its length, and the nonzeros of its feasible point if it has one."""

    projections: NonNegativeInt
    columns: list[NonNegativeInt] | None = None
    values: list[float] = []  # noqa: RUF012  (pydantic copies it)


_SOLUTION = TypeAdapter(tuple[Outcome])


@dataclass(frozen=True)
class Pumping(ProgramCase):
    """A program and the projections allowed on it: a benchmark's case."""

    budget: int | None = BUDGET

    @cached_property
    def digest(self) -> str:
        return sha256(f"{self.program.digest} {self.budget}".encode()).hexdigest()

    def score(self, solution: Any) -> float:
        """The projections, if the point is feasible; or with no point one more than the budget."""
        try:
            (outcome,) = _SOLUTION.validate_python(list(solution))
        except TypeError, ValidationError:
            raise InvalidSolutionError(
                "a solution is a list of one table, of projections, columns and values"
            ) from None
        if outcome.projections > (allowed := self.budget or outcome.projections):
            raise InvalidSolutionError(f"{outcome.projections} projections are over {allowed}")
        if (columns := outcome.columns) is None:
            return allowed + 1.0
        if len(columns) != len(outcome.values) or max(columns, default=0) >= self.n:
            raise InvalidSolutionError(f"each value needs a column below {self.n:,}")
        point = np.zeros(self.n)
        point[columns] = outcome.values
        objective(self.program, point)
        return float(outcome.projections)


@dataclass(frozen=True, eq=False)
class Brief:
    """Turns the objectives of an episode into actions, and back."""

    domains: Domains
    shape: tuple[int, ...]

    def towards(
        self, point: Floats, targets: Floats, weights: Floats | float = 1.0, costs: Any = 0.0
    ) -> Floats:
        """The action that minimises ``costs @ x`` plus each integer's weighted distance."""
        lower, _, integer, general = self.domains
        slopes = costs + weights * np.where(targets > lower, -1.0, 1.0) * (integer & ~general)
        pulls = weights * general
        scale = max(np.abs(slopes).max(), pulls.max()) or 1.0
        action = np.zeros(self.shape)
        rows = action.reshape(-1, self.shape[-1])[:, : len(point)]
        rows[0] = slopes / scale
        if len(rows) > 1:
            offsets = np.arcsinh(targets - self.domains.rounded(point)) / REACH
            rows[1:] = pulls / scale, offsets.clip(-1, 1)
        return action

    def aim(self, action: Floats, rounded: Floats) -> Aim:
        """The objective that an action stands for."""
        rows = action.reshape(-1, self.shape[-1])[:, : len(rounded)]
        if len(rows) == 1:
            return Aim(rows[0], np.zeros_like(rounded), rounded)
        targets = self.domains.rounded(rounded + np.sinh(REACH * rows[2]))
        return Aim(rows[0], np.abs(rows[1]), targets)


class FeasibilityPump(Environment):
    """Choose objectives for a program's LP relaxation until its solution rounds to a feasible one.

    An episode starts at the relaxation's optimum. After each projection the integers are rounded
    to the nearest, an LP gives the continuous variables their cheapest values if any fit, and the
    point is checked. Where an LP has no minimum, the costs that lead towards a missing bound are
    left out.

    Action
    ------
    ``Box(-1, 1, (variables,))``: the costs of the next projection, which minimises them exactly.
    If the programs have general integers, the shape is ``(3, variables)``: the costs, the weight of
    each general integer's distance from a target (its sign is ignored), and that target's offset
    from the rounded value. ``info["brief"].towards`` makes either kind from targets.

    Observation
    -----------
    ``point``, the LP's solution; ``features``, a row of ``FEATURES`` for each variable;
    ``slacks``, each row's at the rounded point; ``variable_mask``, 0 for padding; and ``progress``,
    the share of the budget that is spent.

    Rewards
    -------
    -1 for each projection. They sum to minus the objective, which is the number of projections,
    or for a failure one more than the budget.

    Episode end
    -----------
    At a feasible point, or after ``budget`` projections. If the first point is feasible, or the
    relaxation has none, there is one step, which projects nothing. The last info has the
    ``status`` (``"feasible"``, ``"infeasible"`` or ``"failed"``), and the point as ``values``.

    Arguments
    ---------
    n, distribution, instances
        A family of programs and its size, by default 20 jobs of ``"tight-assignment"``; or
        programs, PySCIPOpt models, paths or a folder.
    budget
        The most projections, or ``None`` for no limit.
    """

    problem: Task[Pumping] = Task("pump", maximize=False, objective=Pumping.score)

    def __init__(
        self,
        n: int | None = None,
        distribution: Any = None,
        instances: object = None,
        budget: int | None = BUDGET,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(render_mode)
        self.budget = None if budget is None else whole_number("the budget", budget, 1, 10**9)
        self.source = source = ProgramSource(n, distribution, instances, ("tight-assignment", 20))
        variables, rows, _ = source.sizes
        samples = source.pool or [source.draw(np.random.default_rng(0))]
        general = any(Domains.of(program).general.any() for program in samples)
        self._shape = (3, variables) if general else (variables,)
        self.action_space = box(-1, 1, *self._shape)
        self._parts = {
            "point": box(-INFINITY, INFINITY, variables),
            "features": spaces.Box(-1, 1, (variables, len(FEATURES)), np.float32),
            "slacks": spaces.Box(-1, 1, (max(rows, 1),), np.float32),
            "variable_mask": spaces.Box(0, 1, (variables,), np.int8),
            "progress": box(0, 1),
        }
        self.observation_space = cast(Any, spaces.Dict(dict(self._parts)))
        self._running, self._distances = False, list[float]()

    @staticmethod
    def arguments_for(case: Pumping) -> dict[str, Any]:
        """The arguments of an environment that can play a case."""
        return {"instances": [case.program], "budget": case.budget}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Solve the relaxation, of ``options["instance"]`` if there is one."""
        super().reset(seed=seed)
        self.case = case = self._case(given_instance(options))
        self._relaxation, self._survey = Relaxation(case.program), Survey(case.program)
        self._brief = Brief(self._relaxation.domains, self._shape)
        self.projections, self._distances = 0, []
        self._point: Floats = np.zeros(case.n)
        self._has_point = self._project(Aim(unit_costs(case.program), *np.zeros((2, case.n))))
        self._running = True
        brief = Brief(Domains.of(case.program), self._shape)
        return self._observation(), {"instance": case, "brief": brief}

    def step(self, action: Floats) -> Step:
        """Project, round and check."""
        if not self._running:
            raise NoEpisodeError
        (checked,), paid = checked_actions([action], self.action_space), self.projections
        if self._has_point and self._found is None:
            self.projections += 1
            self._project(self._brief.aim(checked, self._rounded))
            if self._found is None and self.projections != self.case.budget:
                return self._observation(), -1.0, False, False, {}
        self._running, last = False, self._last_info()
        return self._observation(), paid - last["objective"], True, False, last

    def score(self, instance: Pumping, solution: Any) -> float:
        """Check a solution's point. Only running the agent again can confirm its projections."""
        return instance.score(solution)

    def episode_return(self, objective: float) -> float:
        """What an episode's rewards sum to if it ends with that objective."""
        return -objective

    def _case(self, given: object) -> Pumping:
        if not isinstance(given, Pumping):
            source = self.source
            program = source.draw(self.np_random) if given is None else source.fitting(given)
            given = Pumping(program, self.budget)
        if Domains.of(self.source.fitting(given.program)).general.any() and len(self._shape) == 1:
            raise InputError("the environment was made for programs with no general integers")
        return given

    def _project(self, aim: Aim) -> bool:
        """Move to the objective's minimum if one is found, and tell whether it was."""
        point = self._relaxation.project(aim)
        self._point = self._point if point is None else point
        self._rounded = self._brief.domains.rounded(self._point).clip(-INFINITY, INFINITY)
        self._found = None if point is None else self._relaxation.completed(self._rounded)
        self._features = self._survey.features(self._point, self._rounded, aim.slopes)
        self._distances.append(float(np.abs(self._point - self._rounded).sum()))
        return point is not None

    def _observation(self) -> Observation:
        seen = {key: np.zeros(part.shape, part.dtype) for key, part in self._parts.items()}
        n, slacks = self.case.n, self._survey.slacks()
        seen["point"][:n], seen["features"][:n] = self._point, self._features
        seen["slacks"][: len(slacks)], seen["variable_mask"][:n] = slacks, 1
        seen["progress"][0] = self.projections / (self.case.budget or np.inf)
        return seen

    def _last_info(self) -> dict[str, Any]:
        outcome: dict[str, Any] = {"projections": self.projections}
        status = "infeasible" if self._relaxation.infeasible and not self._has_point else "failed"
        if (found := self._found) is not None:
            status, columns = "feasible", np.flatnonzero(found)
            outcome |= {"columns": columns.tolist(), "values": found[columns].tolist()}
        last = {"illegal_action": False, "status": status, "values": found}
        return last | {"objective": self.case.score([outcome]), "solution": [outcome]}

    def draw(self, axes: Axes) -> None:
        """Each point's distance from its rounding."""
        if not self._distances:
            raise NoEpisodeError
        axes.set_position((0.12, 0.1, 0.84, 0.82))
        axes.plot(self._distances, marker=".")
        title = "distance from the rounded point" + ("" if self._running else ", at the end")
        axes.set(xlabel="projections", ylim=(0, None), title=title)
