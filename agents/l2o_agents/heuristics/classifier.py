"""Running a heuristic when it is predicted to succeed (Khalil et al., 2017).

A logistic regression for each heuristic predicts from the node's features whether it will find a
new incumbent. In the paper every heuristic with a probability above a half runs. Here a node has
room for one, so the likeliest of those runs. The regressions are fitted together and share most
of their weights, since successes are rare, and they also see the heuristic's record.
"""

import math
from collections.abc import Mapping

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from scipy.sparse import csr_array, hstack
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from l2o_agents.heuristics.model import (
    CONTEXT,
    INPUTS,
    RECORDS,
    EpisodeSettings,
    HeuristicModel,
    raw_inputs,
)
from l2o_agents.trainers import Trainer
from l2o_envs.core.arrays import Array, Floats, Observation
from l2o_envs.core.settings import Settings
from l2o_envs.solvers.mip.heuristics import RECORD_FIELDS

#: The size of the features that give each heuristic its own slopes and its own constant, beside
#: the shared ones. The smaller it is, the more the penalty holds those weights back.
_OWN_SLOPE, _OWN_CONSTANT = 0.3, 5.0
_SUCCESSES = RECORD_FIELDS.index("successes")


class ClassifierSettings(Settings):
    """The probability above which a heuristic runs. Successes weigh as much as failures in it."""

    threshold: float = Field(0.5, ge=0, le=1)


class SuccessClassifier(HeuristicModel):
    """Runs the heuristic that is likeliest to succeed, if it is likely enough."""

    settings_type = ClassifierSettings

    def __init__(self, settings: ClassifierSettings, seed: int = 0, device: str = "cpu") -> None:
        super().__init__(settings, seed, device)
        self.arrays |= {
            "context": np.zeros((RECORDS[0], CONTEXT)),
            "record": np.zeros(RECORDS[1]),
            "constant": np.zeros(RECORDS[0]),
        }

    def probabilities(self, observation: Observation) -> Floats:
        """Each heuristic's chance of success."""
        inputs, weights = self.standardised(raw_inputs(observation)), self.arrays
        own = inputs[CONTEXT:].reshape(RECORDS) @ weights["record"] + weights["constant"]
        chances: Floats = expit(weights["context"] @ inputs[:CONTEXT] + own)
        return chances

    def __call__(self, observation: Observation, /) -> int:
        chances = np.append(self.settings.threshold, self.probabilities(observation))
        return int((chances * observation["action_mask"]).argmax())

    def learn(self, raw: Array, heuristics: Array, successes: Array, penalty: float) -> None:
        """Fit to some calls: the raw inputs, the heuristic from 0, and whether it succeeded."""
        self.calibrate(raw)
        inputs, calls = self.standardised(raw), np.arange(len(raw))
        context, record = inputs[:, :CONTEXT], inputs[:, CONTEXT:].reshape(-1, *RECORDS)
        own = np.column_stack([_OWN_SLOPE * context, np.full(len(raw), _OWN_CONSTANT)])
        columns = heuristics[:, None] * (width := CONTEXT + 1) + np.arange(width)
        places = calls.repeat(width), columns.ravel()
        blocks = csr_array((own.ravel(), places), (len(raw), RECORDS[0] * width))
        design = hstack([csr_array(np.hstack([context, record[calls, heuristics]])), blocks])
        regression = LogisticRegression(alpha=penalty, class_weight="balanced", max_iter=1000)
        weights = regression.fit(design, successes).coef_[0]
        shared, on_record, each = np.split(weights, [CONTEXT, CONTEXT + RECORDS[1]])
        each = each.reshape(RECORDS[0], width)
        self.arrays |= {
            "context": shared + _OWN_SLOPE * each[:, :-1],
            "record": on_record,
            "constant": regression.intercept_ + _OWN_CONSTANT * each[:, -1],
        }


class SuccessLearningSettings(EpisodeSettings):
    """How to gather calls, and how to fit.

    Attributes
    ----------
    episodes
        How many are played between two fits.
    exploration
        The share of the actions that are random. Before the first fit, all are.
    penalty
        On the squares of the weights.
    """

    episodes: PositiveInt = 4
    exploration: float = Field(0.5, gt=0, le=1)
    penalty: PositiveFloat = 30.0


class SuccessLearning(Trainer):
    """Plays, notes which calls succeed, and fits the classifier again to all calls so far."""

    settings_type = SuccessLearningSettings
    model_type = SuccessClassifier

    def __init__(
        self, model: SuccessClassifier, settings: SuccessLearningSettings, seed: int
    ) -> None:
        super().__init__(model, settings, seed)
        self.env, self.rng = settings.environment(), np.random.default_rng(seed)
        self.calls: dict[str, Array] = {
            "raw": np.zeros((0, INPUTS), np.float32),
            "heuristics": np.zeros(0, int),
            "successes": np.zeros(0, bool),
        }

    def update(self, progress: float) -> dict[str, float]:
        calls: list[tuple[Array, int, bool]] = []
        integrals = [self._play(calls) for _ in range(self.settings.episodes)]
        for name, column in zip(self.calls, zip(*calls, strict=True), strict=False):
            self.calls[name] = np.concatenate([self.calls[name], column])
        successes = self.calls["successes"]
        if 0 < successes.sum() < len(successes):
            self.model.learn(**self.calls, penalty=self.settings.penalty)
        return {
            "objective": float(np.mean(integrals)),
            "calls": len(successes),
            "success_rate": float(successes.mean()) if len(successes) else math.nan,
        }

    def state(self) -> dict[str, Array]:
        return dict(self.calls)

    def restore(self, state: Mapping[str, Array]) -> None:
        self.calls = {name: state[name] for name in self.calls}

    def _play(self, calls: list[tuple[Array, int, bool]]) -> float:
        seen, _ = self.env.reset(seed=int(self.rng.integers(2**63)))
        while True:
            exploring = not self.model.calibrated or self.rng.random() < self.settings.exploration
            legal = np.flatnonzero(seen["action_mask"])
            action = int(self.rng.choice(legal)) if exploring else self.model(seen)
            after, _, ended, _, info = self.env.step(action)
            if ended:  # no record follows the last call
                return float(info["objective"])
            if action:
                before, since = (x["record"][action - 1, _SUCCESSES] for x in (seen, after))
                calls.append((raw_inputs(seen), action - 1, since > before))
            seen = after
