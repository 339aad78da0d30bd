"""Choose the next neighbourhood of a local search for vehicle routes."""

import math
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from l2o_envs.core.arrays import Array, Observation
from l2o_envs.core.boxes import Step
from l2o_envs.core.clock import NEVER, new_clock, resume
from l2o_envs.core.dynamics import DENSE
from l2o_envs.core.environment import Environment, NoEpisodeError, given_instance, since_reset
from l2o_envs.core.errors import InputError, choose
from l2o_envs.core.source import InstanceSource
from l2o_envs.envs.guidance import Guidance, GuidedSearch, make_spaces, slice_ticks
from l2o_envs.problems.vrp.drawing import draw_routes
from l2o_envs.problems.vrp.instance import VRPInstance
from l2o_envs.problems.vrp.problem import VRP
from l2o_envs.solvers.vrp.neighborhoods import NEIGHBORHOODS
from l2o_envs.solvers.vrp.search import Annealing, begin
from l2o_envs.solvers.work import finish

if TYPE_CHECKING:
    from matplotlib.axes import Axes


#: The budget ``"auto"`` is the work of so many steps.
STEPS = 125


class VRPNeighborhood(Environment):
    """Steer simulated annealing from the savings solution, on any variant of vehicle routing.

    A step tries one neighbourhood again and again, for 4,000 ticks a customer (200,000 at least).
    The temperature falls over the budget, whatever is chosen.

    Action
    ------
    The number of one of ``NEIGHBORHOODS``. All are legal, so ``action_mask`` is all ones.

    Observation
    -----------
    The same for all instances. ``search`` is its state, ``instance`` has seven features, and
    ``record`` has a row on each neighbourhood's latest slice. ``guidance`` names their columns.

    Rewards
    -------
    They sum to ``100 * (start / objective - 1)``, where ``start`` is the cost of the first routes.
    So an episode without a solution returns -100, which is less than any other does.

    Episode end
    -----------
    When the budget is spent. The solution is the best seen. If the fleet has never had room for
    all customers, it is ``None``, and the objective is infinite.

    Arguments
    ---------
    n, distribution, instances
        What to play. ``reset(options={"instance": x})`` takes an instance of any size.
    budget
        In ticks, the first solution's included; by default that of 125 steps. With ``None`` the
        search cools in that time and never ends.
    reward
        ``"dense"`` pays for each new best solution, ``"sparse"`` at the end.
    """

    problem = VRP

    def __init__(
        self,
        n: int | None = None,
        distribution: Any = None,
        instances: object = None,
        budget: float | Literal["auto"] | None = "auto",
        reward: str = "dense",
        render_mode: str | None = None,
    ) -> None:
        super().__init__(render_mode)
        if budget not in ("auto", None) and not (isinstance(budget, Real) and 1 <= budget < NEVER):
            raise InputError(f"the budget must be a number of ticks from 1, not {budget!r}")
        self.source = InstanceSource(VRP, n, distribution, instances)
        self.budget, self.dense = budget, choose("reward", reward, DENSE)
        actions, observations = make_spaces()
        self.action_space, self.observation_space = actions, observations  # type: ignore[assignment]
        self._guidance: Guidance | None = None
        self._running = False

    @staticmethod
    def arguments_for(instance: VRPInstance) -> dict[str, Any]:
        """None, because every environment can play every instance."""
        return {}

    @staticmethod
    def solver_for(policy: Any) -> GuidedSearch:
        """A solver that keeps to its caller's ticks, seconds or target."""
        return GuidedSearch(policy=policy)

    @property
    def guidance(self) -> Guidance:
        """The episode's search."""
        return since_reset(self._guidance)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Build the savings solution, of ``options["instance"]`` if there is one."""
        super().reset(seed=seed)
        seeds, given = self.np_random.bit_generator.random_raw(2), given_instance(options)
        instance = self.source.draw(seeds[:1])[0] if given is None else VRP.instance(given)
        clock, ticks = new_clock(), STEPS * slice_ticks(instance)
        if self.budget is not None and self.budget != "auto":
            ticks = int(self.budget)
        search = finish(begin(instance, Annealing(), seeds[1:], clock))
        clock.meter["horizon"] = ticks
        resume(clock, NEVER if self.budget is None else ticks)
        self._guidance, self._running, self._paid = Guidance(instance, search, clock), True, 0.0
        return self._guidance.observation(), {"instance": instance}

    def step(self, action: Any) -> Step:
        """Run a neighbourhood. The last step's info has the ``objective`` and the ``solution``."""
        if not self._running:
            raise NoEpisodeError
        guidance, paid = self.guidance, self._paid
        self._running = next(guidance.advance(action), True) is True  # it pauses only at the end
        info = {} if self._running else self.outcome()
        if info or self.dense:
            self._paid = self.episode_return(info.get("objective", guidance.best))
        return guidance.observation(), self._paid - paid, not self._running, False, info

    def outcome(self) -> dict[str, Any]:
        """The last step's info, which can be had at any time."""
        best = self.guidance.search.solution()
        solution = None if best is None else best.tolist()
        objective = self.score(self.guidance.instance, solution)
        return {"illegal_action": False, "objective": objective, "solution": solution}

    def action_masks(self) -> Array:
        """All actions are legal."""
        return np.ones(len(NEIGHBORHOODS), bool)

    def score(self, instance: object, solution: Any) -> float:
        """Check a solution and return its objective, which for ``None`` is infinite."""
        return math.inf if solution is None else VRP.objective(VRP.instance(instance), solution)

    def episode_return(self, objective: float) -> float:
        """What this episode's rewards sum to if it ends with that objective."""
        start = self.guidance.start
        return 100 * (start / max(objective, 1e-9 * self.guidance.instance.scale) - 1)

    def draw(self, axes: Axes) -> None:
        """The current routes."""
        draw_routes(axes, self.guidance.instance, self.guidance.search.current())
