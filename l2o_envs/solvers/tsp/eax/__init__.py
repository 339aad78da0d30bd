"""The genetic algorithm with edge assembly crossover (Nagata and Kobayashi, 2013)."""

from l2o_envs.solvers.tsp.eax.solver import EdgeAssembly, RestartingEdgeAssembly

__all__ = ["EdgeAssembly", "RestartingEdgeAssembly"]
