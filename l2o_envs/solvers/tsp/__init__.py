"""Solvers for the travelling salesman problem."""
