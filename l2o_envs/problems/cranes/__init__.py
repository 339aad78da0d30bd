"""Scheduling quay cranes that cannot cross."""
