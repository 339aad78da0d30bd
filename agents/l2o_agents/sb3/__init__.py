"""Stable-Baselines3 on our environments: a fast adapter, and a policy for sets of any size."""

from l2o_envs.core.errors import require

require("sb3_contrib", extra="agents")

from l2o_agents.sb3.knapsack_features import KnapsackFeatures  # noqa: E402
from l2o_agents.sb3.network import Candidates, Features  # noqa: E402
from l2o_agents.sb3.policy import SetPolicy  # noqa: E402
from l2o_agents.sb3.tsp_features import TSPFeatures  # noqa: E402
from l2o_agents.sb3.vec_env import make_vec_env  # noqa: E402

__all__ = ["Candidates", "Features", "KnapsackFeatures", "SetPolicy", "TSPFeatures", "make_vec_env"]
