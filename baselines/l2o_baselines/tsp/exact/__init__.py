"""The exact solver: dynamic programming for a few cities, branch and cut for more."""

from l2o_baselines.tsp.exact.solver import Exact

__all__ = ["Exact"]
