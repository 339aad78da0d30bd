"""Putting a policy in charge of one kind of decision in a user's own model."""

import logging
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from pyscipopt import SCIP_STAGE, Model

from l2o_envs.core.arrays import Observation
from l2o_envs.core.environment import is_choice
from l2o_envs.core.errors import InputError, choose, whole_number
from l2o_envs.core.playing import actor, is_policy, reset_policy
from l2o_envs.envs import ENVIRONMENTS, rules_of
from l2o_envs.envs.branch_and_bound import BranchAndBound
from l2o_envs.problems.mip.conversion import check_model
from l2o_envs.solvers.mip.tree_search import TreeSearch

#: By the id of their models, which keep them alive.
_ATTACHED = WeakValueDictionary[int, "Attachment"]()


class Attachment(TreeSearch):
    """What watches a model that has policies attached.

    Attributes
    ----------
    decisions
        How many each policy has made, by the id of its environment.
    error
        The exception that stopped the solve, if one did.
    """

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.decisions: dict[str, int] = {}

    def fail(self, error: BaseException) -> None:
        """The user's ``optimize()`` cannot raise it, so it is logged."""
        super().fail(error)
        logging.getLogger("l2o_envs").error("the policy failed, so SCIP stops", exc_info=error)

    def check(self) -> None:
        """Raise the exception that stopped the solve, if one did."""
        if self.error is not None:
            raise self.error


@dataclass
class _Decider:
    """Asks a policy, and lets only a legal action through to SCIP."""

    policy: Any
    environment: str
    decisions: dict[str, int]
    mask: Any = field(init=False)

    def __post_init__(self) -> None:
        self.act = actor(self.policy, lambda: self.mask)
        self.decisions[self.environment] = 0

    def __call__(self, observation: Observation) -> int:
        self.mask = observation["action_mask"].astype(bool)
        action = self.act(observation)
        if not (is_choice(action, len(self.mask)) and self.mask[action]):
            raise InputError(f"the policy chose {action!r}, which the action mask does not allow")
        self.decisions[self.environment] += 1
        return int(action)


def attach(model: Model, policy: Any, environment: str | None = None, seed: int = 0) -> Attachment:
    """Let a policy decide in a PySCIPOpt model, which its owner then solves by ``optimize()``.

    Only the parameters of the policy's own kind of decision change. A model takes one policy of
    each kind. If a policy raises, the traceback is logged and the solve is interrupted.

    Parameters
    ----------
    policy
        One of our agents, a function ``observation -> action``, or an SB3 model.
    environment
        The id of the environment that it plays, if it has no ``environment`` of its own.
    seed
        For the policy's own randomness.
    """
    if not isinstance(model, Model):
        raise InputError(f"a policy attaches to a PySCIPOpt Model, not a {type(model).__name__}")
    check_model(model)
    if model.getStage() != SCIP_STAGE.PROBLEM:
        raise InputError("attach a policy after building the model, and before solving it")
    environment, seed = _played_by(policy, environment), whole_number("seed", seed, 0, 2**64)
    if not issubclass(rules := rules_of(environment), BranchAndBound):
        raise InputError(f"{environment} makes no decision inside SCIP")
    control = rules.control_for(model, **getattr(policy, "arguments", {}))
    attachment = _ATTACHED.get(id(model))
    if attachment is None or attachment.model is not model:
        attachment = _ATTACHED[id(model)] = Attachment(model)
    if environment in attachment.decisions:
        raise InputError(f"the model already has a policy for {environment}")
    reset_policy(policy, {"seed": seed})
    control.install(attachment, _Decider(policy, environment, attachment.decisions))
    return attachment


def _played_by(policy: Any, named: str | None) -> str:
    """The id of the policy's environment. It may be named as for ``gymnasium.make``."""
    if isinstance(policy, type) or not is_policy(policy):
        raise InputError(f"{policy!r} is no policy; give a function or an agent")
    own = getattr(policy, "environment", None)
    if not (named or own):
        raise InputError("say what the policy plays, as in environment='l2o/BnBHeuristic-v0'")
    environment = str(named).removeprefix("l2o_envs:") if named else str(own)
    choose("environment", environment, ENVIRONMENTS)
    if own not in (None, environment):
        raise InputError(f"the policy plays {own}, not {environment}")
    return environment
