"""Parameterised solvers that run on the work clock."""
