"""The progress bar."""

import time

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from arm_core.runs.learner import Status

LOG_LINE_SECONDS = 3


class ProgressBar(Progress):
    """Redrawn in a terminal. A pipe, as under `ros2 launch`, gets a line every few seconds."""

    def __init__(self, quiet: bool) -> None:
        super().__init__(
            TextColumn("{task.fields[title]}", markup=False),
            BarColumn(10),
            TextColumn("{task.description}", markup=False),
            console=Console(stderr=True, quiet=quiet),
            auto_refresh=False,
        )
        self._bar = self.add_task("starting", total=1, title="")
        self._logged_at = time.monotonic()

    def show(self, status: Status) -> None:
        self.update(
            self._bar,
            completed=status.done,
            total=max(status.total, 1),
            description=status.text,
            title=status.title,
            refresh=True,
        )
        is_redrawn = self.console.is_terminal or self.console.is_jupyter
        if not is_redrawn and time.monotonic() - self._logged_at > LOG_LINE_SECONDS:
            self.console.print(self.get_renderable())
            self._logged_at = time.monotonic()
