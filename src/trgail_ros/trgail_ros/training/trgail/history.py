"""How far a run has come. With the learner's weights, this is all that a checkpoint holds."""

from dataclasses import dataclass, field

from torch import Tensor

from arm_core.runs.learner import Row


@dataclass
class History:
    steps: int = 0
    training_seconds: float = 0.0
    validation_seconds: float = 0.0
    next_validation: int = 0  # an iteration
    iterations: list[Row] = field(default_factory=list)
    validations: list[Row] = field(default_factory=list)
    best: Row = field(default_factory=dict)  # the validation of the policy that is kept
    best_policy: bytes = b""
    # A few episodes of that policy, for the report.
    best_observations: Tensor | None = None  # (T + 1, episodes, obs_dim)
    best_success_by_step: Tensor | None = None  # (T, episodes)

    @property
    def steps_per_second(self) -> float:
        return self.steps / self.training_seconds if self.steps else 0.0
