"""Sparse weighted graphs, and two problems on them: minimum vertex cover and maximum cut."""
