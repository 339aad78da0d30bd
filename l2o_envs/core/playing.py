"""Letting a policy play: one of ours, a plain function or an SB3 model."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any, cast

from l2o_envs.core.agents import Policy, accepted
from l2o_envs.core.arrays import Array, Observation
from l2o_envs.core.errors import InputError


def play_episode(policy: Any, env: Any, seed: int) -> dict[str, Any]:
    """Play an episode, whose seed is the policy's too, and return its last info."""
    observation, info = env.reset(seed=seed)
    return deque(steps_of(policy, env, observation, info | {"seed": seed}), 1)[0]


def steps_of(
    policy: Any, env: Any, observation: Observation, info: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """Play an episode that has just been reset, and yield the info after each step or batch."""
    reset_policy(policy, info | {"action_space": env.action_space})
    batched = hasattr(policy, "batch") and hasattr(env, "step_many")
    act = actor(policy, getattr(env, "action_masks", None))
    observations, ended = [observation], False
    while not ended:
        action = policy.batch(observations) if batched else act(observations[0])
        try:
            steps = env.step_many(action) if batched else [env.step(action)]
        except ValueError as error:
            raise InputError(str(error)) from None
        observations, (_, _, ended, _, info) = [step[0] for step in steps], steps[-1]
        if info.get("illegal_action"):
            hint = "; train it with MaskablePPO" * hasattr(policy, "predict")
            raise InputError(f"the agent chose {action}, which the action mask forbids{hint}")
        yield info


def is_policy(agent: object) -> bool:
    """Whether ``actor`` takes it."""
    return callable(agent) or hasattr(agent, "predict")


def reset_policy(policy: Any, info: Mapping[str, Any]) -> None:
    """Tell a policy that an episode begins, if it wants to know."""
    if hasattr(policy, "reset"):
        policy.reset(info)


def actor(policy: Any, action_masks: Callable[[], Array] | None) -> Policy:
    """A policy or an SB3 model as a function of the observation."""
    if callable(policy) and not (
        hasattr(policy, "observation_space") and hasattr(policy, "predict")
    ):
        return cast(Policy, policy)
    options = accepted(policy.predict, deterministic=True)
    if action_masks is None or not accepted(policy.predict, action_masks=None):
        return lambda observation: policy.predict(observation, **options)[0]
    return lambda seen: policy.predict(seen, **options, action_masks=action_masks())[0]
