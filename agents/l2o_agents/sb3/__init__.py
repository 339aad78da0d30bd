"""Stable-Baselines3 on our environments."""

from l2o_envs.core.errors import require

require("sb3_contrib", extra="agents")

from l2o_agents.sb3.vec_env import make_vec_env  # noqa: E402

__all__ = ["make_vec_env"]
