"""Ant colony optimisation: one engine, and its three classic variants as presets."""

from l2o_envs.solvers.tsp.ants.solver import AntColony, AntColonySystem, AntSystem, MaxMinAntSystem

__all__ = ["AntColony", "AntColonySystem", "AntSystem", "MaxMinAntSystem"]
