"""Monte Carlo tree search for any environment that supplies a bound and a rollout."""

from l2o_baselines.mcts.iteration import grow
from l2o_baselines.mcts.rules import DONE, Rules
from l2o_baselines.mcts.solver import MonteCarloTreeSearch, RepeatedRollouts, SearchSpace

__all__ = ["DONE", "MonteCarloTreeSearch", "RepeatedRollouts", "Rules", "SearchSpace", "grow"]
