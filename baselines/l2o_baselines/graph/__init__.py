"""Baselines for the vertex cover and the maximum cut."""
