"""Getting solutions out of any agent: a solver, a policy, a plain function or an SB3 model."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import groupby
from pkgutil import resolve_name
from typing import Any

import gymnasium
import numpy as np

from l2o_agents.models import Model
from l2o_envs.core.agents import DEFAULT_BUDGET, Answer, Budget, Solver, accepted, signature
from l2o_envs.core.errors import InputError
from l2o_envs.core.jit import now
from l2o_envs.core.playing import is_policy, steps_of
from l2o_envs.core.problem import Instance
from l2o_envs.envs import STEERED, environments_of, has_dynamics, rules_of
from l2o_envs.problems import problem_of
from l2o_envs.scenarios.tuning.users.portfolio import UsersPortfolio
from l2o_leaderboards.agents import is_users_solver, load_agent
lazy from l2o_agents.selection.selector import Selector


def solve(
    instance: object,
    agent: Any = "auto",
    seed: int = 0,
    budget: Budget = DEFAULT_BUDGET,
    problem: str | None = None,
) -> Answer:
    """Solve one instance with an agent or its name; by default with the best one for it.

    Name the ``problem`` where the instance does not tell, as a graph does not.
    """
    if isinstance(agent, str | os.PathLike):
        named = None if is_users_solver(agent) else problem_of(instance, problem).name
        agent = load_agent(agent, named)
    if isinstance(agent, UsersPortfolio):  # which reads the file itself
        return agent.solve([instance], seed, budget)[0]
    rules = problem_of(instance, problem)
    return answers(as_solver(agent, rules.name), [rules.instance(instance)], seed, budget)[0]


def as_solver(
    agent: Any,
    problem: str,
    environment: str | None = None,
    arguments: Mapping[str, Any] | None = None,
) -> Solver:
    """Make a solver of an agent. With an ``environment``, it must be a policy for that one."""
    if isinstance(agent, type):
        raise InputError(f"{agent.__name__} is a class; make an object of it")
    wanted = getattr(agent, "environment", None)
    if isinstance(agent, Solver):
        if environment is not None:
            raise InputError(f"this takes a policy for {environment}, but the agent is a solver")
        if isinstance(agent, Model) and wanted not in environments_of(problem, wanted):
            raise InputError(f"the model is made for {agent.environment}, and not for {problem}")
        return agent
    if not is_policy(agent):
        raise InputError(f"a {type(agent).__name__} is no agent: it has no solve, predict or call")
    if environment is None and problem in STEERED:
        return _steering(agent, problem)
    allowed = [environment] if environment else environments_of(problem, wanted)
    if not allowed:
        raise InputError(f"{problem} has no environment for a policy to play; name a solver")
    arguments = {**getattr(agent, "arguments", {}), **(arguments or {})}
    if "budget" in arguments and arguments["budget"] is None:
        raise InputError("with budget=None an episode would never end")
    if hasattr(agent, "observation_space") and has_dynamics(allowed[0]):
        player = _in_its_spaces(agent, allowed, arguments)
    elif (own := getattr(agent, "environment", allowed[0])) in allowed:
        player = Player(agent, own, arguments)
    else:
        raise InputError(f"the agent plays {own}, not {' or '.join(allowed)}")
    solver_for = getattr(rules_of(player.environment), "solver_for", None)
    return solver_for(agent) if solver_for and environment is None else player


def _steering(policy: Any, problem: str) -> Solver:
    """The problem's solver, with a policy deciding within it."""
    steered = STEERED[problem].items()
    allowed = {env_id: solver for task, solver in steered for env_id in environments_of(task)}
    if (own := getattr(policy, "environment", None)) not in allowed:
        fault = f"not {own}" if own else "and say so in its attribute 'environment'"
        raise InputError(f"to solve {problem}, a policy must play {' or '.join(allowed)}, {fault}")
    solver: Solver = resolve_name(allowed[str(own)])(policy=policy)
    return solver


