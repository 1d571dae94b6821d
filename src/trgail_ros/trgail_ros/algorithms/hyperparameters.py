"""The learner's hyperparameters. `config/presets` holds their values."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from arm_core.rollouts.variation import Variation
from arm_core.support.setting_types import (
    MAX_ARMS,
    Batch,
    Count,
    Layers,
    NonNegative,
    Positive,
    Share,
)
from arm_core.support.settings_files import to_plain


@dataclass(frozen=True)
class Settings:
    """docs/reference/settings.md explains each. An alias is its key in users' files."""

    alpha: Share
    fade_imitation: bool
    arms: Annotated[int, Field(ge=1, le=MAX_ARMS)]
    max_steps: Annotated[int, Field(ge=0)]
    stop_at: Share | None
    keep: Literal["best", "last"]
    averaging: Annotated[float, Field(ge=0, lt=1)]

    activation: Literal["tanh", "relu"]
    position_offsets: bool
    policy_layers: Layers
    critic_layers: Layers
    discriminator_layers: Layers

    clone_updates: Annotated[int, Field(ge=0)]
    clone_noise: NonNegative
    cloned_spread: Positive
    fresh_spread: Positive
    critic_warmup: Annotated[int, Field(ge=0)]

    discount: Share
    gae_lambda: Share
    clip: Positive
    entropy: NonNegative
    max_kl: Positive | None
    kl_tightening: NonNegative
    minibatch: Count
    policy_epochs: Count
    critic_epochs: Count
    policy_learning_rate: Annotated[Positive, Field(alias="policy_rate")]
    critic_learning_rate: Annotated[Positive, Field(alias="critic_rate")]

    discriminator_updates: Count
    discriminator_batch: Batch
    discriminator_noise: NonNegative
    discriminator_learning_rate: Annotated[Positive, Field(alias="discriminator_rate")]
    gradient_penalty: NonNegative

    # A run that was stored without these had these values.
    actions: Literal["joint", "hand"] = "joint"
    vary: Variation | None = None
    cut_short: bool = False
    judge_outcome: bool = False
    spread_decay: Share = 0.0

    def identity(self) -> dict[str, Any]:
        """As plain data, without the later keys where they are at their defaults."""
        return to_plain(self, with_defaults=False)


@dataclass(frozen=True)
class ReplaySettings:
    """What the replay learner needs beside those."""

    updates_per_step: Annotated[int, Field(ge=1, le=100)]
    batch: Annotated[int, Field(ge=2, le=65_536)]
    demo_share: Annotated[float, Field(ge=0, le=0.5)]
    n_step_return: Annotated[int, Field(ge=1, le=100, alias="look_ahead")]
    warmup: Count
    exploration: NonNegative
    noise_memory: Share
    input_noise: NonNegative
    bc_weight_of_successes: Annotated[NonNegative, Field(alias="cloning")]
    bc_weight_of_all: Annotated[NonNegative, Field(alias="anchor")]
    learning_rate: Annotated[Positive, Field(alias="rate")]
    target_rate: Share
    averaging_rate: Share
