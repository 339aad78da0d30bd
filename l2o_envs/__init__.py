"""Gymnasium environments for learning to optimize.

Importing the package registers the environments. Everything else loads on first use.
"""

from l2o_envs.envs import register
lazy from l2o_envs.core.agents import Answer, Budget
lazy from l2o_envs.core.errors import InputError
lazy from l2o_envs.envs.attachment import attach
lazy from l2o_envs.problems import read, score
lazy from l2o_envs.problems.cranes.instance import CraneInstance
lazy from l2o_envs.problems.graph.instance import GraphInstance
lazy from l2o_envs.problems.knapsack.instance import KnapsackInstance
lazy from l2o_envs.problems.mip.files import write_program
lazy from l2o_envs.problems.mip.instance import MIPInstance
lazy from l2o_envs.problems.tsp.instance import TSPInstance
lazy from l2o_envs.problems.vrp.instance import VRPInstance
lazy from l2o_envs.scenarios.catalog import load_scenario
lazy from l2o_envs.scenarios.tuning.catalog import load_target
lazy from l2o_envs.scenarios.tuning.users.function import function_target

__all__ = [
    "Answer",
    "Budget",
    "CraneInstance",
    "GraphInstance",
    "InputError",
    "KnapsackInstance",
    "MIPInstance",
    "TSPInstance",
    "VRPInstance",
    "attach",
    "function_target",
    "load_scenario",
    "load_target",
    "read",
    "score",
    "write_program",
]

register()
