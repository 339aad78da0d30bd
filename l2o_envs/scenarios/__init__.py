"""Scenarios: what a solver costs on an instance, looked up in a table or found by running it."""
