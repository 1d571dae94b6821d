"""The hyperparameters of β-conditioned cloning. docs/cloning.md explains each."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from arm_core.support.setting_types import Batch, Count, Layers, NonNegative, Positive, Width

FEWEST_UPDATES, MOST_UPDATES = 4000, 20_000
STEPS_PER_UPDATE = 4  # of the demos, so that each is seen 64 times
MOST_NOISE, STEPS_AT_MOST_NOISE = 0.1, 3000
FINER = 0.15  # an arm under position control answers millimetres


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
    rate: Positive = 0.003
    weight_decay: NonNegative = 0.0
    input_noise: NonNegative | None = None
    beta_noise: NonNegative = 0.5
    least_spread: Positive = 0.05
    validation_share: Annotated[float, Field(ge=0, le=0.5)] = 0.1

    def updates_for(self, steps: int) -> int:
        return self.updates or min(max(steps // STEPS_PER_UPDATE, FEWEST_UPDATES), MOST_UPDATES)

    def noise_for(self, steps: int, position_control: bool) -> float:
        """Noise keeps a few demos from being learned by heart, and only blurs many."""
        suited = MOST_NOISE * min(STEPS_AT_MOST_NOISE / steps, 1)
        suited *= FINER if position_control else 1
        return suited if self.input_noise is None else self.input_noise
