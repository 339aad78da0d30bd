"""Local searches and exact solvers for the vertex cover and the maximum cut."""
