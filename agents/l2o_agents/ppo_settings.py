"""The arguments of Stable-Baselines3's PPO that every trainer of ours takes."""

from typing import Self

from pydantic import Field, model_validator

from l2o_envs.core.settings import Settings


class RolloutSettings(Settings):
    """Under SB3's own names. A subclass changes the defaults by ``preset``.

    Attributes
    ----------
    learning_rate
        At the start. It falls linearly to zero.
    """

    n_envs: int = Field(32, ge=1, le=4096)
    n_steps: int = Field(64, ge=2)
    batch_size: int = Field(512, ge=2, le=10**6)
    n_epochs: int = Field(3, ge=1)
    learning_rate: float = Field(2e-3, gt=0)
    gae_lambda: float = Field(0.9, ge=0, le=1)
    ent_coef: float = Field(0.01, ge=0)

    @model_validator(mode="after")
    def _check_batches(self) -> Self:
        check_batches(self.n_envs, self.n_steps, self.batch_size)
        return self


def check_batches(n_envs: int, n_steps: int, batch_size: int) -> None:
    """Advantages are standardised within a batch, so each needs two steps."""
    if n_envs * n_steps % batch_size == 1:
        raise ValueError("batch_size leaves a last batch of one step, which has no variance")
