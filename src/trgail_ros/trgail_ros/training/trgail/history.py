"""How far a run has come. With the learner's weights, this is all that a checkpoint holds."""

from dataclasses import dataclass, field

from torch import Tensor

from arm_core.runs.learner import Row

MOST_CURVE_POINTS = 300


@dataclass
class History:
    steps: int = 0
    training_seconds: float = 0.0
    arm_seconds: float = 0.0  # of those, in which one arm acted or was waited for
    takeover_seconds: float = 0.0  # of the arm's time, in which a person drove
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

    def exploring_curve(self) -> list[tuple[float, float]]:
        """The steps and the success of each iteration, thinned out in a long run."""
        stride = len(self.iterations) // MOST_CURVE_POINTS + 1
        return [(row["steps"], row["success"]) for row in self.iterations[::-stride][::-1]]
