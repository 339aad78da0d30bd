"""What a trained agent must offer to be stored, and the tables of such classes."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, ClassVar, NoReturn, cast

from l2o_agents import misfit
from l2o_agents.selection import SELECTORS
from l2o_envs.core.agents import signature
from l2o_envs.core.arrays import Array
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.plugins import Plugins
from l2o_envs.core.settings import Settings, plain_errors

#: A stored model names its class by a key of this table, or by a plug-in that is installed. So it
#: can never name code to import.
MODELS = {
    "constructive": "l2o_agents.routing.constructive.solver:ConstructiveSolver",
    "cvrp-constructive": "l2o_agents.routing.constructive.solver:CVRPSolver",
    "heatmap": "l2o_agents.routing.heatmap.solver:HeatmapModel",
    "two-opt": "l2o_agents.routing.improvement.model:TwoOptPolicy",
    "set-policy": "l2o_agents.sb3.model:SetPolicyModel",
    "sb3": "l2o_agents.sb3.stock:StockPolicyModel",
    "configurator": "l2o_agents.tuning.model:LearnedConfigurator",
    "generator": "l2o_agents.generation.model:LearnedGenerator",
    "heuristic-classifier": "l2o_agents.heuristics.classifier:SuccessClassifier",
    "heuristic-chooser": "l2o_agents.heuristics.ppo:LearnedChooser",
    "branching-graph": "l2o_agents.branching.graph:GraphBranching",
    "branching-ranking": "l2o_agents.branching.ranking:Ranking",
    "neighborhood-chooser": "l2o_agents.neighborhoods:NeighborhoodChooser",
    "pump": "l2o_agents.pump.model:NeuralPump",
    "s2v": "l2o_agents.s2v.model:LearnedGreedy",
    **{f"{selector.name}-selector": selector.path for selector in SELECTORS},
}
#: The same for a routing model's encoder. ``register_encoder`` adds classes.
ENCODERS: dict[str, str | type[Any]] = {
    "transformer": "l2o_agents.routing.encoders.transformer:Transformer",
    "recurrent": "l2o_agents.routing.encoders.recurrent:Recurrent",
    "gated": "l2o_agents.routing.encoders.graph_network:GatedNetwork",
    "attentive": "l2o_agents.routing.encoders.graph_network:AttentiveNetwork",
}


class Model(ABC):
    """An agent made of settings and arrays. Each subclass is also a policy or a solver.

    What a subclass is given to act on passes through the ``check_`` methods first.

    Attributes
    ----------
    settings_type
        The class of its settings: the architecture, and how to decode.
    fixed
        The settings that give the weights their meaning, which a trained model cannot change.
    dependent
        For a setting, those that only make sense beside its present value.
    environment
        The id of the environment that it plays.
    hardware
        The name of the accelerator that it runs on, if any.
    loaded_as
        The name and the settings that load it again, for a result to record.
    fitted_to
        The fingerprint of the data that it was fitted to, if it was.
    training_cost
        In words, what training it took.
    """

    settings_type: ClassVar[type[Settings]]
    fixed: ClassVar[tuple[str, ...]] = ()
    dependent: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    environment: str
    hardware: str | None = None
    loaded_as: tuple[str, Mapping[str, Any]] | None = None
    fitted_to: str | None = None
    training_cost: str = "not stated"

    def __init__(self, settings: Any, seed: int = 0, device: str = "cpu") -> None:
        """Start untrained, with weights drawn from the seed."""
        self.settings = settings

    @abstractmethod
    def weights(self) -> dict[str, Array]:
        """A copy of all that training changes."""

    @abstractmethod
    def load_weights(self, weights: Mapping[str, Array]) -> None:
        """Take stored weights, or raise ``InputError`` if they do not fit the settings."""

    @classmethod
    def changed_settings(
        cls, settings: Mapping[str, Any], changes: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Some settings with changes, and without those that depended on what has changed."""
        moved = (key for key in cls.dependent if changes.get(key) not in (None, settings.get(key)))
        stale = {name for key in moved for name in cls.dependent[key]}
        return {key: value for key, value in settings.items() if key not in stale} | dict(changes)

    def check_fixed(self, trained: Mapping[str, Any]) -> None:
        """Refuse the weights of a model that was trained with other ``fixed`` settings."""
        for name in self.fixed:
            if (own := getattr(self.settings, name)) != trained.get(name, own):
                raise InputError(f"it was trained with {name}={trained[name]}, and not {own}")

    def check_observation(self, observation: Any) -> None:
        """Raise ``InputError`` if a call is given another environment's observation."""
        misfit.check_observation(self.environment, observation)

    def check_info(self, info: Mapping[str, Any]) -> None:
        """The same for the info that ``reset`` is given."""
        misfit.check_info(self.environment, info)

    def check_instances(self, instances: Sequence[Any]) -> None:
        """The same for the instances that ``solve`` is given."""
        misfit.check_instances(self.environment, instances)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        members = {name: x for base in reversed(cls.__mro__) for name, x in vars(base).items()}
        for name, given in ("__call__", "observation"), ("reset", "info"), ("solve", "instances"):
            if inspect.isfunction(method := members.get(name)) and not hasattr(method, "checked"):
                setattr(cls, name, _checked(method, f"check_{given}"))
        if "solve" in members and "__call__" not in members:
            setattr(cls, "__call__", _no_policy)  # noqa: B010


def _checked(method: Callable[..., Any], check: str) -> Callable[..., Any]:
    """A method whose first argument goes through the model's check of that name."""
    name = list(signature(method).parameters)[1:2]

    @wraps(method)
    def checked(self: Model, *arguments: Any, **keywords: Any) -> Any:
        for given in arguments[:1] or [keywords[key] for key in name if key in keywords]:
            getattr(self, check)(given)
        return method(self, *arguments, **keywords)

    vars(checked)["checked"] = True
    return checked


def _no_policy(self: Model, observation: object, /) -> NoReturn:
    raise InputError(
        f"the model is made for {self.environment}, as a solver that takes no observation; "
        "call its solve(instances)"
    )


MODEL_PLUGINS = Plugins("l2o.models", "model class", MODELS, Model, classes=True)
ENCODER_PLUGINS = Plugins(
    "l2o.encoders", "encoder", ENCODERS, "l2o_agents.routing.encoders:Encoder", classes=True
)


def model_class(kind: str) -> type[Model]:
    """A class of ours, or of an installed plug-in."""
    return cast(type[Model], MODEL_PLUGINS.resolve(kind, MODELS))


def build_model(
    kind: str, settings: Mapping[str, Any], seed: int = 0, device: str = "cpu"
) -> Model:
    """Make an untrained model of a registered class."""
    model_type = model_class(kind)
    with blame(kind), plain_errors():
        return model_type(model_type.settings_type(**settings), seed, device)


def kind_of(model: object) -> tuple[str, str | None]:
    """The name under which a model's class is registered, and the package if it is a plug-in."""
    for kind, path in MODELS.items():
        if path == f"{type(model).__module__}:{type(model).__name__}":
            return kind, None
    if plugin := MODEL_PLUGINS.behind(type(model)):
        MODEL_PLUGINS.load(plugin)  # what could not be loaded again is not stored
        return plugin.name, plugin.package
    raise InputError(f"a {type(model).__name__} is no registered model, so it cannot be stored")
