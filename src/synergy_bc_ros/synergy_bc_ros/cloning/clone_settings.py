"""The hyperparameters of cloning conditioned on β. docs/reference/settings.md explains each."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from arm_core.support.setting_types import Batch, Count, Layers, NonNegative, Positive, Width

FEWEST_UPDATES = 4000
MOST_UPDATES = 20_000
STEPS_PER_UPDATE = 4  # of the demos, so that each step is seen 64 times
FEWEST_PICTURE_UPDATES = 3000
MOST_PICTURE_UPDATES = 40_000
STEPS_PER_PICTURE_UPDATE = 2
SMALL_SIZE = 64  # pixels
PRETRAINED_SIZE = 112  # Most models learned at 224, which costs four times as much.

MOST_NOISE = 0.1
STEPS_AT_MOST_NOISE = 3000
# An arm under position control must answer differences of millimetres, which noise would hide.
NOISE_SHARE_UNDER_POSITION_CONTROL = 0.15


@dataclass(frozen=True)
class CloneSettings:
    network: Literal["mlp", "lstm"] = "mlp"
    head: Literal["gaussian", "mixture"] = "gaussian"
    layers: Annotated[Layers, Field(min_length=1)] = (192, 192, 192)
    memory: Width = 128
    window: Annotated[int, Field(ge=1, le=1000)] = 10
    components: Annotated[int, Field(ge=2, le=100)] = 5
    updates: Count | None = None
    batch: Batch = 256
    learning_rate: Annotated[Positive, Field(alias="rate")] = 0.003
    weight_decay: NonNegative = 0.0
    input_noise: NonNegative | None = None
    beta_noise: NonNegative = 0.5
    least_spread: Positive = 0.05
    validation_share: Annotated[float, Field(ge=0, le=0.5)] = 0.1

    def updates_for(self, demo_steps: int) -> int:
        suited = min(max(demo_steps // STEPS_PER_UPDATE, FEWEST_UPDATES), MOST_UPDATES)
        return self.updates or suited

    def input_noise_for(self, demo_steps: int, position_control: bool) -> float:
        """Noise keeps a few demos from being learned by heart, and only blurs many."""
        if self.input_noise is not None:
            return self.input_noise
        noise = MOST_NOISE * min(STEPS_AT_MOST_NOISE / demo_steps, 1)
        return noise * NOISE_SHARE_UNDER_POSITION_CONTROL if position_control else noise


@dataclass(frozen=True)
class CameraCloneSettings(CloneSettings):
    """For a policy that sees. Each step then costs far more, so some defaults differ."""

    layers: Annotated[Layers, Field(min_length=1)] = (128, 128)
    batch: Batch = 32
    learning_rate: Annotated[Positive, Field(alias="rate")] = 0.004
    picture_size: Annotated[int, Field(ge=16, le=512)] | None = None
    picture_shift: Annotated[int, Field(ge=0, le=64)] = 1
    chunk: Annotated[int, Field(ge=1, le=200)] = 4
    chunk_run: Annotated[int, Field(ge=1, le=200)] = 2
    pace: Annotated[float, Field(ge=0.1, le=1)] = 0.7
    encoder: str | None = None

    @property
    def encoded_size(self) -> int:
        return self.picture_size or (PRETRAINED_SIZE if self.encoder else SMALL_SIZE)

    @property
    def steps_to_run(self) -> int:
        """Of each chunk. An LSTM must see every step."""
        return 1 if self.network == "lstm" else min(self.chunk_run, self.chunk)

    def updates_for(self, demo_steps: int) -> int:
        suited = demo_steps // STEPS_PER_PICTURE_UPDATE
        return self.updates or min(max(suited, FEWEST_PICTURE_UPDATES), MOST_PICTURE_UPDATES)
