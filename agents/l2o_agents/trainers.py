"""What a training method must offer to be time-boxed and resumed, and the table of methods."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, cast

from l2o_agents.models import Model
from l2o_envs.core.arrays import Array
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.plugins import Plugins
from l2o_envs.core.settings import Settings, plain_errors

TRAINERS = {
    "imitation": "l2o_agents.routing.training.imitation:Imitation",
    "reinforce": "l2o_agents.routing.training.reinforce:Reinforce",
    "two-opt-ppo": "l2o_agents.routing.training.ppo:TwoOptPPO",
    "maskable-ppo": "l2o_agents.sb3.training:MaskablePPOTrainer",
    "configurator-ppo": "l2o_agents.tuning.training:ConfiguratorPPO",
    "generator-ppo": "l2o_agents.generation.training:GeneratorPPO",
    "heuristic-success": "l2o_agents.heuristics.classifier:SuccessLearning",
    "heuristic-ppo": "l2o_agents.heuristics.ppo:HeuristicPPO",
    "neighborhood-ppo": "l2o_agents.neighborhoods:NeighborhoodPPO",
    "branching-imitation": "l2o_agents.branching.training:Imitation",
    "smooth-projection": "l2o_agents.pump.training:ThroughProjections",
    "q-learning": "l2o_agents.s2v.training:QLearning",
}


class Trainer(ABC):
    """Improves a model in place, one short update at a time.

    Attributes
    ----------
    settings_type
        The class of its settings, which a recipe's ``[trainer]`` table fills.
    model_type
        The class of model that it trains.
    """

    settings_type: ClassVar[type[Settings]]
    model_type: ClassVar[type[Model]]

    def __init__(self, model: Any, settings: Any, seed: int) -> None:
        """``seed`` differs each time a run resumes, so that it does not see its data again."""
        self.model, self.settings = model, settings

    @abstractmethod
    def update(self, progress: float) -> dict[str, float]:
        """Train for a few seconds at most, and return the same metrics every time.

        ``progress`` is the share of the time that has passed, for schedules.
        """

    @abstractmethod
    def state(self) -> dict[str, Array]:
        """What resuming needs besides the model's weights, such as the optimiser's moments."""

    @abstractmethod
    def restore(self, state: Mapping[str, Array]) -> None:
        """Go on from an earlier ``state``."""


def scheduled_rate(peak: float, progress: float, warm_up: float = 0.01) -> float:
    """A learning rate that rises for a share of the time, and then falls linearly to zero."""
    return peak * min(0.1 + progress / warm_up, 1.0 - progress)


TRAINER_PLUGINS = Plugins("l2o.trainers", "training method", TRAINERS, Trainer, classes=True)


def trainer_class(method: str) -> type[Trainer]:
    """A method of ours, or of an installed plug-in."""
    return cast(type[Trainer], TRAINER_PLUGINS.resolve(method, TRAINERS))


def build_trainer(method: str, model: Model, settings: Mapping[str, Any], seed: int = 0) -> Trainer:
    """Make a trainer of a registered method."""
    trainer_type = trainer_class(method)
    with blame(method), plain_errors():
        if not isinstance(model, trainer_type.model_type):
            raise InputError(f"this method cannot train a {type(model).__name__}")
        return trainer_type(model, trainer_type.settings_type(**settings), seed)
