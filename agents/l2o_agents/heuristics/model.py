"""What the learned choosers of heuristics share: their inputs, and the programs they train on."""

import numpy as np
from pydantic import PositiveFloat

from l2o_agents.program_settings import ProgramSettings
from l2o_agents.record_model import RecordModel
from l2o_envs.core.arrays import Array, Observation
from l2o_envs.envs.bnb_heuristic import BUDGET, BnBHeuristic
from l2o_envs.solvers.mip.heuristic_features import NODE, SCORES, STATISTICS
from l2o_envs.solvers.mip.heuristics import HEURISTICS, PROGRESS, RECORD_FIELDS

#: An input has so many numbers on the node and the solve, and then each heuristic's record.
CONTEXT = len(NODE) + len(SCORES) * len(STATISTICS) + len(PROGRESS)
RECORDS = len(HEURISTICS), len(RECORD_FIELDS)
INPUTS = CONTEXT + RECORDS[0] * RECORDS[1]


class EpisodeSettings(ProgramSettings):
    """The arguments of the environment to train in."""

    budget: PositiveFloat = BUDGET

    def environment(self) -> BnBHeuristic:
        """A new one."""
        return BnBHeuristic(self.n, self.distribution, instances=self.instances, budget=self.budget)


def raw_inputs(observation: Observation) -> Array:
    """An observation as one vector, without the budget, which a user's own solve has not."""
    parts = "node", "fractional", "progress", "record"
    return np.concatenate([observation[key].ravel() for key in parts])


class HeuristicModel(RecordModel):
    """Takes ``raw_inputs``."""

    environment = "l2o/BnBHeuristic-v0"
    context, records = CONTEXT, RECORDS
