"""A selector trained by proximal policy optimisation (Schulman et al., 2017).

It plays ``SolverSelection`` on the training instances, and so finds out for itself which features
are worth their cost, which solvers are worth a short try, and when to commit.
"""

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

from pydantic import Field

from l2o_envs.core.errors import require

# ruff: noqa: E402
require("torch", extra="agents")


from l2o_agents.network_model import TorchModel, seeded
from l2o_agents.ppo_settings import RolloutSettings
from l2o_agents.selection.featured import FeatureSelector, FeatureSettings
from l2o_agents.selection.ppo_policy import Actor, View, greedy_actions
from l2o_agents.torch_state import load_module, module_arrays
from l2o_envs.core.arrays import Array, Floats
from l2o_envs.scenarios.menu import SLICES
from l2o_envs.scenarios.table import RunTable
from l2o_envs.solvers.parameters import preset
lazy from l2o_agents.selection.ppo_training import train


@preset(n_steps=32, learning_rate=3e-3)
class PPOSettings(FeatureSettings, RolloutSettings):
    """What the policy may do, its size, and its training. SB3's arguments keep their names.

    Attributes
    ----------
    groups
        Those that it may buy.
    levels
        The slices that it may try, by their place in ``menu.slices``. By default they are 1/512,
        1/64, 1/16, 1/8, 1/4 and 1/2 of the cutoff.
    steps
        The environment steps to train for, rounded up to whole rollouts of ``n_envs * n_steps``.
    drill
        The share of the environments in which features are free and it must commit at once.
        Without them it stops buying features before it has learned to read them.
    noise
        The standard deviation of the noise on scaled features in training, which keeps the
        network from learning instances by heart.
    held_out
        The share of the instances that are kept out of training to pick the best checkpoint.
    learning_rate, ent_coef
        At the start. They fall linearly to zero.
    """

    groups: Literal["default", "all", "select"] | tuple[str, ...] = "all"
    levels: tuple[Annotated[int, Field(ge=0, lt=len(SLICES))], ...] = (3, 6, 8, 10, 12, 14)
    width: int = Field(64, ge=1, le=1024)
    layers: int = Field(2, ge=1, le=8)
    steps: int = Field(1_200_000, ge=1)
    drill: float = Field(0.25, ge=0, lt=1)
    noise: float = Field(0.75, ge=0)
    held_out: float = Field(0.2, ge=0, lt=1)
    n_envs: int = Field(128, ge=2, le=4096)
    weight_decay: float = Field(0.1, ge=0)


class PPOSelector(FeatureSelector, TorchModel):
    """Buys, tries or commits, as its network finds likeliest at each step.

    ``predict`` names the solver that it would commit to if it knew all its features. Only
    fitting needs Stable-Baselines3.
    """

    settings_type = PPOSettings
    settings: PPOSettings

    @property
    def has_model(self) -> bool:
        """Even without features there is a schedule to learn."""
        return len(self.menu.solvers) > 1

    def learn_model(self, inputs: Floats, table: RunTable) -> None:
        self._build()
        train(self, table)

    def model_losses(self, inputs: Floats) -> Floats:
        return -self.actor.logits(self.view.informed(inputs))[:, : len(self.menu.solvers)]

    def decide(self) -> Iterator[int]:
        if not self.has_model:
            yield from super().decide()
        while True:
            yield from greedy_actions(self.actor, self.view, [self.seen])

    def model_state(self) -> dict[str, Array]:
        return module_arrays(self.actor)

    def restore_model(self, state: Mapping[str, Array], width: int) -> None:
        self._build()
        load_module(self.actor, state)

    def _build(self) -> None:
        settings = self.settings
        self.view = View(self.menu, self.scaling, self.groups, settings.levels)
        with seeded(self.seed):
            self.actor = Actor(self.view, settings.width, settings.layers).to(self.device)
