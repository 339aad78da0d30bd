"""A feasibility pump as a solver of programs."""

import math
from typing import Any

from l2o_envs.core.agents import DEFAULT_BUDGET, Answer, Budget
from l2o_envs.core.errors import InputError
from l2o_envs.core.jit import now
from l2o_envs.core.playing import steps_of
from l2o_envs.envs.feasibility_pump import FeasibilityPump
from l2o_envs.problems.mip.instance import MIPInstance
from l2o_envs.solvers.anytime import SerialSolver, deferred_interrupt

#: The projections when the budget has neither ticks nor seconds.
PROJECTIONS = 1000
#: The ticks of a projection, and those for each nonzero on top: rounded from CPU times.
_PROJECTION_TICKS, _NONZERO_TICKS = 150_000, 300


class PumpSolver(SerialSolver[MIPInstance]):
    """Plays one episode, and gives its point. The limits are looked at between projections."""

    policy: Any

    def run(self, instance: MIPInstance, seed: int = 0, budget: Budget = DEFAULT_BUDGET) -> Answer:
        deadline = now() + (budget.seconds or math.inf)
        price = _PROJECTION_TICKS + _NONZERO_TICKS * instance.matrix.nnz
        usual = None if budget.seconds else PROJECTIONS
        limit = min(math.ceil(budget.ticks / price), 10**9) if budget.ticks else usual
        env = FeasibilityPump(instances=[instance], budget=limit)
        space = env.observation_space
        if getattr(self.policy, "observation_space", space) != space:
            raise InputError("the model's observations are those of programs of another size")
        observation, info = env.reset()
        with deferred_interrupt() as interrupt:
            for last in steps_of(self.policy, env, observation, info | {"seed": seed}):  # noqa: B007
                if interrupt.is_set() or now() >= deadline:
                    break
        return Answer(
            last.get("values"),
            ticks=env.projections * price,
            interrupted=interrupt.is_set(),
            infeasible=last.get("status") == "infeasible",
        )
