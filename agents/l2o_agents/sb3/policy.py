"""The set network as a policy for MaskablePPO."""

from typing import Any

from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution, MaybeMasks
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from torch import Tensor

from l2o_agents.sb3.network import Features, SetNetwork
from l2o_envs.core.errors import InputError


class SetPolicy(MaskableMultiInputActorCriticPolicy):
    """A permutation-equivariant policy, for environments in which a step chooses one item.

    Its ``state_dict`` fits a policy made for any other number of items.

    Parameters
    ----------
    features
        Describes the items. Like the rest, it is given in MaskablePPO's ``policy_kwargs``.
    width, layers
        The size of the ``SetNetwork``.

    Examples
    --------
    >>> venv = make_vec_env("l2o/TSPConstruct-v0", n=20)
    >>> ppo = MaskablePPO(SetPolicy, venv, policy_kwargs={"features": TSPFeatures()})
    """

    def __init__(
        self,
        observation_space: spaces.Dict,
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        features: Features,
        width: int = 64,
        layers: int = 3,
        **options: Any,
    ) -> None:
        if not isinstance(action_space, spaces.Discrete):
            raise InputError(f"SetPolicy chooses one item a step, not an action in {action_space}")
        if missing := set(features.keys) - set(getattr(observation_space, "spaces", ())):
            raise InputError(f"{type(features).__name__} needs {min(missing)!r} in observations")
        self._architecture: dict[str, Any] = {
            "features": features,
            "width": width,
            "layers": layers,
        }
        super().__init__(observation_space, action_space, lr_schedule, **options)

    def forward(
        self, obs: PyTorchObs, deterministic: bool = False, action_masks: MaybeMasks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._assess(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: PyTorchObs, actions: Tensor, action_masks: MaybeMasks = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        distribution, values = self._assess(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(
        self, obs: PyTorchObs, action_masks: MaybeMasks = None
    ) -> MaskableDistribution:
        return self._assess(obs, action_masks)[0]

    def predict_values(self, obs: PyTorchObs) -> Tensor:
        return self._assess(obs, None)[1]

    def _assess(self, obs: PyTorchObs, masks: MaybeMasks) -> tuple[MaskableDistribution, Tensor]:
        logits, values = self.network(obs)
        distribution: MaskableDistribution = self.action_dist.proba_distribution(logits)
        distribution.apply_masking(masks)
        return distribution, values[:, None]

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = SetNetwork(**self._architecture)
        options: dict[str, Any] = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | self._architecture
