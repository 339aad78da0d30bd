"""Agents that are trained, their trainers and their recipes. torch loads on demand."""
