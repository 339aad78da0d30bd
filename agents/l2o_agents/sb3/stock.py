"""One of SB3's own policies as a model: a description and arrays, where SB3 would use pickle."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
from gymnasium import spaces
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.torch_layers import CombinedExtractor, FlattenExtractor
from stable_baselines3.dqn.policies import DQNPolicy

from l2o_agents.misfit import misfit
from l2o_agents.network_model import TorchModel, seeded
from l2o_agents.torch_state import load_module, module_arrays
from l2o_envs.core.arrays import Array
from l2o_envs.core.errors import InputError
from l2o_envs.core.settings import Settings

POLICIES: dict[str, Any] = {
    "actor-critic": ActorCriticPolicy,
    "maskable": MaskableActorCriticPolicy,
    "q-network": DQNPolicy,
}
#: The key of an observation that is one array, as under Gymnasium's ``FlattenObservation``.
FLAT = ""
#: The most numbers in an observation, or outputs for an action.
_MAX_ENTRIES = 2_000_000

Activation = Literal[
    "CELU", "ELU", "GELU", "Hardswish", "Hardtanh", "LeakyReLU", "Mish", "PReLU", "ReLU", "ReLU6",
    "SELU", "SiLU", "Sigmoid", "Softplus", "Softsign", "Tanh",
]  # fmt: skip
Widths = Annotated[list[Annotated[int, Field(ge=1, le=8192)]], Field(max_length=32)]
Shape = Annotated[tuple[NonNegativeInt, ...], Field(max_length=8)]


class Architecture(Settings):
    """The ``policy_kwargs`` that decide an action. Those left out have SB3's defaults."""

    net_arch: Widths | dict[Literal["pi", "vf"], Widths] | None = None
    activation_fn: Activation | None = None
    share_features_extractor: bool | None = None
    use_sde: bool | None = None
    full_std: bool | None = None
    use_expln: bool | None = None
    squash_output: bool | None = None


class Actions(Settings):
    """An action space. ``sizes`` are the numbers of choices, or a box's shape."""

    type: Literal["Discrete", "MultiDiscrete", "Box"]
    sizes: tuple[PositiveInt, ...] = Field(min_length=1, max_length=1000)
    low: float = -1.0
    high: float = 1.0
    dtype: Literal["float32", "float64"] = "float64"

    def space(self) -> spaces.Space[Any]:
        """As Gymnasium has it."""
        if self.type == "Box":
            return spaces.Box(self.low, self.high, self.sizes, np.dtype(self.dtype).type)
        if self.type == "Discrete":
            return spaces.Discrete(self.sizes[0])
        return spaces.MultiDiscrete(list(self.sizes))


class Arguments(Settings):
    """What a model may ask of its environment: nothing that names a file, a command or code."""

    n: int | None = Field(None, ge=1, le=10_000)
    distribution: str | None = Field(None, pattern=r"^[\w-]+$")
    instances: None = None
    mode: str | None = None
    reward: str | None = None
    observation: str | tuple[str, ...] | None = None
    budget: int | None = Field(None, ge=1, le=10**7)


class Normalization(Settings):
    """What ``VecNormalize`` did to observations. Its means and deviations are with the weights."""

    keys: tuple[str, ...]
    clip: PositiveFloat


class StockSettings(Settings):
    """The policy, its spaces and its environment. ``observations`` has each array's shape."""

    environment: str
    arguments: dict[str, Any] = Field(default_factory=dict)
    policy: Literal["actor-critic", "maskable", "q-network"]
    architecture: Architecture = Architecture()
    observations: dict[str, Shape] = Field(min_length=1, max_length=100)
    actions: Actions
    normalization: Normalization | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        outputs = (math.prod if self.actions.type == "Box" else sum)(self.actions.sizes)
        if max(outputs, sum(map(math.prod, self.observations.values()))) > _MAX_ENTRIES:
            raise ValueError(f"an observation or an action has over {_MAX_ENTRIES:,} entries")
        if self.normalization and not set(self.normalization.keys) <= set(self.observations):
            raise ValueError("what is normalized must be observed")
        return self


