"""Our exact knapsack solvers as a scenario, and the features of a knapsack."""
