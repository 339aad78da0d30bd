"""A user's own solver as a target: a command or a Python function."""
