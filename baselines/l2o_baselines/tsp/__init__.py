"""Baselines for the travelling salesman problem."""
