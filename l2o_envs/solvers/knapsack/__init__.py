"""Solvers of the 0-1 knapsack problem, in exact integer arithmetic."""
