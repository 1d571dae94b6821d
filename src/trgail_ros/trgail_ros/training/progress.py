"""The progress bar."""

import time

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from trgail_ros.training.history import History

LOG_LINE_SECONDS = 3


def describe(history: History) -> str:
    exploring = history.iterations[-1]["success"] if history.iterations else 0
    return (
        f"success {history.best['success']:6.1%} (exploring {exploring:4.0%}) "
        f"{history.steps:,} steps {history.steps_per_second:>6,.0f} steps/s"
    )


class TrainingProgress(Progress):
    """Redrawn in a terminal. A pipe, as under `ros2 launch`, gets a line every few seconds."""

    def __init__(self, task: str, budget: int, quiet: bool) -> None:
        console = Console(stderr=True, quiet=quiet)
        columns = (
            TextColumn("{task.fields[name]}", markup=False),
            BarColumn(10),
            TextColumn("{task.description}"),
        )
        super().__init__(*columns, console=console, auto_refresh=False)
        self._bar = self.add_task("starting", total=max(budget, 1), name=task)
        self._logged_at = time.monotonic()

    def show(self, history: History) -> None:
        description = describe(history)
        self.update(self._bar, completed=history.steps, description=description, refresh=True)
        if not self.console.is_terminal and time.monotonic() - self._logged_at > LOG_LINE_SECONDS:
            self.console.print(self.get_renderable())
            self._logged_at = time.monotonic()
