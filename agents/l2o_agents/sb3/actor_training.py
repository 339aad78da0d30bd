"""Training a model's own network by PPO, in the place of the last layer of SB3's policy."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

from l2o_agents.ppo_settings import RolloutSettings
from l2o_agents.sb3.training import ppo_update
from l2o_agents.torch_state import load_module, load_optimizer, module_arrays, optimizer_arrays
from l2o_agents.trainers import Trainer
from l2o_envs.core.arrays import Array


class ActorTrainer(Trainer):
    """One update is one rollout and its gradient steps. Episodes run on across updates.

    SB3 draws from the global generators of torch, NumPy and Python, so this seeds them.

    Attributes
    ----------
    metric
        The key of the infos whose mean an update reports.
    """

    metric: ClassVar[str]

    def prepare(
        self,
        algorithm: type[PPO | MaskablePPO],
        venv: VecEnv,
        seed: int,
        critic: list[int] | Callable[[], nn.Module],
        **options: Any,
    ) -> None:
        """Set an algorithm up, with the ``RolloutSettings``, to train the model's ``network``.

        The critic is a perceptron with layers of those widths, or what a function makes.
        """
        self.ppo = algorithm(
            "MlpPolicy",
            venv,
            policy_kwargs={"net_arch": {"pi": [], "vf": [] if callable(critic) else critic}},
            seed=seed % 2**32,
            device=(device := next(self.model.network.parameters()).device),
            **self.settings.model_dump(include=RolloutSettings.model_fields.keys() - {"n_envs"}),
            **options,
        )
        self.ppo.set_logger(Logger(folder=None, output_formats=[]))
        policy: Any = self.ppo.policy
        policy.action_net = self.model.network
        if callable(critic):
            self._critic = policy.value_net = critic().to(device)
        else:
            # Rewards are small, and the noise of a critic that starts at random would hide them.
            nn.init.zeros_(policy.value_net.weight)
            self._critic = nn.Sequential(policy.mlp_extractor.value_net, policy.value_net)
        policy.optimizer = torch.optim.Adam(policy.parameters(), eps=1e-5)

    def update(self, progress: float) -> dict[str, float]:
        return ppo_update(self.ppo, self.settings.learning_rate, progress, self.metric)

    def state(self) -> dict[str, Array]:
        return module_arrays(self._critic, "critic.") | optimizer_arrays(self.ppo.policy.optimizer)

    def restore(self, state: Mapping[str, Array]) -> None:
        load_module(self._critic, state, "critic.")
        load_optimizer(self.ppo.policy.optimizer, state)
