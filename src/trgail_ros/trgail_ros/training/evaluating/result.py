"""What `trgail eval` finds, and how it prints that."""

import json
from dataclasses import asdict, dataclass

from arm_core.policy.policy_file import Policy
from arm_core.runs.evaluation import Evaluation

ONLY_ON_AN_ARM = ("stopped", "missed_periods")


@dataclass(frozen=True)
class EvaluateResult(Evaluation):
    """docs/reference/commands.md explains each figure."""

    task: str
    seconds_to_success: float | None
    beta: float
    beta_range: tuple[float, float]
    stopped: int | None = None  # episodes that the guard stopped
    missed_periods: float | None = None  # the share of control periods without a command

    @classmethod
    def of(
        cls, evaluation: Evaluation, policy: Policy, beta: float, task: str, rate: float | None
    ) -> "EvaluateResult":
        steps = evaluation.steps_to_success
        return cls(
            **asdict(evaluation),
            task=task,
            seconds_to_success=steps / rate if steps and rate else None,
            beta=beta,
            beta_range=policy.beta_range,
        )

    @property
    def extrapolated(self) -> bool:
        """Whether β lay outside the range of the demos."""
        low, high = self.beta_range
        return not low <= self.beta <= high

    def to_json(self) -> str:
        figures = {"task": self.task, **asdict(self), "extrapolated": self.extrapolated}
        del figures["beta_range"]
        if self.stopped is None:
            for name in ONLY_ON_AN_ARM:
                del figures[name]
        return json.dumps(figures)

    def __str__(self) -> str:
        lines = {"success": "not judged by this task"}
        if self.success_interval:
            low, high = self.success_interval
            rate = f"{self.success_rate:.1%} (95% interval {low:.1%} to {high:.1%})"
            if self.success_counted_at == "any step":
                lines["success"] = f"{rate}, at any step"
                lines["at the last step"] = f"{self.success_at_last_step:.1%}"
            else:
                lines["success"] = f"{rate}, at the last step"
                lines["at any step"] = f"{self.success_at_any_step:.1%}"
        if self.steps_to_success:
            time = f"{self.steps_to_success:.1f} steps"
            if self.seconds_to_success:
                time = f"{self.seconds_to_success:.2f} s ({time})"
            lines["time to success"] = time
        if self.trajectory_score is not None:
            lines["trajectory score"] = f"{self.trajectory_score:.4f} m"
        lines["return"] = f"{self.mean_return:.1f}"
        low, high = self.beta_range
        if low < high:
            lines["β"] = f"{self.beta:g}"
        if self.extrapolated:
            lines["β"] += f", extrapolated: the demos span {low:g} to {high:g}"
        if self.stopped is not None:
            lines["stopped"] = f"{self.stopped} episodes, which count as failures"
            lines["missed periods"] = f"{self.missed_periods:.2%}"
        table = [f"{name:17} {value}" for name, value in lines.items()]
        return "\n".join([f"{self.task}, {self.episodes:,} fresh episodes", *table])
