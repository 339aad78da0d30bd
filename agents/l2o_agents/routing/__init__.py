"""Neural solvers for routing problems."""

from l2o_envs.core.errors import require

require("torch", extra="agents")
