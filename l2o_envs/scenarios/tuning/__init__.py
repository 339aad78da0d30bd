"""Scenarios in which to configure a solver: its parameter space, its instances and its runs."""
