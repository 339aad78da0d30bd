"""Guided local search."""

from l2o_envs.solvers.tsp.guided.solver import GuidedLocalSearch

__all__ = ["GuidedLocalSearch"]
