"""Random forests (Breiman, 2001) that are quick to grow and are stored as plain arrays."""

from l2o_envs.core.forest.growing import grow_forest
from l2o_envs.core.forest.trees import Forest

__all__ = ["Forest", "grow_forest"]
