"""Run every environment, and every baseline that names no extra, in an install without torch."""

from importlib.util import find_spec
from itertools import islice

import gymnasium

from l2o_baselines import BASELINES
from l2o_envs import Budget
from l2o_envs.core.agents import Solver
from l2o_envs.core.playing import steps_of
from l2o_envs.envs import ENVIRONMENTS, environments_of
from l2o_envs.problems import problem_named
from l2o_leaderboards import load_agent, solve

STEPS = 3


def play(agent, env_id):
    with gymnasium.make(env_id, **getattr(agent, "arguments", {})) as env:
        observation, info = env.reset(seed=0)
        assert list(islice(steps_of(agent, env.unwrapped, observation, info | {"seed": 0}), STEPS))


assert find_spec("torch") is None
for env_id in ENVIRONMENTS:
    play(load_agent("random"), env_id)
plain = [row for row in BASELINES if row.problem and "extra)" not in row.summary]
for row in plain:
    agent = load_agent(row.name, row.problem)
    if isinstance(agent, Solver):
        problem = problem_named(row.problem)
        (instance,) = problem.generate(20, 1)
        answer = solve(instance, agent, budget=Budget(seconds=0.2), problem=row.problem)
        if not answer.infeasible:
            problem.objective(instance, answer.solution)
    else:
        play(agent, getattr(agent, "environment", None) or environments_of(row.problem)[0])
print(f"{len(ENVIRONMENTS)} environments and {len(plain)} baselines run without torch.")
