"""Our TSP solvers as a scenario, and the features of a TSP instance."""
