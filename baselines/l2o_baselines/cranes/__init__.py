"""Baselines for crane scheduling. Its tree search is in ``l2o_baselines.mcts``."""
