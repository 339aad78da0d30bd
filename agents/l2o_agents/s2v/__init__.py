"""S2V-DQN: greedy heuristics on graphs, learned by Q-learning."""
