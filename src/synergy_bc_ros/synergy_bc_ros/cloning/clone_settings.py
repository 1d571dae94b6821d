"""The hyperparameters of cloning conditioned on β. docs/how-to/cloning.md explains each."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from arm_core.support.setting_types import Batch, Count, Layers, NonNegative, Positive, Width

FEWEST_UPDATES = 4000
MOST_UPDATES = 20_000
STEPS_PER_UPDATE = 4  # of the demos, so that each step is seen 64 times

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