class StockPolicyModel(TorchModel):
    """Acts as ``predict(observation, deterministic=True)`` of the SB3 model that it came from."""

    settings_type = StockSettings
    settings: StockSettings

    def __init__(self, settings: StockSettings, seed: int = 0, device: str = "cpu") -> None:
        super().__init__(settings, seed, device)
        self.environment = settings.environment
        self.arguments = Arguments(**settings.arguments).model_dump(exclude_unset=True)
        with seeded(seed):
            self.policy = _new_policy(settings).to(self.device)
        self.statistics: dict[str, Array] = {
            f"{statistic}/{key}": np.full(settings.observations[key], start)
            for key in (settings.normalization.keys if settings.normalization else ())
            for statistic, start in (("mean", 0.0), ("deviation", 1.0))
        }

    def __call__(self, observation: Any, /) -> Any:
        masks = observation.get("action_mask") if isinstance(observation, Mapping) else None
        return self.predict(observation, deterministic=True, action_masks=masks)[0][()]

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        action_masks: Any = None,
    ) -> tuple[Array, Any]:
        """SB3's method, which also takes a batch. As there, only MaskablePPO heeds a mask."""
        seen = self._normalized(self._arrays(observation))
        masks = {"action_masks": action_masks} if self.settings.policy == "maskable" else {}
        return self.policy.predict(seen.get(FLAT, seen), None, None, deterministic, **masks)

    def check_observation(self, observation: Any) -> None:
        """``predict`` checks more: the shapes, which may be those of a wrapper."""

    def weights(self) -> dict[str, Array]:
        return module_arrays(self.policy) | {name: x.copy() for name, x in self.statistics.items()}

    def load_weights(self, weights: Mapping[str, Array]) -> None:
        for name, array in self.statistics.items():
            if name not in weights or weights[name].shape != array.shape:
                raise InputError(f"the weights do not fit the settings: {name}")
        load_module(self.policy, {k: x for k, x in weights.items() if k not in self.statistics})
        self.statistics = {name: np.array(weights[name]) for name in self.statistics}

    def _normalized(self, seen: dict[str, Array]) -> dict[str, Array]:
        if normalization := self.settings.normalization:
            for key in normalization.keys:
                centred = seen[key] - self.statistics[f"mean/{key}"]
                scaled = centred / self.statistics[f"deviation/{key}"]
                seen[key] = scaled.clip(-normalization.clip, normalization.clip).astype(np.float32)
        return seen

    def _arrays(self, observation: Any) -> dict[str, Array]:
        """The parts of an observation, or of a batch of them, if they have the policy's shapes."""
        shapes, seen = self.settings.observations, observation
        if FLAT in shapes:
            if isinstance(seen, Mapping):
                super().check_observation(seen)
                seen = np.concatenate([np.ravel(seen[key]) for key in sorted(seen)])
            seen = {FLAT: seen}
        if not isinstance(seen, Mapping) or seen.keys() != shapes.keys():
            raise misfit(self.environment, observation)
        for key, shape in shapes.items():
            if shape not in (given := np.shape(seen[key]), given[1:]):
                raise InputError(
                    f"the model's observations are not those of this size: it is made for "
                    f"{self.environment} with {key or 'an array'} of shape {shape}, not {given}"
                )
        return {key: np.asarray(seen[key]) for key in shapes}


def _new_policy(settings: StockSettings) -> BasePolicy:
    # To the network every array is a box, and its bounds play no part.
    boxes = {key: spaces.Box(-np.inf, np.inf, x) for key, x in settings.observations.items()}
    options = settings.architecture.model_dump(exclude_none=True)
    if "activation_fn" in options:
        options["activation_fn"] = getattr(torch.nn, options["activation_fn"])
    try:
        policy: BasePolicy = POLICIES[settings.policy](
            boxes[FLAT] if FLAT in boxes else spaces.Dict(list(boxes.items())),
            settings.actions.space(),
            lambda progress: 0.0,
            features_extractor_class=FlattenExtractor if FLAT in boxes else CombinedExtractor,
            optimizer_class=lambda *_, **__: None,  # the first real one takes a second to make
            **options,
        )
    except InputError:
        raise
    except (AssertionError, AttributeError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"SB3 cannot make such a policy: {error}") from None
    return policy