def _in_its_spaces(model: Any, allowed: Sequence[str], arguments: Mapping[str, Any]) -> Player:
    """An SB3 model plays only the spaces that it was made for, so smaller instances are padded."""
    space = model.action_space
    actions = int(np.max(getattr(space, "nvec", getattr(space, "n", 0))))
    for environment in allowed:
        sized = {"n": actions - getattr(rules_of(environment), "other_actions", 0), **arguments}
        with suppress(TypeError), gymnasium.make(environment, **sized) as env:
            if env.observation_space == model.observation_space:
                return Player(model, environment, sized)
    raise InputError(
        f"the model's observations are not those of {' or '.join(allowed)}; if it was trained "
        "with arguments, state them as in model.arguments = {'mode': 'insert'}"
    )


def answers(
    solver: Solver, instances: Sequence[Instance], seed: int, budget: Budget
) -> list[Answer]:
    """Call a solver, which need not take a seed or a budget and may return bare solutions."""
    returned = solver.solve(instances, **accepted(solver.solve, seed=seed, budget=budget))
    found = list(returned) if isinstance(returned, Iterable) else []
    if len(found) != len(instances):
        raise InputError(f"the solver returned {len(found)} solutions, not {len(instances)}")
    return [item if isinstance(item, Answer) else Answer(item) for item in found]


def fitted(agent: Any, data: Any, seed: int) -> Any:
    """A copy of an agent that has learned from some data and nothing else, if it can learn.

    A stored model that was fitted to anything else might know the test instances.
    """
    if not hasattr(agent, "fit") or getattr(agent, "fitted_to", None) == data.fingerprint:
        return agent
    original, agent = agent, deepcopy(agent)
    if isinstance(original, Selector):
        agent.watch = original.watch
    options = accepted(
        agent.fit, seed=seed + (getattr(agent, "seed", 0) if isinstance(agent, Model) else 0)
    )
    try:
        signature(agent.fit).bind(data, **options)
    except TypeError as error:
        raise InputError(f"the agent's fit must take the training data alone: {error}") from None
    agent.fit(data, **options)
    return agent


@dataclass(frozen=True)
class Player:
    """A policy as a solver. It plays one episode on each instance, to the environment's end.

    Where every state has a solution, it also stops when the budget's seconds are up.
    """

    policy: Any
    environment: str
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def solve(
        self, instances: Sequence[Instance], seed: int = 0, budget: Budget = DEFAULT_BUDGET
    ) -> list[Answer]:
        found = []
        for needed, group in groupby(instances, self._arguments_for):
            with gymnasium.make(self.environment, **{**needed, **self.arguments}) as env:
                space = env.observation_space
                if getattr(self.policy, "observation_space", space) != space:
                    raise InputError("the model's observations are not those of this benchmark")
                found += [self._play(env.unwrapped, instance, seed, budget) for instance in group]
        return found

    def _arguments_for(self, instance: Instance) -> dict[str, Any]:
        wishes: Any = getattr(self.policy, "arguments_for", lambda instance: {})
        return {**rules_of(self.environment).arguments_for(instance), **wishes(instance)}

    def _play(self, env: Any, instance: Instance, seed: int, budget: Budget) -> Answer:
        anytime = getattr(rules_of(self.environment), "anytime", False)
        deadline = now() + budget.seconds if anytime and budget.seconds else math.inf
        # The instance alone decides how the episode starts, so that all agents start alike.
        episode_seed = int(instance.digest[:15], 16)
        observation, info = env.reset(seed=episode_seed, options={"instance": instance})
        own_seed = int(np.random.SeedSequence([seed, episode_seed]).generate_state(1)[0])
        info |= {"seed": own_seed} | ({"seconds": budget.seconds} if budget.seconds else {})
        for last in steps_of(self.policy, env, observation, info):
            if now() >= deadline:
                last = env.outcome()
                break
        return Answer(None if last["solution"] is None else np.array(last["solution"]))
