"""Selectors: agents that are fitted to a table of runs and then choose solvers."""
