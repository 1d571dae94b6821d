"""What a run of TRGAIL has reached."""

from dataclasses import dataclass
from pathlib import Path

from arm_core.runs.folder import RunFolder
from trgail_ros.training.next_commands import command_line, shown


@dataclass(frozen=True)
class TrainResult:
    """The success rates are those of validation. `evaluate` measures one on fresh episodes."""

    folder: Path
    is_finished: bool  # False after Ctrl-C
    steps: int
    start_success: float | None  # None if it was stopped before it had a policy
    success: float | None  # of the policy that was kept
    summary: str
    resume_options: tuple[str, ...] = ()

    @property
    def policy(self) -> Path:
        return RunFolder(self.folder).policy

    @property
    def report(self) -> Path:
        return RunFolder(self.folder).report

    def closing_lines(self) -> str:
        has_policy = self.success is not None
        lines = [self.summary]
        if has_policy:
            lines.append(f"Report: {shown(self.report)}")
        if not self.is_finished:
            resume = command_line("train", "--resume", "--out", self.folder, *self.resume_options)
            lines.append(f"To go on: {resume}")
        if has_policy:
            lines.append(f"Next: {command_line('eval', self.policy)}")
        return "\n".join(lines)
